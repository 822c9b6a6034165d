"""facesieve fetch"""

from typing import Annotated

import typer


def fetch(detector: Annotated[str, typer.Argument(help="The detector: yunet.")]) -> None:
    """Download an optional detector's weights from Hugging Face, and print the file's path."""
    from facesieve.datasets.model_hub import fetch_model

    typer.echo(fetch_model(detector))
