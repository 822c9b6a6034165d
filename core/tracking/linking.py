"""Links the heads of a sequence into tracks."""

import numpy as np

from facesieve.core.kernel import kernel

LONGEST_GAP = 8  # frames


@kernel
def link(frames: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Each head's track: that of the nearest free head in the frames before."""
    track = np.full(len(frames), -1, np.int32)
    taken = np.zeros(len(frames), np.bool_)
    count = 0
    for head in range(len(frames)):
        best, nearest = -1, 2.0
        for other in range(head - 1, -1, -1):
            if frames[head] - frames[other] > LONGEST_GAP:
                break
            moved = np.hypot(boxes[head, 0] - boxes[other, 0], boxes[head, 1] - boxes[other, 1])
            if (
                frames[other] < frames[head]
                and not taken[other]
                and moved < nearest * boxes[head, 2]
            ):
                best, nearest = other, moved / boxes[head, 2]
        if best < 0:
            track[head] = count
            count += 1
        else:
            track[head], taken[best] = track[best], True
    return track
