"""SEC: a head has a body below it, and little else at its own distance."""

import numpy as np

from facesieve.core.candidate import LEAST_VALID_SHARE, Abstain, Candidate, Reason
from facesieve.core.filters.base import Evidence, Filter, Measurement

ENLARGEMENT = 3
NEAR_METRES = 0.5
LARGEST_RATIO = 50.0  # stands for a ratio over nothing
SIDE = 48
LOWER = np.array([False, False, False, True, True, False, False, False])
FACE = 8

_STEPS = (np.arange(SIDE) + 0.5) / SIDE - 0.5
_ANGLES = np.arctan2(_STEPS, -_STEPS[:, None]) % (2 * np.pi)
# Numbered clockwise from straight up, so that 3 and 4 lie below the face.
_SECTORS = np.where(
    np.maximum(abs(_STEPS), abs(_STEPS[:, None])) < 0.5 / ENLARGEMENT,
    FACE,
    (_ANGLES / (np.pi / 4)).astype(int),
)


def _survey(candidate: Candidate) -> tuple[np.ndarray, np.ndarray]:
    """Which samples around the face are at its distance, and each sector's share of those."""
    distance, area = candidate.distance, candidate.box.scaled(ENLARGEMENT)
    height, width = candidate.frame.shape
    x = np.rint(area.centre[0] + _STEPS * area.width).astype(int)
    y = np.rint(area.centre[1] + _STEPS * area.height).astype(int)[:, None]
    in_frame = (x >= 0) & (x < width) & (y >= 0) & (y < height)
    depth = candidate.frame_depth[y.clip(0, height - 1), x.clip(0, width - 1)]
    near = in_frame & (abs(depth - distance) < NEAR_METRES) & (_SECTORS != FACE)

    def count(samples: np.ndarray) -> np.ndarray:
        return np.bincount(_SECTORS[samples], minlength=FACE + 1)[:FACE]

    # A hole below may be dark clothing, so it is left out. One above is taken as empty space.
    visible = np.where(LOWER, count(in_frame & np.isfinite(depth)), count(in_frame))
    least = LEAST_VALID_SHARE * SIDE**2 / len(LOWER)
    if visible[LOWER].mean() < least:
        cut_off = count(in_frame)[LOWER].mean() < least
        raise Abstain(Reason.OUTSIDE_THE_FRAME if cut_off else Reason.TOO_LITTLE_DEPTH)
    return near, np.where(visible > 0, count(near) / np.maximum(visible, 1), np.nan)


def measure(candidate: Candidate) -> dict[str, float]:
    """Near pixels in the two lower sectors over those in the rest (Nanni et al. 2019, eq. 8)."""
    _, shares = _survey(candidate)
    below = np.nanmean(shares[LOWER])
    elsewhere = np.nansum(shares[~LOWER]) / max(np.isfinite(shares[~LOWER]).sum(), 1)
    return {"ratio": min(below / elsewhere, LARGEST_RATIO) if elsewhere else LARGEST_RATIO}


def explain(candidate: Candidate) -> list[Evidence]:
    near, shares = _survey(candidate)
    area = candidate.box.scaled(ENLARGEMENT)

    def towards(sector: float, reach: float) -> tuple[float, float]:
        direction = np.array([np.sin(sector * np.pi / 4), -np.cos(sector * np.pi / 4)])
        x, y = area.centre + direction / abs(direction).max() * reach * np.array(area[2:]) / 2
        return float(x), float(y)

    lines = [np.array([towards(s, 1 / ENLARGEMENT), towards(s, 1)]) for s in range(FACE)]
    lines.append(np.array([towards(corner, 1 / ENLARGEMENT) for corner in (1, 3, 5, 7, 1)]))
    notes = [(towards(s + 0.5, 0.75), f"{v:.0%}") for s, v in enumerate(shares) if v >= 0]
    title = "Each sector's pixels within 0.5 m of the face"
    return [Evidence(title, area, near, lines=lines, notes=notes, backdrop="depth")]


FILTER = Filter(
    name="sec",
    title="Body below",
    measurements=(
        Measurement("ratio", "Below / rest", "", (0.01, LARGEST_RATIO), low=0.8, logarithmic=True),
    ),
    measure=measure,
    explain=explain,
    colour="#0072B2",
    order=60,
    uses_segmentation=False,
)
