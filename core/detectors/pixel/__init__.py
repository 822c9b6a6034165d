"""The detector PIXEL, and its training."""
