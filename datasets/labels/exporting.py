"""Writing labels in any format, and saying what that format cannot hold."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from facesieve.core.errors import FacesieveError
from facesieve.core.files import replacing
from facesieve.core.geometry import Box
from facesieve.core.labels.faces import Face, FrameLabels, Origin
from facesieve.datasets.labels.formats.base import Entry, Holds, LabelFormat, counted, whole_box
from facesieve.datasets.labels.formats.columns import to_stored
from facesieve.datasets.labels.formats.folders import files_in
from facesieve.datasets.labels.importing import NO_LABELS, stored_size
from facesieve.datasets.labels.problems import listed
from facesieve.datasets.recordings.dataset import Dataset

# What each loss counts, and how it is told.
_LOSSES = {
    "unchecked": ("frame", "Left out {} that nobody marked as checked."),
    "not one face": ("frame", "Left out {} with anything but one face with both eyes."),
    "no size": ("frame", "Left out {} whose picture could not be read."),
    "ignored": ("ignored head", "Left out {}."),
    "eyes": ("face", "The eyes of {} are not kept."),
    "boxes": ("face", "The boxes of {} are not kept."),
    "fractions": ("face", "Rounded {} to whole pixels."),
    "overhang": ("box", "Cut {} to the picture."),
    "notes": ("frame", "The flags and notes of {} are not kept."),
    "origins": ("face", "The origin and labeller of {} are not kept."),
    "turned": ("frame", "For {}, coordinates are those of the file, not turned or mirrored."),
}


@dataclass(frozen=True)
class Export:
    """Labels cut down to what `format` holds. `losses` says what that cost."""

    format: LabelFormat
    entries: list[Entry]
    losses: list[str]

    @property
    def summary(self) -> str:
        faces = sum(len(entry.labels.faces) for entry in self.entries)
        return f"{counted(faces, 'label')} in {counted(len(self.entries), 'frame')}"

    def write(self, target: Path, *, is_protected: Callable[[Path], bool]) -> list[str]:
        """Nothing is written if any file to replace `is_protected`. Returns remarks."""
        assert self.format.write
        content = self.format.write(self.entries)
        if isinstance(content, bytes):
            if target.is_dir():
                raise FacesieveError(f"{target} is a folder, and {self.format.title} is one file.")
            files = {target: content}
        else:
            files = {target / name: own for name, own in content.items()}
        for path in files:
            if path.exists() and is_protected(path):
                raise WouldOverwrite(f"{path} is a file that these labels or pictures come from.")
        for path, own in files.items():
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise FacesieveError(f"Cannot make {path.parent}: {error.strerror}.") from error
            with replacing(path) as temporary:
                temporary.write_bytes(own)
        if not self.format.is_folder or not target.is_dir():
            return []
        found = (file for file, _ in files_in(target, self.format.suffixes[0]))
        older = [file.relative_to(target).as_posix() for file in found if file not in files]
        return [f"The folder also has files from before: {listed(older)}."] if older else []


class WouldOverwrite(FacesieveError):
    pass


def dataset_entries(dataset: Dataset, labels: Mapping[int, FrameLabels]) -> list[Entry]:
    entries = []
    for index, shown in sorted(labels.items()):
        orientation, size = dataset.recording_of(index).orientation, stored_size(dataset, index)
        if size is None:
            entries.append(Entry(dataset.ids[index], shown))
        else:
            stored = to_stored(shown, orientation, size)
            entries.append(Entry(dataset.ids[index], stored, size, orientation))
    return entries


def prepare_export(entries: Sequence[Entry], format_: LabelFormat, *, frames: int = 0) -> Export:
    """`frames` is the dataset's length, so that those without any labels are counted too."""
    if format_.write is None:
        raise FacesieveError(f"{format_.title} can be read, but not written.")
    if Holds.REVIEW in format_.holds:
        return Export(format_, [entry for entry in entries if entry.labels != NO_LABELS], [])
    lost = Counter({"unchecked": max(frames - len(entries), 0)})
    kept = [own for entry in entries if (own := _fitted(entry, format_, lost))]
    losses = [text.format(counted(lost[k], noun)) for k, (noun, text) in _LOSSES.items() if lost[k]]
    return Export(format_, kept, losses)


def _fitted(entry: Entry, format_: LabelFormat, lost: Counter[str]) -> Entry | None:
    labels, holds = entry.labels, format_.holds
    faces = [face for face in labels.faces if Holds.IGNORED_HEADS in holds or not face.ignore]
    is_one_face = len(faces) == 1 and faces[0].right_eye and faces[0].left_eye
    for cause, is_left_out in (
        ("unchecked", not labels.checked),
        ("not one face", Holds.ANY_NUMBER_OF_FACES not in holds and not is_one_face),
        ("no size", format_.needs_sizes and entry.size is None),
    ):
        if is_left_out:
            lost[cause] += 1
            return None
    lost["ignored"] += len(labels.faces) - len(faces)
    lost["notes"] += labels.flagged or bool(labels.note)
    lost["turned"] += not entry.orientation.is_identity
    for face in faces:
        eyes = [eye for eye in (face.right_eye, face.left_eye) if eye]
        lost["eyes"] += Holds.EYES not in holds and bool(eyes)
        lost["boxes"] += Holds.BOXES not in holds and face.box != Box.from_eyes(*eyes)
        lost["fractions"] += Holds.FRACTIONS not in holds and not _is_whole(face, holds)
        lost["overhang"] += Holds.OVERHANG not in holds and _overhangs(face.box, entry)
        lost["origins"] += face.origin != Origin.IMPORTED or bool(face.labeller)
    return replace(entry, labels=replace(labels, faces=tuple(faces)))


def _is_whole(face: Face, holds: Holds) -> bool:
    x, y, width, height = face.box
    eyes = (*(face.right_eye or ()), *(face.left_eye or ())) if Holds.EYES in holds else ()
    return whole_box(face.box) == (x + 0.5, y + 0.5, width, height) and not any(v % 1 for v in eyes)


def _overhangs(box: Box, entry: Entry) -> bool:
    picture = Box(-0.5, -0.5, *(entry.size or (0, 0)))
    corners = (box.x, box.y), (box.x + box.width, box.y + box.height)
    return not all(map(picture.contains, corners))
