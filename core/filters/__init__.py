"""Candidate filters. A module, or a folder's `filter.py`, is found by its `FILTER`."""
