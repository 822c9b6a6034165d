"""Labelling a sequence by its people: their lanes, filling from keyframes, and edits to both."""
