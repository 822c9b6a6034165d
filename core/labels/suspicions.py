"""Signs that a label is wrong. Each has a weight from 0 to 1, and says what it saw."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from facesieve.core.labels.agreement import eye_error, pair_faces, same_head
from facesieve.core.labels.faces import Face

# Each pair is where a suspicion begins, and where it has its full weight.
TOO_NARROW_MM = 45, 30  # a child's eyes are about 50 mm apart, and a turned head's look nearer
TOO_WIDE_MM = 80, 100
REFINER_ED = 0.10, 0.35
JUMP_ED = 0.15, 0.45
STILL_ED = 0.5  # a head that moves more between the frames before and after tells nothing


class Suspicion(NamedTuple):
    weight: float
    text: str


class Look(NamedTuple):
    """What the picture says about a face with two eyes."""

    eye_distance_mm: float | None
    refined: Face | None


def combined(suspicions: Iterable[Suspicion]) -> float:
    """As if the weights were independent probabilities."""
    return 1 - math.prod(1 - suspicion.weight for suspicion in suspicions)


def picture_suspicions(face: Face, look: Look) -> Iterator[Suspicion]:
    if (apart := look.eye_distance_mm) is not None:
        weight = max(_ramp(apart, TOO_NARROW_MM), _ramp(apart, TOO_WIDE_MM))
        yield Suspicion(0.9 * weight, f"the eyes are {apart:.0f} mm apart")
    if look.refined and (ed := eye_error(look.refined, face)) is not None:
        yield Suspicion(0.85 * _ramp(ed, REFINER_ED), f"the refiner's eyes are ED {ed:.2f} away")


def drawing_suspicions(face: Face, others: Sequence[Face]) -> Iterator[Suspicion]:
    """`others` are the rest of its frame's faces."""
    if any(eye and not face.box.contains(eye) for eye in (face.right_eye, face.left_eye)):
        yield Suspicion(0.8, "an eye is outside the box")
    if face.right_eye and face.left_eye and face.right_eye[0] > face.left_eye[0]:
        yield Suspicion(0.5, "left and right are swapped, or the head is upside down")
    inner = face.box.scaled(0.4)
    if any(same_head(face.box, o.box) and inner.contains(o.box.centre) for o in others):
        yield Suspicion(0.8, "another label is on the same head")


def sequence_suspicions(
    before: Sequence[Face], faces: Sequence[Face], after: Sequence[Face]
) -> Iterator[tuple[Face, Suspicion]]:
    """From the checked frames on either side. A face that `faces` lacks is the earlier frame's."""
    steady = [
        (one, other)
        for one, other in pair_faces(before, after)
        if one and other and not one.ignore and not other.ignore
    ]
    for one, other in steady:
        here = [face for face in faces if same_head(face.box, one.box)]
        if not here:
            yield one, Suspicion(0.6, "the adjacent frames have a face here")
            continue
        face = min(here, key=lambda face: math.dist(face.box.centre, one.box.centre))
        moved, from_one, from_other = (
            eye_error(one, other),
            *(eye_error(f, face) for f in (one, other)),
        )
        if (
            moved is not None
            and from_one is not None
            and from_other is not None
            and moved < STILL_ED
        ):
            jump = min(from_one, from_other) - moved
            yield (
                face,
                Suspicion(0.5 * _ramp(jump, JUMP_ED), f"the eyes jump by ED {jump:.2f} and back"),
            )
    for face in faces if steady else ():
        if not face.ignore and not any(same_head(face.box, f.box) for f in (*before, *after)):
            yield face, Suspicion(0.25, "the adjacent frames have no head here")


def _ramp(value: float, span: tuple[float, float]) -> float:
    return min(max((value - span[0]) / (span[1] - span[0]), 0), 1)
