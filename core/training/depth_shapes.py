"""Random shapes as tiles: bodies, arms, and sheets of paper. All sizes are in metres."""

import numpy as np

from facesieve.core.training.depth_tiles import X, Y

NOTHING = np.float32(np.nan)


def _dome(across: np.ndarray, down: np.ndarray | float = 0) -> np.ndarray:
    """The height of a unit sphere, NaN outside it."""
    inside = 1 - across**2 - down**2
    return np.sqrt(np.where(inside > 0, inside, NOTHING))


def body(rng: np.random.Generator, pitch: float) -> np.ndarray:
    """A neck and a torso under a head at the anchor, seen from `pitch` radians above."""
    aside, half_width, top, drop, chest, yaw, lean = rng.uniform(
        (-0.05, 0.16, 0.11, 0.1, -0.02, -0.5, -0.5), (0.05, 0.28, 0.19, 0.5, 0.14, 0.5, 0.3)
    ).tolist()
    across = X - aside
    under_shoulders = Y + 0.12 * pitch - top - drop * abs(across)
    rounded = _dome(across / half_width, np.minimum(under_shoulders / 0.09 - 1, 0))
    torso = chest + 0.1 * (1 - rounded) + yaw * across + lean * (Y - top)
    neck = 0.1 - 0.055 * _dome((X - aside / 2) / 0.058) + np.where(Y > 0.04, 0 * Y, NOTHING)
    return np.fmin(torso, neck)


def hair(rng: np.random.Generator, pitch: float) -> np.ndarray:
    """What lies around a face: a bare skull, or hair, a hat or a hood, up to shoulder length."""
    full, long = rng.random(2) < (0.45, 0.4)
    width, height, front, aside = rng.uniform(
        (0.08, 0.11, 0, -0.02), (0.125, 0.16, 0.07, 0.02)
    ).tolist()
    if not full:
        width, height, front, aside = 0.07, 0.11, 0.03, 0
    down = Y + 0.09 * pitch  # from above, the crown shows
    if full and long:
        down = np.where(Y < 0.2, np.minimum(down, 0), NOTHING)
    return front + 0.09 * (1 - _dome((X - aside) / width, down / height))


def limb(rng: np.random.Generator) -> np.ndarray:
    """An arm, or something as thick as a head, that ends near the anchor and before it."""
    angle, reach, radius, before, heading = rng.uniform(
        (-0.6, 0.07, 0.025, 0.03, -1.3), (np.pi + 0.6, 0.25, 0.06, 0.4, 1.3)
    ).tolist()
    if reach > 0.16 and rng.random() < 0.5:
        radius, before = 2 * radius, before - 0.15
    place = (X + 1j * Y - (reach + radius / 2) * complex(np.cos(angle), np.sin(angle))) / radius
    place *= complex(np.cos(angle + heading), -np.sin(angle + heading))
    return -before - radius * _dome(place.imag, np.minimum(place.real, 0))


def furniture(rng: np.random.Generator) -> np.ndarray:
    """A heap of tilted slabs and rods, one of them through the anchor."""
    heap = NOTHING + 0 * (X + Y)
    for index in range(rng.integers(1, 6)):
        x, y, behind = (rng.normal((0, 0.12, 0.05), (0.14, 0.14, 0.12)) * (index > 0)).tolist()
        width, height = np.exp(rng.uniform(-3.8, -1.3, 2)).tolist()
        turn = rng.normal(0, 0.3)
        across, down = (X - x + turn * (Y - y)) / width, (Y - y - turn * (X - x)) / height
        slab = 0.6 * min(width, height) * rng.random() * (1 - _dome(across)) + 0 * _dome(down)
        heap = np.fmin(heap, slab + behind + slope(rng, 0.5, 0.5))
    return heap


def slope(rng: np.random.Generator, across: float, down: float) -> np.ndarray:
    """A plane through the anchor, whose gradients have these standard deviations."""
    return across * rng.standard_normal() * X + down * rng.standard_normal() * Y


def sheet(rng: np.random.Generator, *, tightest: float) -> np.ndarray:
    """An endless surface through the anchor: flat or tilted, and perhaps bent like a cylinder
    with a radius of at least `tightest`."""
    tilted, bent, hollow, askew = rng.random(4) < (0.7, 0.6, 0.2, 0.35)
    surface = slope(rng, 0.45 * tilted, 0.35 * tilted)
    if bent:
        radius, apex = tightest * 6 ** rng.random() ** 1.5, rng.uniform(-0.03, 0.03)
        axis = rng.uniform(0, np.pi) if askew else rng.normal(0, 0.1)
        across = float(np.cos(axis)) * X + float(np.sin(axis)) * Y - apex
        surface += (-radius if hollow else radius) * (1 - _dome(across / radius))
    return surface


def page(rng: np.random.Generator) -> np.ndarray:
    """The mask of a rectangle that holds a life-size face, from A5 to a poster."""
    margins = 0.2 * rng.random() ** 2 * rng.uniform(0.3, 1.7, 4)
    left, right, top, bottom = (margins + np.array([0.075, 0.075, 0.08, 0.12])).tolist()
    turn = rng.normal(0, 0.12)
    across, down = X + turn * Y, Y - turn * X
    return (across > -left) & (across < right) & (down > -top) & (down < bottom)
