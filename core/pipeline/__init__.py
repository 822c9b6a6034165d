"""From a frame and a preset to candidates with verdicts."""
