"""Where Facesieve keeps files of its own. FACESIEVE_HOME puts them all in one folder."""

import os
from pathlib import Path
from typing import Literal

import platformdirs


def user_folder(kind: Literal["cache", "config", "data", "log"]) -> Path:
    """The folder may not exist yet."""
    if home := os.environ.get("FACESIEVE_HOME"):
        return Path(home, kind)
    return getattr(platformdirs.PlatformDirs("facesieve", appauthor=False), f"user_{kind}_path")
