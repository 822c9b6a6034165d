"""The detector `fused`, and the trainer of its own verifier."""
