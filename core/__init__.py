"""Methods on arrays: no files but models and presets, no processes, no Qt."""
