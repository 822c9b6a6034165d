"""The filter EYE, and its training."""
