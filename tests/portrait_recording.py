"""A generated RGB-D recording that is simple enough to reason about. It is quick to write."""

import json
from functools import cache

import cv2
import numpy as np
import skimage.data

SIZE, FOCAL, WALL_MM = (640, 480), 525, 3500
EYES = np.array([(203.5, 101.0), (246.5, 104.0)])  # in scikit-image's astronaut
BOX = np.array([(178.0, 62.0), (272.0, 176.0)])


def write_portraits(folder, frames, *, labels, masked):
    """One face drifts to the right. A `masked` one stands still, with its eyes at (454, 78) and
    (471, 79): SFD finds the first and misses that one.
    """
    rows = ["file,x,y,width,height,right_eye_x,right_eye_y,left_eye_x,left_eye_y,ignore"]
    for stream in ("color", "depth"):
        (folder / stream).mkdir(parents=True)
    for number in range(frames):
        noise = np.random.default_rng(number).normal(0, 1.5, (*SIZE[::-1], 1))
        colour = (noise + np.array([150, 160, 170])).astype(np.uint8)
        depth = np.full(SIZE[::-1], WALL_MM, np.uint16)
        people = [((256 + 4 * number, 198), 0.5, False), ((454, 78), 0.4, True)]
        for right_eye, zoom, has_mask in people[: 1 + masked]:
            move = np.column_stack([zoom * np.eye(2), right_eye - zoom * EYES[0]])
            inside = cv2.warpAffine(_outline(), move, SIZE) > 127
            colour[inside] = cv2.warpAffine(_portrait(has_mask), move, SIZE)[inside]
            depth[inside] = 1000 * FOCAL * 0.063 / (43 * zoom)
            corner, far, *eyes = np.vstack([BOX, EYES]) * zoom + move[:, 2]
            cells = (f"{value:.1f}" for value in np.hstack([corner, far - corner, *eyes]))
            rows.append(",".join([f"color/{number:03}.jpg", *cells, "0"]))
        cv2.imwrite(str(folder / "color" / f"{number:03}.jpg"), colour[..., ::-1])
        cv2.imwrite(str(folder / "depth" / f"{number:03}.png"), depth)
    matrix = [FOCAL, 0, 0, 0, FOCAL, 0, 319.5, 239.5, 1]
    camera = {"width": SIZE[0], "height": SIZE[1], "intrinsic_matrix": matrix}
    (folder / "intrinsic.json").write_text(json.dumps(camera))
    if labels:
        (folder / "labels.csv").write_text("\n".join([*rows, ""]))
    return folder


@cache
def _portrait(has_mask):
    picture = cv2.GaussianBlur(skimage.data.astronaut(), None, 0.7)
    if has_mask:
        picture[112:180, 170:280] = 20, 20, 30
    return picture


@cache
def _outline():
    head = cv2.ellipse(np.zeros((512, 512), np.uint8), (224, 102), (66, 86), 0, 0, 360, 255, -1)
    return cv2.ellipse(head, (215, 300), (130, 125), 0, 0, 360, 255, -1)
