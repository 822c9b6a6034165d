"""The detector NPD, and its training."""
