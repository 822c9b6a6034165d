"""Following links and folders, however they loop or nest."""

import os
from pathlib import Path


def real_path(path: str | Path) -> Path:
    """Before Python 3.13, `Path.resolve` raises a RuntimeError for a link that loops."""
    return Path(os.path.realpath(path))
