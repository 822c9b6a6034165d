"""Label stores that lie in or beside a dataset, and belong to none of its frames."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from facesieve.core.errors import FacesieveError
from facesieve.core.labels.faces import FrameLabels
from facesieve.core.text import counted
from facesieve.datasets.labels.places import Places, home_of
from facesieve.datasets.labels.recording_labels import RecordingLabels
from facesieve.datasets.labels.rows import Row
from facesieve.datasets.labels.store import FILE_NAME, LabelStore
from facesieve.datasets.recordings.dataset import Dataset


class StrayStore(NamedTuple):
    store: Path
    frames: int  # that have labels

    @property
    def notice(self) -> str:
        count = counted(self.frames, "frame")
        return f"{self.store} has labels of {count} that are not in this dataset."


def strays(dataset: Dataset, places: Places, parts: Sequence[RecordingLabels]) -> list[StrayStore]:
    used = {part.stores.place.folder for part in parts}
    for found in (found for part in parts for found in part.stores.found):
        if found.role not in ("outer", "doubtful"):  # of those, only some rows may have been taken
            used.add(found.path.parent)
    options, result = dataset.options, []
    is_sliced = (options.start, options.stop, options.stride) != (None, None, 1)
    is_a_part = is_sliced or not dataset.target.is_dir()
    unused = [folder for folder in places.nearby if folder not in used]
    taken = _pictures_shown_or_offered(parts) if unused else set()
    for folder in unused:
        if is_a_part and home_of(folder).exists():
            continue  # of a recording that was not asked for
        with suppress(FacesieveError):
            rows = [row for row in LabelStore(folder / FILE_NAME).read() if row.key[1] not in taken]
            if frames := sum(row.record.state.labels != FrameLabels() for row in rows):
                result.append(StrayStore(folder / FILE_NAME, frames))
    return result


def _pictures_shown_or_offered(parts: Sequence[RecordingLabels]) -> set[str]:
    rows: list[Row] = []
    for gathering in filter(None, (part.stores.gathering for part in parts)):
        rows += gathering.others.values()
        rows += [row for _, row, _ in gathering.doubtful]
        rows += [row for row, _ in gathering.lost if len(parts) == 1 or not row.is_outside]
    return {row.key[1] for row in rows}
