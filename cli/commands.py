"""The commands, and their parsing."""

import importlib
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from facesieve.cli.interrupts import interruptible
from facesieve.core.errors import FacesieveWarning

# Each command is the function of that name in its module, which is imported only when needed.
COMMANDS = {
    "window": "window",
    "demo": "window",
    "info": "info",
    "run": "run",
    "compare": "compare",
    "tune": "tune",
    "refit": "refit",
    "convert": "convert",
    "offers": "offers",
    "extract": "extract",
    "train": "train",
    "fetch": "fetch",
}


def run_command(arguments: list[str]) -> None:
    if arguments[0] not in (*COMMANDS, "--help", "-h"):
        arguments = ["window", *arguments]
    opens_window = COMMANDS.get(arguments[0]) == "window"
    with nullcontext() if opens_window else interruptible(), _plain_warnings():
        _parse_and_run(arguments)


def _parse_and_run(arguments: list[str]) -> None:
    import typer

    app = typer.Typer(
        add_completion=False,
        context_settings={"help_option_names": ["-h", "--help"]},
        help="Label faces in RGB-D recordings, run detectors, and see what each filter rejects. "
        "Without a command, facesieve DATASET opens the window.",
    )
    for name in arguments[:1] if arguments[0] in COMMANDS else COMMANDS:
        app.command(name)(getattr(importlib.import_module(f"facesieve.cli.{COMMANDS[name]}"), name))
    typer.main.get_group(app)(arguments, "facesieve")


@contextmanager
def _plain_warnings() -> Iterator[None]:
    """Each of ours goes to standard error once, without a place in the code."""
    usual, shown = warnings.showwarning, set()

    def show(message: Warning | str, category: type[Warning], *place: Any, **more: Any) -> None:
        if not issubclass(category, FacesieveWarning):
            usual(message, category, *place, **more)
        elif str(message) not in shown:
            shown.add(str(message))
            print(message, file=sys.stderr)

    with warnings.catch_warnings(action="always", category=FacesieveWarning):
        warnings.showwarning = show
        yield
