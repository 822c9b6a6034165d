"""The detector SN, and its training."""
