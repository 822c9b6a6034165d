"""Builds the models in `resources/models`, from public data or from labelled frames."""
