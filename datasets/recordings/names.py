"""Listing, ordering and pairing file names.

A folder may hold 100,000 files, so names are joined into one string and handled in one call.
"""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal

from facesieve.core.paths import MOST_LEVELS
from facesieve.datasets.files.reading import reading

Role = Literal["colour", "depth", "infrared"]

_WORDS: dict[Role, tuple[str, ...]] = {
    "depth": ("depths", "depthmaps", "depthmap", "depth", "disparity", "dep", "d"),
    "infrared": ("infrared", "infra", "ir"),
    "colour": ("colours", "colour", "colors", "color", "rgb", "bgr", "gray", "grey", "c"),
}
# These say "colour" only where no word says anything else, as in depth_image_1.png.
PICTURE_WORDS = ("images", "image", "imgs", "img")
VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".3gp", ".ts", ".mts", ".m2ts")
OTHER_VIDEO_SUFFIXES = (
    ".mpg",
    ".mpeg",
    ".wmv",
    ".flv",
    ".h264",
    ".h265",
    ".hevc",
    ".mjpeg",
    ".mxf",
)
# Of pictures, videos and depth recordings for which there is no reader.
UNREAD_SUFFIXES = (
    *(".jxl", ".dng", ".cr2", ".cr3", ".nef", ".arw"),
    *OTHER_VIDEO_SUFFIXES,
    *(".svo", ".svo2", ".oni", ".xef", ".sens", ".rrf", ".vrs", ".ply"),
)
_PREVIEW_WORDS = ("colormap", "colorized", "colored", "jet", "vis", "viz", "preview")
_FILLERS = (
    *("raw", "aligned", "to", "registered", "map", "maps", "frame", "frames", "data"),
    *("rect", "transformed"),  # ROS's word for undistorted, and Azure Kinect's for aligned
    "left",  # a stereo camera's depth is of its left view
    *_PREVIEW_WORDS,
)
_ANY_WORD = "|".join(
    word for words in (*_WORDS.values(), PICTURE_WORDS, _FILLERS) for word in words
)
_ROLE_WORD = re.compile(rf"(?<![a-z])(?:{_ANY_WORD})(?![a-z])")
_ALIGNED = re.compile(
    r"(?<![a-z])(?<!un.)(?<!no.)(?<!not.)(?<!non.)(aligned|registered|transformed|depth.to.(colou?r|rgb))"
    r"(?![a-z]|.to.(depth|ir|infra))"
)
_JOINED = re.compile("(depth|colou?r|rgb)(?=im|frame|crop)")
_MAP = re.compile("conf|mask|normal|seg|label|instance|thermal", re.IGNORECASE)
_STRAY = frozenset(("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"))
_TIME_FRACTION = re.compile(r"(?<=1[0-9]{9}\.)[0-9]+")
_SORTED_AT_ONCE = 10_000
_ZEROED = str.maketrans("123456789", "000000000")
_SEPARATORS = str.maketrans("", "", "_-. ")


def is_stray(name: str) -> bool:
    """Hidden, the system's own, or a label store."""
    return name[0] == "." or name in _STRAY or name.endswith("facesieve-labels")


class Folder:
    """One look into a folder, without hidden files or label stores."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.files: list[str] = []
        self.folders: list[str] = []
        self._endings: dict[tuple[str, ...], list[str]] = {}
        with reading(path), os.scandir(path) as entries:
            for entry in entries:
                if (name := entry.name)[0] == ".":
                    continue
                try:
                    is_folder = entry.is_dir()
                except OSError:  # a link that leads in a circle, or to where we may not look
                    is_folder = False
                if not is_folder:
                    self.files.append(name)
                elif not is_stray(name):
                    self.folders.append(name)
        self.folders = natural_order(self.folders)

    @cached_property
    def _lower(self) -> str:
        return "\0" + "\0".join(self.files).lower() + "\0"

    @cached_property
    def _suffixes(self) -> set[str]:
        return set(re.findall(r"\.[^.\0]*+(?=\0)", self._lower))

    def mentions(self, text: str) -> bool:
        """Whether a file's name has this in it, in any case. A NUL stands for either end."""
        return text in self._lower

    def ending(self, *suffixes: str) -> list[str]:
        """The files that end so, in any case, in natural order."""
        present = tuple(
            suffix
            for suffix in suffixes
            if suffix[suffix.rfind(".") :] in self._suffixes and self.mentions(f"{suffix}\0")
        )
        if present and present not in self._endings:
            names = self.files
            if self._lower.count(f"{present[0]}\0") < len(names):
                names = [name for name in names if name.lower().endswith(present)]
            self._endings[present] = natural_order(names)
        return list(self._endings.get(present, ()))

    def file(self, *names: str) -> Path | None:
        """The first of these that is here, in any case."""
        for name in names:
            if (start := self._lower.find(f"\0{name}\0")) >= 0:
                return self.path / self.files[self._lower.count("\0", 0, start)]
        return None

    def folder(self, *names: str) -> str | None:
        return next((own for name in names for own in self.folders if own.lower() == name), None)

    def below(
        self, folder: str | None, suffixes: Sequence[str], levels: int = MOST_LEVELS
    ) -> list[str]:
        """The files that end so in a subfolder and its own subfolders, relative to this one."""
        if folder is None:
            return []
        inner = Folder(self.path / folder)
        names = inner.ending(*suffixes)
        for deeper in inner.folders:
            if not (inner.path / deeper).is_symlink() and levels > 1:
                names += inner.below(deeper, suffixes, levels - 1)
        prefix = f"{folder}/"
        return [prefix + name for name in names]


def shapes(names: Sequence[str]) -> list[str]:
    """Each name with its digits made 0. The files of one stream have only a few shapes."""
    return "\0".join(names).translate(_ZEROED).split("\0") if names else []


def _padded(text: str) -> str:
    parts = re.split(r"([0-9]+)", text.lower())
    parts[1::2] = [number.zfill(20) for number in parts[1::2]]
    return "".join(parts)


def natural_order(names: list[str]) -> list[str]:
    """2.png before 10.png."""
    distinct = set(shapes(names))
    if len(distinct) <= 1:
        return _sorted(names)
    if len(distinct) < 20 and len(forms := {re.sub("0+", "0", one) for one in distinct}) == 1:
        form, longest = forms.pop(), max(map(len, distinct))
        if form.count("0") == 1:  # the usual case: one number without leading zeros
            start = form.index("0")
            return _by_keys(names, [name[start:].zfill(longest) + name for name in names])
    # In a Unix time, .25 comes before .5.
    text = _TIME_FRACTION.sub(lambda digits: digits[0].ljust(9, "0"), "\0".join(names))
    keys = _padded(text).split("\0")
    return _by_keys(names, [f"{key}\0{name}" for key, name in zip(keys, names, strict=True)])


def _by_keys(names: list[str], keys: list[str]) -> list[str]:
    """`keys` must all differ."""
    named = dict(zip(keys, names, strict=True))
    return [named[key] for key in _sorted(keys)]


def _sorted(texts: list[str]) -> list[str]:
    """In slices that are then merged, as one long sort would hold the GIL and stall the window."""
    runs: list[str] = []
    for start in range(0, len(texts), _SORTED_AT_ONCE):
        runs += sorted(texts[start : start + _SORTED_AT_ONCE])
    return sorted(runs)


def _words_apart(text: str) -> str:
    return _JOINED.sub(r"\1_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", text).lower())


def role_of(name: str, *, initials: bool = False) -> Role | None:
    """What the words in a name say that it holds. `initials` lets "c" and "d" count, but least."""
    words = set(re.findall("[a-z]+", _words_apart(name)))
    for among in ({word for word in words if len(word) > 1}, words if initials else set()):
        for role, own in _WORDS.items():
            if among.intersection(own):
                return role
    return "colour" if words.intersection(PICTURE_WORDS) else None


def is_role(name: str) -> bool:
    """Whether a name says nothing but what it holds, as "depth" and "rgb_images" do."""
    return not _ROLE_WORD.sub("", _words_apart(name)).translate(_SEPARATORS)


def is_aligned(name: str) -> bool:
    """Whether depth is named as lying on the colour's pixels, as aligned_depth/1.png is."""
    return bool(_ALIGNED.search(_words_apart(name)))


def names_a_map(name: str) -> bool:
    """Whether it is named as a mask or the like, which is neither colour nor depth."""
    return bool(_MAP.search(name))


def names_a_preview(name: str) -> bool:
    return any(word.startswith(_PREVIEW_WORDS) for word in re.findall("[a-z]+", _words_apart(name)))


def stems(names: Sequence[str], *, skip: int = 0) -> list[str]:
    return [name[skip : name.rfind(".")] for name in names]


def loose_keys(keys: Sequence[str]) -> list[str]:
    """Without case, leading zeros, separators, and words such as "rgb" and "depth"."""
    text = unicodedata.normalize("NFC", "\0".join(keys))
    return _padded(_ROLE_WORD.sub("", _words_apart(text))).translate(_SEPARATORS).split("\0")


def pair_by_name(colour: Sequence[str], depth: Sequence[str]) -> Sequence[int]:
    """For each colour key, the index of the depth key that names the same frame, or -1.

    Equal keys pair first. The rest pair if they differ only in case, in leading zeros or in words
    such as "rgb" and "depth", and if that leaves no doubt.
    """
    if colour == depth:
        return range(len(colour))
    exact = {key: index for index, key in reversed(list(enumerate(depth)))}
    partners = [exact.get(key, -1) for key in colour]
    lonely = [index for index, partner in enumerate(partners) if partner < 0]
    free = sorted(set(range(len(depth))).difference(partners))
    if lonely and free:
        keys = loose_keys([depth[index] for index in free])
        counts = Counter(keys)
        loose = {key: index for key, index in zip(keys, free, strict=True) if counts[key] == 1}
        for index, key in zip(lonely, loose_keys([colour[i] for i in lonely]), strict=True):
            partners[index] = loose.get(key, -1)
    return partners
