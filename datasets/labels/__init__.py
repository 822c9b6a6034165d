"""The label store, and importing and exporting labels."""
