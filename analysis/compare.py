"""Comparing two runs, from their exports or their results."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from facesieve.analysis.result import Result
from facesieve.analysis.tables import Columns
from facesieve.core.detectors.base import COLUMNS, EYES
from facesieve.core.errors import FacesieveError
from facesieve.core.evaluation.comparison import Comparison
from facesieve.core.evaluation.judge import Judgement, Memo
from facesieve.core.evaluation.label_table import LabelTable
from facesieve.core.evaluation.pairing import HIT_IOU
from facesieve.core.geometry import iou
from facesieve.core.hdf5_limits import attribute
from facesieve.core.labels.faces import Face, FrameLabels, Origin, face_with_geometry
from facesieve.core.pipeline.measurements import Measurements, column_names
from facesieve.core.pipeline.merging import Merged
from facesieve.core.pipeline.preset import Preset
from facesieve.core.pipeline.preset_file import parse_preset
from facesieve.core.pipeline.registry import registry
from facesieve.core.text import counted
from facesieve.datasets.files.hdf5_tables import open_export, read_table

_NEEDED = {
    "frames": ("id", "status", "checked"),
    "labels": ("frame", *COLUMNS[: EYES.stop], "ignore", "origin"),
    "candidates": ("frame", *COLUMNS[: EYES.stop], "score", "kept", "detector"),
}


@dataclass(frozen=True, eq=False)
class StoredRun:
    """The tables of a run. Its candidates are taken as they were judged, and scored anew."""

    name: str
    frames: Columns
    labels: Columns
    candidates: Columns
    preset: Preset | None  # None if this installation cannot read it, as for want of a plug-in

    @classmethod
    def of(cls, source: Result | str | Path, name: str = "") -> "StoredRun":
        if isinstance(source, Result):
            frames, labels, candidates = map(source.table, _NEEDED)
            return cls(name, frames, labels, candidates, source.preset)
        path = Path(source).expanduser()
        with open_export(path) as file:
            if "candidates" not in file:
                raise FacesieveError(f"{path} holds labels only. Compare two exports of `run`.")
            frames, labels, candidates = (read_table(file, table) for table in _NEEDED)
            text = str(attribute(file, "preset", ""))
        for (table, needed), columns in zip(
            _NEEDED.items(), (frames, labels, candidates), strict=True
        ):
            if lacking := [column for column in needed if column not in columns]:
                raise FacesieveError(f"The table '{table}' in {path} lacks '{lacking[0]}'.")
            if "frame" in needed and not np.isin(columns["frame"], range(len(frames["id"]))).all():
                raise FacesieveError(f"The table '{table}' in {path} names frames that it lacks.")
        if not len(frames["id"]):
            raise FacesieveError(f"{path} holds no frames.")
        try:
            preset = parse_preset(text, source=path)
        except FacesieveError:
            preset = None
        return cls(path.name, frames, labels, candidates, preset)

    @property
    def ids(self) -> list[str]:
        return self.frames["id"].tolist()

    @property
    def fitted_ids(self) -> set[str]:
        """Of the frames that its limits or models were fitted on. Format 1 does not say."""
        return set(self.frames["id"][self.frames.get("fitted", np.zeros(len(self.ids))) != 0])

    @property
    def recordings(self) -> dict[str, str]:
        """The name of each frame's recording, by the frame's id. Format 1 may not say."""
        return dict(zip(self.ids, self.frames.get("recording", ()), strict=False))

    def recording_caveats(self, others: Mapping[str, str]) -> list[str]:
        """Many recordings name their frames alike. `others` is as `recordings`."""
        pairs = ((own, others.get(frame, own)) for frame, own in self.recordings.items())
        for own, other in pairs:
            if own != other:
                return [
                    f"The recordings are named '{own}' and '{other}'. Unless they have the same "
                    "pictures, this comparison means nothing."
                ]
        return []

    def checked_faces(self) -> dict[str, tuple[Face, ...]]:
        """The labels of each checked frame, by its id."""
        ids, labels = self.ids, self.labels
        found: dict[str, list[Face]] = {ids[i]: [] for i in np.flatnonzero(self.frames["checked"])}
        geometry = np.column_stack([labels[column] for column in COLUMNS[: EYES.stop]]).tolist()
        rows = zip(labels["frame"], geometry, labels["ignore"], labels["origin"], strict=True)
        for frame, own, ignore, origin in rows:
            kind = Origin.ACCEPTED if origin == Origin.ACCEPTED else Origin.IMPORTED
            found.get(ids[frame], []).append(face_with_geometry(own, bool(ignore), kind))
        return {name: tuple(faces) for name, faces in found.items()}

    def judging(self, ids: Sequence[str]) -> Callable[[LabelTable], Judgement]:
        """Gives its judgement against labels of the frames `ids`. Raises if it has none of them."""
        places = {name: place for place, name in enumerate(ids)}
        place_of = np.array([places.get(name, -1) for name in self.ids], int)
        analysed = np.zeros(len(ids), bool)
        analysed[place_of[(place_of >= 0) & (self.frames["status"] == "ok")]] = True
        if not analysed.any():
            raise FacesieveError(
                f"{self.name} has analysed none of these frames. Its frames are named like "
                f"{self.ids[0]}, and these like {ids[0]}."
            )
        frame = place_of[self.candidates["frame"]]
        rows = np.flatnonzero(frame >= 0)
        rows = rows[np.argsort(frame[rows], kind="stable")]
        known = {name: place for place, name in enumerate(registry().detectors)}
        detectors = np.array([known.get(name, 0) for name in self.candidates["detector"].tolist()])
        columns = {**self.candidates, "detector": detectors}
        nothing = np.full(len(frame), np.nan)
        values = np.array([columns.get(name, nothing)[rows] for name in column_names()], np.float32)
        starts = np.searchsorted(frame[rows], np.arange(len(ids) + 1))
        measurements = replace(Measurements.empty(len(ids)), values=values, starts=starts)
        verdicts = {
            "merged": Merged(np.arange(len(rows)), np.arange(len(rows), dtype=np.int32)),
            "kept": self.candidates["kept"][rows] != 0,
            "analysed": analysed,
        }

        def judged(labels: LabelTable) -> Judgement:
            judgement = Judgement(measurements, labels, self.preset or Preset(), Memo())
            vars(judgement).update(verdicts)  # in place of the steps that would compute them
            if (joint := self.candidates.get("joint_score")) is not None:
                as_one = np.zeros(len(rows))  # they are ranked already
                pairing = replace(judgement.pairing, score=joint[rows], detector=as_one)
                vars(judgement)["pairing"] = pairing
            return judgement

        return judged


def compare(first: Result | str | Path, second: Result | str | Path) -> Comparison:
    """What the second run gained and lost against the first.

    Both are scored by the same labels: the second's, and the first's in frames that only it has
    checked. Frames are matched by their ids, and only those that both analysed count.

    Parameters
    ----------
    first, second : Result, str or Path
        A result of `run`, or its HDF5 export.

    Returns
    -------
    Comparison

    Raises
    ------
    FacesieveError
        If a file is no export, or the runs have no checked frame in common.
    """
    old, new = StoredRun.of(first, "The first run"), StoredRun.of(second, "The second run")
    ids, old_faces, new_faces = new.ids, old.checked_faces(), new.checked_faces()
    faces = old_faces | new_faces
    labels = {i: FrameLabels(faces[name], True) for i, name in enumerate(ids) if name in faces}
    table = LabelTable.of(len(ids), labels)
    before, after = old.judging(ids)(table), new.judging(ids)(table)
    both = before.pairing.scored & after.pairing.scored
    if not both.any():
        raise FacesieveError("No checked frame is analysed in both runs, so nothing is scored.")
    compared = [ids[index] for index in np.flatnonzero(both)]
    caveats = old.recording_caveats(new.recordings) + label_caveats(compared, old_faces, new_faces)
    if left_out := len(faces) - len(compared):
        caveats.append(f"Partial: one run has no result for {counted(left_out, 'checked frame')}.")
    for run in (old, new):
        if count := len(run.fitted_ids.intersection(compared)):
            caveats.append(f"Flattered: {run.name} was fitted on {count:,} of these frames.")
    comparison = Comparison.of(before, after, ids)
    if accepted := comparison.after.accepted_faces:
        caveats.append(
            f"Flattered: {accepted:,} of {counted(comparison.after.faces, 'face')} were accepted "
            "from a model unchanged, which favours that model."
        )
    if not (old.preset and new.preset):
        comparison = replace(comparison, settings=[])
        caveats.append("The settings are not compared, as a preset cannot be read here.")
    return replace(comparison, caveats=caveats)


def label_caveats(
    frames: Sequence[str], old: Mapping[str, Sequence[Face]], new: Mapping[str, Sequence[Face]]
) -> list[str]:
    """Raises if no head is where it was: equal names are then a coincidence."""
    shared = [name for name in frames if name in old and name in new]
    if not (differing := [name for name in shared if _places(old[name]) != _places(new[name])]):
        return []
    with_heads = [name for name in shared if old[name] and new[name]]
    if with_heads and not any(
        iou(one.box, other.box) >= HIT_IOU for n in with_heads for one in old[n] for other in new[n]
    ):
        raise FacesieveError(
            "The frames have the same names, but no label is in the same place. "
            "These runs seem to be of different recordings."
        )
    return [f"The labels differ in {counted(len(differing), 'frame')}. The second run's are used."]


def _places(faces: Sequence[Face]) -> list[tuple[object, ...]]:
    return [(face.box, face.right_eye, face.left_eye, face.ignore) for face in faces]
