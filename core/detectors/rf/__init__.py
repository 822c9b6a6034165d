"""The detector RF, and its training."""
