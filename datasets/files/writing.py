"""Writing an export of many files: all of them or none, and over nobody's work."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from facesieve.core.files import Input, WouldOverwrite, WriteGuard, replacing_together
from facesieve.datasets.files.pictures import PICTURE_SUFFIXES

_THREADS = 4  # that encode pictures


class FolderWriter:
    def __init__(self, folder: Path, stage: Path, guard: WriteGuard, *, overwrite: bool) -> None:
        self._folder, self._stage, self._guard, self._overwrite = folder, stage, guard, overwrite
        self.targets: set[Path] = set()
        self._threads = ThreadPoolExecutor(_THREADS, "export")
        self._pending: deque[Future[None]] = deque()

    def add_later(self, name: str, content: Callable[[], bytes]) -> None:
        """While the caller goes on to the next frame. A failure is raised by a later call."""
        self._pending.append(self._threads.submit(lambda: self.add(name, content())))
        self.wait(leaving=2 * _THREADS)

    def wait(self, leaving: int = 0) -> None:
        while len(self._pending) > leaving:
            self._pending.popleft().result()

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)

    def add(self, name: str, content: bytes) -> None:
        """A file that has this content already is left alone."""
        self.targets.add(target := self._folder / name)
        with suppress(OSError):
            is_as_long = target.is_file() and target.stat().st_size == len(content)
            if is_as_long and target.read_bytes() == content:
                return
        self._guard.check(target)
        if target.suffix.lower() in PICTURE_SUFFIXES and target.exists() and not self._overwrite:
            raise WouldOverwrite(f"{target} is another picture, which labels may belong to.")
        for parent in Path(name).parents[-2::-1]:  # never the stage, which a signal has removed
            (self._stage / parent).mkdir(exist_ok=True)
        (self._stage / name).write_bytes(content)


@contextmanager
def writing_into(
    folder: Path, inputs: Iterable[Input], *, overwrite: bool
) -> Iterator[FolderWriter]:
    """The files appear when the block ends. `inputs` are those of a `WriteGuard`."""
    with replacing_together(folder) as stage:
        guard = WriteGuard(*inputs, overwrite=overwrite)
        with closing(FolderWriter(folder, stage, guard, overwrite=overwrite)) as writer:
            yield writer
            writer.wait()
