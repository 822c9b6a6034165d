"""The search for thresholds and limits."""
