"""The entry point. It turns the errors that a user can act on into messages."""

import atexit
import gc
import io
import os
import sys
from pathlib import Path

from facesieve.cli.commands import COMMANDS, run_command
from facesieve.cli.display import open_window
from facesieve.core.errors import FacesieveError


def main() -> None:
    gc.set_threshold(500_000)  # importing makes many objects and no garbage
    if sys.stderr is None:  # it was closed, or pythonw gave none
        sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):  # a code page may lack a name's letters
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    atexit.register(gc.freeze)  # nor is there any to find in leaving
    arguments = sys.argv[1:]
    try:
        match arguments:
            # Without flags there is nothing to parse, and the first frame comes sooner.
            case []:
                open_window(None)
            case [word] if word not in COMMANDS and not word.startswith("-"):
                open_window(Path(word))
            case ["--version"]:
                from importlib.metadata import version

                print(f"facesieve {version('facesieve')}")
            case _:
                run_command(arguments)
    except (FacesieveError, OSError) as error:  # such as a full disk behind standard output
        # Advice on flags is in notes, which the window leaves out.
        print(f"Error: {error}", *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
        sys.exit(2)
