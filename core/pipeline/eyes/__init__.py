"""The eye refiner, and its training."""
