"""Analysing a whole dataset, for the commands and for Python."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from facesieve.analysis.analyser import Analyser
from facesieve.analysis.result import Result
from facesieve.analysis.workers import cluster_workers, local_workers
from facesieve.core.errors import FacesieveError
from facesieve.core.evaluation.judge import judge
from facesieve.core.evaluation.label_table import LabelTable
from facesieve.core.pipeline.preset import Preset
from facesieve.core.pipeline.preset_file import load_preset
from facesieve.datasets.labels.dataset_labels import DatasetLabels
from facesieve.datasets.recordings.dataset import Dataset, open_dataset


def run(
    dataset: Dataset | str | Path,
    preset: Preset | str | Path = "default",
    *,
    labels: DatasetLabels | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    cache: bool = True,
    progress: Callable[[int, int], None] = lambda _done, _total: None,
) -> Result:
    """Detect, filter and score every frame. A frame that cannot be read is in `Result.skipped`.

    `labels` are by default those that the window shows. `workers` is a number of processes: one
    for each core by default, and 0 to stay in this one. `scheduler` is a dask cluster's address.
    """
    preset = load_preset(preset)
    dataset = dataset if isinstance(dataset, Dataset) else open_dataset(dataset)
    dataset.require_settled()
    labels = labels or DatasetLabels(dataset)
    table = LabelTable.of(len(dataset), labels.all())
    labels.require_readable()

    crew = cluster_workers(scheduler) if scheduler else local_workers(workers)
    with closing(Analyser(dataset, crew, cache=cache)) as analyser:
        analyser.set_preset(preset)
        finished = False
        while not finished:
            finished = analyser.wait(0.2)
            progress(analyser.progress[0], len(dataset))
            for fault in analyser.faults.values():
                if fault.bad_input:
                    raise FacesieveError(fault.message)
    judgement = judge(analyser.measurements, table, analyser.preset)
    return Result(dataset, labels, judgement, analyser.faults, cache)
