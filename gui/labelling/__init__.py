"""Making and changing labels with mouse and keys."""
