"""The detector ANYPOSE, and its training."""
