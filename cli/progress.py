"""Progress on standard error: a bar in a terminal, and a line now and then in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

SECONDS_BETWEEN_LINES = 5


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[..., None]]:
    """Yields a function that takes the count done, the total and, optionally, the step's name."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task, last_line = bar.add_task(title, total=None), time.monotonic()

        def report(done: int, total: int, step: str = "") -> None:
            nonlocal last_line
            description = f"{title}, {step}" if step else title
            bar.update(task, completed=done, total=total, description=description)
            if not console.is_terminal and time.monotonic() - last_line > SECONDS_BETWEEN_LINES:
                last_line, seconds = time.monotonic(), bar.tasks[task].time_remaining
                left = "" if seconds is None else f", about {timedelta(seconds=seconds)} left"
                console.print(
                    f"{description}: {done} of {total}{left}", highlight=False, markup=False
                )

        yield report
