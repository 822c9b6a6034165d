"""facesieve run"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facesieve.cli import options as shared
from facesieve.cli.dataset_options import DatasetPath, with_open_options
from facesieve.cli.forks import with_forked_workers
from facesieve.core.errors import FacesieveError
from facesieve.core.paths import real_path

if TYPE_CHECKING:
    from facesieve.datasets.recordings.dataset import OpenOptions


@with_forked_workers
@with_open_options
def run(
    dataset: DatasetPath,
    outputs: Annotated[
        list[Path],
        typer.Option(
            "--output",
            "-o",
            help="The file to write: .h5 for everything, .csv for the kept faces, or .json for "
            "COCO results. Repeatable.",
        ),
    ],
    labels: shared.LabelSource = None,
    store: shared.Store = None,
    preset: shared.PresetOption = "default",
    detectors: shared.Detectors = None,
    filters: shared.Filters = None,
    poses: shared.Poses = False,
    models: shared.Models = None,
    workers: shared.Workers = None,
    scheduler: Annotated[
        str | None, typer.Option(help="Run on this dask cluster.", metavar="ADDRESS")
    ] = None,
    no_cache: shared.NoCache = False,
    pixels: Annotated[
        bool, typer.Option("--pixels", help="Store the frames too, so that it opens as a dataset.")
    ] = False,
    anonymous: Annotated[
        bool, typer.Option("--anonymous", help="Leave people's names and the notes out.")
    ] = False,
    report: Annotated[
        Path | None, typer.Option(help="Also write a report.", metavar="FILE.html")
    ] = None,
    report_pictures: Annotated[
        bool, typer.Option("--report-pictures", help="Put pictures of faces in the report.")
    ] = False,
    overwrite: shared.Overwrite = False,
    as_json: shared.AsJson = False,
    *,
    options: "OpenOptions",
) -> None:
    """Detect, filter and score a dataset, and export the result."""
    from facesieve.analysis.result import check_target, is_hdf5
    from facesieve.cli.figures import as_dictionary, as_lines

    targets = [*outputs, report] if report else outputs
    if len(set(map(real_path, targets))) < len(targets):
        raise FacesieveError("One output would replace the export. Give each its own name.")
    if pixels and not any(map(is_hdf5, outputs)):
        raise FacesieveError("--pixels needs an HDF5 export, such as -o OUT.h5.")
    if report_pictures and not report:
        raise FacesieveError("--report-pictures needs --report FILE.html.")
    settings = shared.chosen_preset(
        preset, detectors=detectors, filters=filters, poses=poses, models=models
    )
    labelled = shared.open_labelled(dataset, options, labels, store)
    for target in targets:
        check_target(target, labelled, settings, preset, overwrite=overwrite)
    result = shared.run_with_progress(
        labelled, settings, workers=workers, scheduler=scheduler, cache=not no_cache
    )
    for output in outputs:
        result.export(output, pixels=pixels, anonymous=anonymous, overwrite=overwrite)
    if report:
        from facesieve.analysis.report.page import report as write_report

        write_report(
            result, report, pictures=report_pictures, anonymous=anonymous, overwrite=overwrite
        )
    typer.echo(json.dumps(as_dictionary(result)) if as_json else "\n".join(as_lines(result)))
    shared.exit_unless_complete(result)
