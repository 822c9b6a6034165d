"""Candidate filters, one to a file. A module that defines `FILTER` is found by itself."""
