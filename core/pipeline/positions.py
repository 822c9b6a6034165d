"""Where a head and its eyes are, in metres, taken from the head's own surface."""

from collections.abc import Sequence

import numpy as np

from facesieve.core.frame import Frame
from facesieve.core.imaging.head_depth import GRID, HEAD_RELIEF, head_depths, sample_ellipse
from facesieve.core.kernel import kernel
from facesieve.core.labels.faces import Face

# In the colour camera's frame: x to the right, y down, z ahead.
POSITIONS = tuple(f"{of}{axis}_m" for of in ("", "right_eye_", "left_eye_") for axis in "xyz")

LEAST_SHARE = 0.25  # of the samples in a disc have to lie on the head
EYE_SHARE = 0.5  # and of those on the eye itself, or they may be the nose, seen past a lens
TRIMMED = 0.2  # at each end; a median would keep the sensor's steps, which are 11 mm at 2 m
EDGE_ON = 40  # degrees of yaw, past which the far eye lies on the outline, where depth is unsound

# Metres.
EYE_RADIUS = 0.009
WIDER_RADII = (0.018, 0.03, 0.05)  # for an eye that has neither a brow nor a cheek with depth
BROW_AND_CHEEK = 0.032  # lie this far above and below an eye, clear of spectacles
# How far an eye lies behind the line from brow to cheek: usually, and at the least and the most.
USUAL_SOCKET, SOCKETS = 0.005, (-0.008, 0.035)


def positions(
    frame: Frame, boxes: np.ndarray, eyes: np.ndarray, yaw: np.ndarray | None = None
) -> np.ndarray:
    """N x 9 `POSITIONS` for N x 4 boxes and N x 4 eyes, with NaN for what cannot be known.

    A head's position is the middle of its box, at the median depth of its face. A hidden eye is
    given as NaN.
    """
    found = np.full((len(boxes), len(POSITIONS)), np.nan, np.float32)
    if len(boxes) and frame.depth is not None and (camera := frame.camera):
        depths = head_depths(frame.depth, camera.fx, boxes)[:, None]
        heads = np.concatenate([boxes, eyes, depths], axis=1, dtype=np.float64)
        lens = float(camera.fx), float(camera.fy), float(camera.cx), float(camera.cy)
        _locate(np.ascontiguousarray(frame.depth, np.float32), lens, heads, found)
        if yaw is not None:
            found[yaw < -EDGE_ON, 3:6] = found[yaw > EDGE_ON, 6:] = np.nan
    return found


def label_positions(frame: Frame, faces: Sequence[Face]) -> np.ndarray:
    """N x 9 `POSITIONS` of labels."""
    hidden = np.nan, np.nan
    rows = [(*f.box, *(f.right_eye or hidden), *(f.left_eye or hidden)) for f in faces]
    heads = np.array(rows, float).reshape(-1, 8)
    return positions(frame, heads[:, :4], heads[:, 4:])


@kernel
def _locate(
    depth: np.ndarray, lens: tuple[float, float, float, float], heads: np.ndarray, found: np.ndarray
) -> None:
    fx, fy, cx, cy = lens
    samples = np.empty(GRID * GRID)
    for row in range(len(heads)):
        width, height = heads[row, 2], heads[row, 3]
        x, y = heads[row, 0] + width / 2, heads[row, 1] + height / 2
        z = head = heads[row, 8]
        if np.isnan(head):
            continue
        across = complex(heads[row, 6] - heads[row, 4], heads[row, 7] - heads[row, 5])
        down = 1j * across / abs(across) if abs(across) > 0 else 1j
        for point in range(3):
            if point:
                x, y = heads[row, 2 + 2 * point], heads[row, 3 + 2 * point]
                z = _eye_depth(depth, complex(x, y), down, head, fx / head, samples)
            found[row, 3 * point] = (x - cx) / fx * z
            found[row, 3 * point + 1] = (y - cy) / fy * z
            found[row, 3 * point + 2] = z


@kernel
def _eye_depth(
    depth: np.ndarray,
    eye: complex,
    down: complex,
    head: float,
    pixels_a_metre: float,
    samples: np.ndarray,
) -> float:
    radius, step = EYE_RADIUS * pixels_a_metre, BROW_AND_CHEEK * pixels_a_metre * down
    z = _surface(depth, eye, radius, head, EYE_SHARE, samples)
    brow = _surface(depth, eye - step, radius, head, LEAST_SHARE, samples)
    cheek = _surface(depth, eye + step, radius, head, LEAST_SHARE, samples)
    line = (brow + cheek) / 2
    if np.isnan(line):  # the other is off the head's outline, where the surface falls away
        line = (cheek if np.isnan(brow) else brow) + USUAL_SOCKET
    if not np.isnan(line):
        # Anything else is a hole, a lens, or what is mirrored in one.
        return z if SOCKETS[0] <= z - line <= SOCKETS[1] else line + USUAL_SOCKET
    for wider in WIDER_RADII:
        if np.isnan(z):
            z = _surface(depth, eye, wider * pixels_a_metre, head, LEAST_SHARE, samples)
    return z


@kernel
def _surface(
    depth: np.ndarray, at: complex, radius: float, head: float, share: float, samples: np.ndarray
) -> float:
    """The trimmed mean depth of the head's surface in a disc, if it fills that share of it."""
    radius = max(radius, 1.5)
    near, far = head - HEAD_RELIEF, head + HEAD_RELIEF
    count, seen = sample_ellipse(depth, at.real, at.imag, radius, radius, near, far, samples)
    if count == 0 or count < share * seen:
        return np.nan
    cut, total = int(TRIMMED * count), 0.0
    for place in range(cut, count - cut):
        total += samples[place]
    return total / (count - 2 * cut)
