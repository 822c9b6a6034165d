"""The detector REGION, and its training."""
