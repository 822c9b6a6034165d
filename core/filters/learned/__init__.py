"""The filter LEARNED, and its training."""
