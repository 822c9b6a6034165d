"""facesieve train"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facesieve.cli import options as shared
from facesieve.cli.dataset_options import with_open_options

if TYPE_CHECKING:
    from facesieve.core.training.data import TrainingData
    from facesieve.datasets.recordings.dataset import OpenOptions


@with_open_options
def train(
    model: Annotated[str, typer.Argument(help="The model to train, such as fl, npd, sn or rf.")],
    data: Annotated[
        list[Path], typer.Argument(help="Data folders and labelled datasets, in any mix.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")],
    seed: Annotated[int, typer.Option(help="The same seed gives the same model.", min=0)] = 0,
    effort: Annotated[
        float, typer.Option(help="Samples and steps, against the shipped model's.", min=0, max=4)
    ] = 1.0,
    labels: shared.Labels = None,
    store: shared.Store = None,
    *,
    options: "OpenOptions",
) -> None:
    """Train a model, from public data or from your own labels."""
    from facesieve.analysis.training import check_model_target, combined
    from facesieve.cli.progress import progress_bar
    from facesieve.core.model_files import save_model
    from facesieve.core.pipeline.trainers import trainer
    from facesieve.core.training.job import Job

    fit = trainer(model)
    check_model_target(output, model)
    found = combined(_read(path, options, labels, store) for path in data)
    counts = (f"{len(items)} {name}" for name, items in vars(found).items())
    shared.warn([f"The data has {', '.join(counts)}."])
    notes: list[str] = []
    try:
        with progress_bar(model) as report:

            def progress(done: float, step: str) -> None:
                report(int(100 * done), 100, step)

            arrays = fit(found, Job(seed, effort, progress, notes.append))
    except KeyboardInterrupt:
        shared.warn(["Stopped. Nothing was written."])
        raise typer.Exit(130) from None
    save_model(output, model, arrays)
    typer.echo("\n".join([*notes, f"Wrote {output}."]))


def _read(
    path: Path, options: "OpenOptions", labels: str | None, store: Path | None
) -> "TrainingData":
    from facesieve.analysis.training import labelled_data, training_data
    from facesieve.core.training.folder import is_data_folder

    if is_data_folder(path):
        return training_data(path)
    labelled = shared.open_labelled(path, options, labels, store)
    found = labelled_data(labelled)
    shared.warn([*labelled.dataset.problems, *labelled.dataset.missing, *labelled.problems])
    return found
