"""What the depth-only detectors REGION and PIXEL share."""
