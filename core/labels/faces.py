"""What a person says is in a frame. Detectors' output is another type, and never becomes this
without the user."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from facesieve.core.geometry import Box, Point

AttributeValue = str | bool | float  # text, unless the attribute is declared a flag or a number


class Origin(StrEnum):
    DRAWN = "drawn"
    ACCEPTED = "accepted"  # a model's suggestion, unchanged; any adjustment makes it DRAWN
    IMPORTED = "imported"


@dataclass(frozen=True, slots=True)
class Face:
    """One head. Left and right are the subject's, and a hidden eye is None."""

    box: Box
    right_eye: Point | None = None
    left_eye: Point | None = None
    ignore: bool = False
    origin: Origin = Origin.DRAWN
    labeller: str = ""
    person: str = ""  # a name within one recording; empty if unknown
    attributes: Mapping[str, AttributeValue] = field(default_factory=dict, hash=False)
    id: str = field(default="", compare=False)  # stays through edits; given when first stored


@dataclass(frozen=True, slots=True)
class FrameLabels:
    """`checked` says that `faces` is complete. Only checked frames are scored."""

    faces: tuple[Face, ...] = ()
    checked: bool = False
    flagged: bool = False
    note: str = ""
