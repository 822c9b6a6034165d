"""facesieve convert"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facesieve.cli import options as shared
from facesieve.cli.dataset_options import with_open_options
from facesieve.core.errors import FacesieveError

if TYPE_CHECKING:
    from facesieve.datasets.labels.formats.base import LabelFormat
    from facesieve.datasets.recordings.dataset import OpenOptions

_BY_SUFFIX = {".csv": "csv", ".h5": "hdf5", ".hdf5": "hdf5", ".json": "coco", ".txt": "wider"}


@with_open_options
def convert(
    labels: Annotated[
        Path, typer.Argument(help="A label file, a folder of them, or a labelled dataset.")
    ],
    out: Annotated[Path, typer.Argument(help="The file or folder to write.")],
    to: Annotated[
        str | None,
        typer.Option(
            help="csv, hdf5, coco, labelme, cvat, dlib, yolo, wider or bioid. "
            "By default, what the extension of OUT says.",
            metavar="FORMAT",
        ),
    ] = None,
    source: Annotated[
        str | None,
        typer.Option("--from", help="The same, or pts. By default, recognised.", metavar="FORMAT"),
    ] = None,
    dataset: Annotated[
        Path | None, typer.Option(help="The pictures: their ids and sizes are used.")
    ] = None,
    store: shared.Store = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace even a file that is read here.")
    ] = False,
    *,
    options: "OpenOptions",
) -> None:
    """Write labels in another format."""
    from facesieve.datasets.labels import convert as label_convert
    from facesieve.datasets.labels.exporting import WouldOverwrite, prepare_export
    from facesieve.datasets.labels.formats.catalogue import format_named
    from facesieve.datasets.recordings.dataset import open_dataset

    format_, given = _target_format(out, to), format_named(source) if source else None
    is_own = dataset is None or dataset.resolve() == labels.resolve()
    if (
        is_own
        and not given
        and (labelled := label_convert.labelled_dataset(labels, options, store))
    ):
        gathered = label_convert.from_dataset(labelled)
    elif dataset:
        gathered = label_convert.from_file_on(open_dataset(dataset, options), labels, given)
    else:
        gathered = label_convert.from_file(labels, given, needs_sizes=format_.needs_sizes)
    export = prepare_export(gathered.entries, format_, frames=gathered.frames)
    try:
        remarks = export.write(out, is_protected=lambda f: not overwrite and gathered.reads(f))
    except WouldOverwrite as error:
        raise FacesieveError(f"{error} Choose another name, or give --overwrite.") from error
    shared.warn([*gathered.remarks, *export.losses, *remarks])
    shared.warn([f"Not matched: {line}" for line in gathered.unmatched])
    typer.echo(f"Wrote {export.summary} to {out}, as {format_.title}.")


def _target_format(out: Path, name: str | None) -> "LabelFormat":
    from facesieve.datasets.labels.formats.catalogue import FORMATS, format_named

    if name := name or _BY_SUFFIX.get(out.suffix.lower()):
        return format_named(name)
    fitting = [f.name for f in FORMATS.values() if out.suffix.lower() in f.suffixes and f.write]
    choices = fitting or [format_.name for format_ in FORMATS.values() if format_.write]
    raise FacesieveError(f"The name {out} does not say the format. Give --to {'|'.join(choices)}.")
