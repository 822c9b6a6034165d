"""facesieve offers"""

from fnmatch import fnmatch
from typing import TYPE_CHECKING, Annotated

import typer

from facesieve.cli import options as shared
from facesieve.cli.dataset_options import DatasetPath, with_open_options
from facesieve.core.errors import FacesieveError

if TYPE_CHECKING:
    from facesieve.datasets.recordings.dataset import OpenOptions


@with_open_options
def offers(
    dataset: DatasetPath,
    accept: Annotated[
        bool, typer.Option("--accept", help="Show them on their frames, and score them.")
    ] = False,
    decline: Annotated[
        bool, typer.Option("--decline", help="Offer them no more. They stay in their store.")
    ] = False,
    only: Annotated[
        str, typer.Option(help="Just the frames whose ids fit, as in 'take1/*'.", metavar="PATTERN")
    ] = "*",
    store: shared.Store = None,
    *,
    options: "OpenOptions",
) -> None:
    """List the labels that are kept but not shown, say because their pictures have changed."""
    from facesieve.core.text import counted
    from facesieve.datasets.labels.dataset_labels import DatasetLabels
    from facesieve.datasets.recordings.dataset import open_dataset

    if accept and decline:
        raise FacesieveError("Give --accept or --decline, not both.")
    with DatasetLabels(open_dataset(dataset, options), store_folder=store) as labels:
        labels.require_readable()
        ids = labels.dataset.ids
        named = [(o.name if o.frame is None else ids[o.frame], o) for o in labels.offers()]
        named = [(name, offer) for name, offer in named if fnmatch(name, only)]
        if accept or decline:
            chosen = [offer for _, offer in named]
            frames = counted(
                len(labels.accept(chosen) if accept else labels.decline(chosen)), "frame"
            )
            typer.echo(f"{'Accepted' if accept else 'Declined'} the labels of {frames}.")
        else:
            for name, offer in named:
                typer.echo(f"{name}: {counted(len(offer.labels.faces), 'label')}; {offer.reason}")
            if not named:
                typer.echo("No labels are on offer.")
        shared.warn(labels.problems)
