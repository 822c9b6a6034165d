"""The commands, and their parsing."""

import importlib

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


def run_command(arguments: list[str]) -> None:
    import typer

    if arguments[0] not in (*COMMANDS, "--help", "-h"):
        arguments = ["window", *arguments]
    app = typer.Typer(
        add_completion=False,
        context_settings={"help_option_names": ["-h", "--help"]},
        help="Label faces in RGB-D recordings, run detectors, and see what each filter rejects. "
        "Without a command, facesieve DATASET opens the window.",
    )
    for name in arguments[:1] if arguments[0] in COMMANDS else COMMANDS:
        app.command(name)(getattr(importlib.import_module(f"facesieve.cli.{COMMANDS[name]}"), name))
    typer.main.get_group(app)(arguments, "facesieve")
