"""The entry point, which knows the commands and turns errors into messages."""

import importlib
import sys

import typer

from facesieve.core.errors import FacesieveError

# Each command is the function of that name in its module, which is imported only when needed.
COMMANDS = {
    "window": "window",
    "demo": "window",
    "info": "info",
    "run": "run",
    "tune": "tune",
    "convert": "convert",
    "train": "train",
    "fetch": "fetch",
}


def main() -> None:
    arguments = sys.argv[1:]
    if arguments == ["--version"]:
        from importlib.metadata import version

        typer.echo(f"facesieve {version('facesieve')}")
        return
    if not arguments or arguments[0] not in (*COMMANDS, "--help", "-h"):
        arguments.insert(0, "window")
    try:
        _app([arguments[0]] if arguments[0] in COMMANDS else list(COMMANDS))(arguments, "facesieve")
    except FacesieveError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(2)


def _app(commands: list[str]) -> typer.core.TyperGroup:
    app = typer.Typer(
        add_completion=False,
        context_settings={"help_option_names": ["-h", "--help"]},
        help="Label faces in RGB-D recordings, run detectors, and see what each filter rejects. "
        "Without a command, facesieve [DATASET] opens the window.",
    )
    for name in commands:
        app.command(name)(getattr(importlib.import_module(f"facesieve.cli.{COMMANDS[name]}"), name))
    return typer.main.get_group(app)
