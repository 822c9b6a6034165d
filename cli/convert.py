"""facesieve convert"""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facesieve.cli import options as shared
from facesieve.cli.dataset_options import with_open_options
from facesieve.core.errors import FacesieveError
from facesieve.core.paths import real_path

if TYPE_CHECKING:
    from facesieve.datasets.labels.formats.base import LabelFormat
    from facesieve.datasets.recordings.dataset import OpenOptions

_BY_SUFFIX = {".csv": "csv", ".h5": "hdf5", ".hdf5": "hdf5", ".json": "coco", ".txt": "wider"}

Anonymous = Annotated[
    bool, typer.Option("--anonymous", help="Leave people's names, labellers and notes out.")
]


@with_open_options
def convert(
    labels: Annotated[
        Path,
        typer.Argument(help="A label file, a folder of them, a store, or a labelled dataset."),
    ],
    out: Annotated[Path, typer.Argument(help="The file or folder to write.")],
    to: Annotated[
        str | None,
        typer.Option(
            help="csv, hdf5, coco, cvat, cvat-images, labelme, voc, dlib, yolo, mot, wider or "
            "bioid. By default, what the extension of OUT says.",
            metavar="FORMAT",
        ),
    ] = None,
    source: Annotated[
        str | None,
        typer.Option(
            "--from",
            help="The same, or label-studio, retinaface, fddb, celeba or pts. "
            "By default, recognised.",
            metavar="FORMAT",
        ),
    ] = None,
    dataset: Annotated[
        Path | None, typer.Option(help="The pictures: their ids and sizes are used.")
    ] = None,
    classes: Annotated[
        str,
        typer.Option(
            help="The classes that are faces. By default, those named face or head.",
            metavar="A,B",
            show_default=False,
        ),
    ] = "",
    pictures: Annotated[
        bool | None,
        typer.Option(
            help="Whether to write the pictures too. By default, where the tool would miss them.",
            show_default=False,
        ),
    ] = None,
    anonymous: Anonymous = False,
    store: shared.Store = None,
    overwrite: shared.Overwrite = False,
    *,
    options: "OpenOptions",
) -> None:
    """Write labels in another format."""
    from facesieve.cli.progress import progress_bar
    from facesieve.datasets.labels import convert as label_convert
    from facesieve.datasets.labels.exporting import prepare_export
    from facesieve.datasets.labels.formats.catalogue import format_named
    from facesieve.datasets.recordings.dataset import open_dataset

    format_, given = _target_format(out, to), format_named(source) if source else None
    chosen = [name.strip() for name in classes.split(",") if name.strip()]
    is_own = dataset is None or real_path(dataset) == real_path(labels)
    if (
        is_own
        and not (given or chosen)
        and (labelled := label_convert.labelled_dataset(labels, options, store))
    ):
        gathered = label_convert.from_dataset(labelled)
    elif dataset:
        gathered = label_convert.from_file_on(open_dataset(dataset, options), labels, given, chosen)
    else:
        gathered = label_convert.from_file(labels, given, format_, chosen)
    export = prepare_export(gathered, format_, pictures=pictures, anonymous=anonymous)
    with (
        progress_bar("Writing pictures")
        if export.pictures
        else nullcontext(lambda *_: None) as progress
    ):
        remarks = export.write(out, overwrite=overwrite, progress=progress)
    for lines in (gathered.remarks, export.losses, remarks):
        shared.warn(lines)
    shared.warn([f"Not matched: {line}" for line in gathered.unmatched])
    typer.echo(f"Wrote {export.summary} to {out}, as {format_.title}.")


def _target_format(out: Path, name: str | None) -> "LabelFormat":
    from facesieve.datasets.labels.formats.catalogue import FORMATS, format_named

    usual = "mot" if out.name.lower() == "gt.txt" else _BY_SUFFIX.get(out.suffix.lower())
    if name := name or usual:
        return format_named(name)
    fitting = ["cvat", "dlib"] if out.suffix.lower() == ".xml" else []
    choices = fitting or [format_.name for format_ in FORMATS.values() if format_.write]
    raise FacesieveError(f"The name {out} does not say the format. Give --to {'|'.join(choices)}.")
