"""PIXEL: heads in depth alone, by the pixel comparisons of Mattheij et al. (2012)."""

from facesieve.core.detectors.depth.scanning import depth_detector

DETECTOR = depth_detector("pixel", priority=4, threshold=1.5)
