"""Questions asked of a judgement: what was lost and why, and what a limit should be."""
