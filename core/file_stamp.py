"""Telling that a file has changed without reading it."""

import os
from pathlib import Path
from typing import NamedTuple


class FileStamp(NamedTuple):
    """`changed_ns` also moves when only the permissions or the links of the file do."""

    size: int
    modified_ns: int
    changed_ns: int
    inode: int


def file_stamp(path: str | Path) -> FileStamp | None:
    """None if the file cannot be reached."""
    try:
        status = os.stat(path)  # noqa: PTH116 (a Path costs more than the look)
    except OSError:
        return None
    return FileStamp(status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
