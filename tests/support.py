"""What tests in every folder share."""

import shutil
from pathlib import Path

import pytest

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def shared(relative):
    """A path in the real data. The test is skipped where that is absent."""
    path = DATA / relative
    if not path.exists():
        pytest.skip(f"real data is absent: shared/data/{relative}")
    return path


def shared_copy(relative, folder):
    """A writable copy of a folder of real data, for tests that edit labels."""
    copy = folder / Path(relative).name
    shutil.copytree(shared(relative), copy, copy_function=shutil.copyfile)
    for inner in (copy, *(path for path in copy.rglob("*") if path.is_dir())):
        inner.chmod(0o755)
    return copy
