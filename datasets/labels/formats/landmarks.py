"""Finding the two eyes among a face's landmarks."""

import re
from collections.abc import Sequence
from statistics import fmean
from typing import Literal

from facesieve.core.geometry import Point

Eyes = tuple[Point | None, Point | None]  # the subject's right and left

# The points around the right and the left eye, by the number of points in the scheme.
_SCHEMES = {
    2: ((0,), (1,)),
    5: ((0,), (1,)),  # eyes, nose and mouth corners
    17: ((2,), (1,)),  # COCO's person
    68: (range(36, 42), range(42, 48)),  # iBUG
    98: ((96,), (97,)),  # WFLW
}


def eyes_by_position(points: Sequence[Point | None]) -> Eyes:
    """From unnamed landmarks. Raises ValueError for a scheme that we do not know."""
    if len(points) not in _SCHEMES:
        known = ", ".join(map(str, _SCHEMES))
        raise ValueError(f"the eyes are known among {known} unnamed points, not {len(points)}")
    right, left = (middle([points[i] for i in places]) for places in _SCHEMES[len(points)])
    if len(points) <= 5 and right and left and right[0] > left[0]:
        return left, right  # the small schemes come in both orders
    return right, left


def eyes_among(points: Sequence[Point | None], names: Sequence[str]) -> Eyes:
    """By their names if any is an eye's, and else by their position."""
    sides = [eye_side(name) for name in names]
    if "right" not in sides and "left" not in sides:
        return eyes_by_position(points) if points else (None, None)
    named = list(zip(points, sides, strict=True))
    right, left = (
        middle([point for point, side in named if side == wanted]) for wanted in ("right", "left")
    )
    return right, left


def eye_side(name: str) -> Literal["right", "left", "either"] | None:
    """What a free name such as `leftEye`, `eye_r` or `pupil` says. None if it is no eye's."""
    found = re.search(r"eyes?|pupil|iris", name, re.IGNORECASE)
    if not found or re.search(r"brow|lid|lash|glass", name, re.IGNORECASE):
        return None
    words = set(re.findall(r"[a-z]+", f"{name[: found.start()]} {name[found.end() :]}".casefold()))
    if words & {"r", "right"}:
        return "right"
    return "left" if words & {"l", "left"} else "either"


def names_a_face(name: str) -> bool:
    return bool(re.search(r"(?<![a-z])(face|head)s?(?![a-z])", name, re.IGNORECASE))


def middle(points: Sequence[Point | None]) -> Point | None:
    """None unless every point is there."""
    present = [point for point in points if point is not None]
    if not points or len(present) < len(points):
        return None
    return fmean(x for x, _ in present), fmean(y for _, y in present)
