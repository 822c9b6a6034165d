"""Face detectors, one to a file. A module that defines `DETECTOR` is found by itself."""
