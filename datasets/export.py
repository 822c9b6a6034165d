"""Writing the HDF5 export so that no failure harms the program or an earlier file."""

import io
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from pathlib import Path
from typing import TYPE_CHECKING, Any

from facesieve.core.files import replacing
from facesieve.datasets.files.hdf5_tables import FORMAT_VERSION

if TYPE_CHECKING:
    import h5py

# Fills the file. Between its steps it calls the function, which raises if it is to stop.
Filler = Callable[["h5py.File", Callable[..., None]], object]


def write_export(path: Path, fill: Filler) -> None:
    """`path` keeps its old content until the new file is complete.

    The HDF5 library crashes after a failed write, and h5py can swallow Ctrl+C. So the library never
    hears of a failure, and it runs on a thread of its own, which no signal interrupts.
    """
    import h5py

    interrupted = threading.Event()

    def write(stream: _UnfailingFile) -> None:
        def checkpoint(*_progress: object) -> None:
            if stream.error or interrupted.is_set():
                raise CancelledError

        with h5py.File(stream, "w") as file:
            file.attrs["format_version"] = FORMAT_VERSION
            fill(file, checkpoint)

    with replacing(path) as temporary, _UnfailingFile(temporary, "r+") as stream:
        with ThreadPoolExecutor(1) as thread:
            try:
                writing = thread.submit(write, stream)
                while wait([writing], 0.1).not_done:  # on Windows a longer wait ignores Ctrl+C
                    pass
            finally:
                interrupted.set()
        if stream.error:
            raise stream.error
        writing.result()


class _UnfailingFile(io.FileIO):
    """Keeps its first failure in `error`, and from then on only pretends to write."""

    error: OSError | None = None

    def write(self, content: Any) -> int:
        rest = view = memoryview(content).cast("B")
        try:
            while rest and not self.error:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.error = error
        return len(view)

    def truncate(self, size: int | None = None) -> int:
        try:
            return 0 if self.error else super().truncate(size)
        except OSError as error:
            self.error = error
            return 0
