"""The `facesieve` command."""
