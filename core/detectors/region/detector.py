"""REGION: heads in depth alone, by the region comparisons of Mattheij et al. (2012)."""

from facesieve.core.detectors.depth.scanning import depth_detector

DETECTOR = depth_detector("region", priority=5, threshold=1.5)
