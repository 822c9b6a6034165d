"""The detector NET, and its training."""
