"""Lenses, calibration, and moving depth onto the colour picture."""
