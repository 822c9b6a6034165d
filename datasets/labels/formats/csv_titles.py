"""The titles that other tools give the columns of a table of boxes."""

import re

from facesieve.datasets.labels.formats.base import SCORE
from facesieve.datasets.labels.formats.columns import BOX_COLUMNS

# No typed title has a space once it is a key, so these cannot be taken for an attribute's.
CORNER_COLUMNS = ("left edge", "top edge", "right edge", "bottom edge")
SIZE_COLUMNS = ("picture_width", "picture_height")
CLASS_TITLES = ("class", "label", "category", "class_name", "label_name", "class_id", "cls")

_FILES = "filename imagepath filepath path image imagename imagefile img imageid"
_SCORES = "confidence conf probability prob"
_CORNERS = (
    "xmin ymin xmax ymax",
    "x1 y1 x2 y2",
    "x0 y0 x1 y1",
    "left top right bottom",
    "xtl ytl xbr ybr",
)
_BOXES = [
    f"{corner} {size}"
    for corner in ("x y", "left top", "xmin ymin", "x1 y1")
    for size in ("width height", "w h")
]
_SIZES = ("imagewidth imageheight", "imgwidth imgheight")


def usual_titles(titles: list[str], *, with_score: bool) -> list[str]:
    """A table that has our own titles keeps all others as they are, for its attributes."""
    titles = list(titles)
    bare = [re.sub(r"^(bbox|box|bb)_|_|\(?(px|pixels?)\)?$", "", title) for title in titles]

    def rename(groups: list[str] | tuple[str, ...], usual: tuple[str, ...]) -> bool:
        for group in map(str.split, groups):
            if not set(usual) <= set(titles) and set(group) <= set(bare):
                for word, title in zip(group, usual, strict=True):
                    titles[bare.index(word)] = title
                return True
        return False

    rename(_FILES.split(), ("file",))
    if with_score:
        rename(_SCORES.split(), (SCORE,))
    if not set(BOX_COLUMNS) <= set(titles):
        if rename(_CORNERS, CORNER_COLUMNS):
            # TensorFlow's tables give the picture's width and height. Others give the box's too.
            rename((*_SIZES, "width height"), SIZE_COLUMNS)
        elif rename(_BOXES, BOX_COLUMNS):
            rename(_SIZES, SIZE_COLUMNS)
    return titles
