"""Label stores that lie in or beside a dataset, and belong to none of its frames."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from facesieve.core.errors import FacesieveError
from facesieve.core.labels.faces import FrameLabels
from facesieve.datasets.labels.formats.base import counted
from facesieve.datasets.labels.places import Places, home_of
from facesieve.datasets.labels.recording_labels import RecordingLabels
from facesieve.datasets.labels.store import FILE_NAME, LabelStore
from facesieve.datasets.recordings.dataset import Dataset


class Stray(NamedTuple):
    store: Path
    frames: int  # that have labels

    @property
    def notice(self) -> str:
        count = counted(self.frames, "frame")
        return f"{self.store} has labels of {count} that are not in this dataset."


def strays(dataset: Dataset, places: Places, parts: Sequence[RecordingLabels]) -> list[Stray]:
    used = {part.stores.place.folder for part in parts}
    used.update(found.path.parent for part in parts for found in part.stores.found)
    options = dataset.options
    is_sliced = (options.start, options.stop, options.stride) != (None, None, 1)
    found = []
    for folder in (folder for folder in places.nearby if folder not in used):
        if (is_sliced or not dataset.target.is_dir()) and home_of(folder).exists():
            continue  # of a recording that was not asked for
        with suppress(FacesieveError):
            rows = LabelStore(folder / FILE_NAME).read()
            if frames := sum(row.record.state.labels != FrameLabels() for row in rows):
                found.append(Stray(folder / FILE_NAME, frames))
    return found
