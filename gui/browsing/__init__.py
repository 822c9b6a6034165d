"""Finding one's way through a dataset: the frame list, the timeline and the keys that step."""
