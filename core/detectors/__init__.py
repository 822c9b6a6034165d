"""Face detectors. A module, or a folder's `detector.py`, is found by its `DETECTOR`."""
