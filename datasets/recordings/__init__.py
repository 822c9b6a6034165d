"""Opening recordings, and pairing their colour with their depth."""
