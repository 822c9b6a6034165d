"""Runs the methods of `core` over a dataset."""
