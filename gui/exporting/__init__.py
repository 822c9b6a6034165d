"""Saving results and labels."""
