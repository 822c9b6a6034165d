"""The detector FL, and its training."""
