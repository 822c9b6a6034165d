"""Parts that every view shares."""
