"""What a run found: its figures, its tables, and the export."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from importlib.metadata import version
from pathlib import Path

import numpy as np

from facesieve.analysis import tables
from facesieve.analysis.label_positions import dataset_positions
from facesieve.core.errors import FacesieveError
from facesieve.core.evaluation.judge import Judgement, judge
from facesieve.core.evaluation.label_table import LabelTable
from facesieve.core.evaluation.scoring import Totals
from facesieve.core.labels.faces import FrameLabels
from facesieve.core.pipeline.measurements import Fault
from facesieve.core.pipeline.plan import model_hashes
from facesieve.core.pipeline.preset import Preset, look_up
from facesieve.core.pipeline.preset_file import preset_text
from facesieve.datasets.export import write_export
from facesieve.datasets.labels.dataset_labels import DatasetLabels
from facesieve.datasets.recordings.dataset import Dataset


@dataclass(frozen=True, eq=False)
class Result:
    dataset: Dataset
    labels: DatasetLabels
    judgement: Judgement
    faults: Mapping[str, Fault] = field(default_factory=dict)  # parts that were switched off
    cache: bool = True

    @property
    def preset(self) -> Preset:
        return self.judgement.preset

    @property
    def totals(self) -> Totals:
        return self.judgement.totals

    @property
    def skipped(self) -> dict[str, str]:
        """The frames that could not be analysed, by id, each with the reason."""
        errors = self.judgement.measurements.errors
        return {self.dataset.ids[index]: errors[index] for index in sorted(errors)}

    def with_preset(self, preset: Preset) -> "Result":
        """Judge the same measurements by other limits, sensitivities or toggles, at once."""
        old = self.judgement
        new = judge(old.measurements, old.labels, preset, memo=old.memo.copy())
        if (old.analysed & ~new.analysed).any():
            raise FacesieveError("That preset needs more than was measured. Pass it to `run`.")
        return replace(self, judgement=new)

    def table(self, name: str) -> dict[str, np.ndarray]:
        """The columns of one table of the export, such as "candidates" or "metrics/totals"."""
        columns = look_up(self._tables, name.strip("/"), "table")
        return {
            title: np.strings.decode(values, "utf-8") if values.dtype.kind == "S" else values
            for title, values in columns.items()
        }

    def export(self, path: str | Path, *, pixels: bool = False, overwrite: bool = False) -> None:
        """Write HDF5. With `pixels` it holds the frames too, and opens as a dataset.

        A file that the dataset or its labels are read from is replaced only with `overwrite`.
        """
        path, options = Path(path), self.dataset.options
        check_target(path, self.labels, overwrite=overwrite)
        selection = ("start", "stop", "stride", "colour_stream", "depth_stream", "tolerance")
        attributes = {
            "facesieve_version": version("facesieve"),
            "preset": preset_text(self.preset),
            "models": json.dumps(model_hashes(self.preset)),
            "selection": json.dumps({name: getattr(options, name) for name in selection}),
        }
        add_pixels = None
        if pixels:
            from facesieve.datasets.recordings.formats.hdf5 import write_frames

            add_pixels = partial(write_frames, dataset=self.dataset)
        write_export(path, self._tables, attributes, add_pixels)

    @cached_property
    def _tables(self) -> dict[str, tables.Table]:
        # The labels are read once and scored anew, as the user may be editing them meanwhile.
        dataset, given, nothing = self.dataset, self.labels.all(), FrameLabels()
        labels = [given.get(index, nothing) for index in range(len(dataset))]
        measurements = self.judgement.measurements
        judgement = judge(measurements, LabelTable.of(len(dataset), given), self.preset)
        metres = dataset_positions(dataset, labels, cache=self.cache)
        return {
            "frames": tables.frames_table(dataset, labels, judgement),
            "recordings": tables.recordings_table(dataset),
            "labels": tables.labels_table(labels, metres, judgement),
            "candidates": tables.candidates_table(judgement),
            "detections": tables.detections_table(judgement),
            **tables.metrics_tables(dataset, judgement),
        }


def check_target(path: Path, labels: DatasetLabels, *, overwrite: bool) -> None:
    """Refuse a path that cannot or must not be written. Worth calling before a long run."""
    if path.is_dir() or not path.absolute().parent.is_dir():
        cause = "it is a folder" if path.is_dir() else "its folder does not exist"
        raise FacesieveError(f"Cannot write {path}: {cause}.")
    if not overwrite and labels.reads(path):
        raise FacesieveError(
            f"{path} is read by this dataset. Choose another name, or pass --overwrite."
        )
