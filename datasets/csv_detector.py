"""Candidates from a CSV that any other detector wrote, so that the filters can be tuned for it."""

import posixpath
from functools import lru_cache
from itertools import starmap
from pathlib import Path

import numpy as np

from facesieve.core.detectors.base import COLUMNS, SCORE, Detections, Detector, Search
from facesieve.core.errors import FacesieveError
from facesieve.core.file_stamp import file_stamp
from facesieve.core.frame import Frame


def detect(frame: Frame, search: Search) -> Detections:
    assert search.file is not None
    rows = _table(search.file, file_stamp(search.file)).of(frame.id)
    return rows[rows[:, SCORE] >= search.floor]


_NUMBERS = COLUMNS[: SCORE + 1]


class _Table:
    """The label CSV's columns up to the eyes, of which the box or the eyes may be missing,
    and `score`."""

    def __init__(self, path: Path) -> None:
        from facesieve.datasets.files.frame_names import FrameFinder, plain

        self._path, by_name = path, _read(path)
        self._rows = [
            np.array(rows, np.float32).reshape(-1, len(COLUMNS)) for rows in by_name.values()
        ]
        self._as_written = FrameFinder(list(by_name), path.parent)
        whole = [posixpath.join(plain(str(path.resolve().parent)), plain(n)) for n in by_name]
        self._as_paths = FrameFinder(whole, path.parent)

    def of(self, frame_id: str) -> Detections:
        from facesieve.datasets.recordings.names import role_of

        place = self._as_written.exactly(frame_id)
        if place is None:
            place = self._as_paths.by_ending(frame_id)
        if place is None and self._as_paths.ends_several(frame_id):
            raise FacesieveError(
                f"{self._path} has several names that end in {frame_id}. Open the folder that its "
                "names start from, or write them as paths from this dataset."
            )
        folder, _, name = frame_id.rpartition("/")
        if place is None and folder:
            place = self._as_written.exactly(name)
            if place is not None and ("/" in folder or not role_of(folder)):
                raise FacesieveError(
                    f"{self._path} names {name}, which may be in any folder. "
                    f"Write the path from the dataset, as in {frame_id}."
                )
        return np.empty((0, len(COLUMNS)), np.float32) if place is None else self._rows[place]


@lru_cache(maxsize=1)
def _table(path: Path, _stamp: object) -> _Table:
    return _Table(path)


def _read(path: Path) -> dict[str, list[tuple[float | None, ...]]]:
    from facesieve.datasets.files.spreadsheet import Sheet
    from facesieve.datasets.labels.formats import columns

    groups = columns.BOX_COLUMNS, columns.EYE_COLUMNS
    sheet = Sheet(path, required=("file", "score"), either=groups, numeric=_NUMBERS)

    def detection(line: int, cells: list[str]) -> tuple[float | None, ...] | None:
        try:
            *geometry, score = sheet.numbers(sheet.by_title(cells), _NUMBERS)
            if score is None and not any(geometry):
                return None
            sheet.check_width(cells, at_least=_NUMBERS)
            if score is None:
                raise ValueError("score is empty")
            face = columns.face_from_cells(geometry)
        except ValueError as error:
            raise FacesieveError(f"{path}, line {line}: {error}.") from error
        eyes = (*face.right_eye, *face.left_eye) if face.right_eye and face.left_eye else ()
        return *face.box, *(eyes or (None,) * 4), score, None, 1, 1

    by_name = sheet.grouped_by("file")
    return {name: [*filter(None, starmap(detection, rows))] for name, rows in by_name.items()}


DETECTOR = Detector(
    name="csv",
    title="Your own detector's results",
    detect=detect,
    threshold=0,
    floor=0,
    ceiling=1,
    priority=70,
    has_poses=False,
    file_prompt="a CSV of detections, with the columns file, x, y, width, height and score",
    any_scale=True,
    reads_frame_id=True,
)
