"""The filter HEAD, and its training."""
