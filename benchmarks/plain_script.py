"""What a user would write in place of `facesieve run`: KIND PATH MODEL OUT FRAMES.

It reads colour and depth with the usual library, runs YuNet on one thread, and saves the boxes.
"""

import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np


def from_folder(path: Path) -> Iterator[np.ndarray]:
    for file in sorted((path / "color").iterdir()):
        cv2.imread(path / "depth" / file.name, cv2.IMREAD_UNCHANGED)
        yield cv2.imread(file)


def from_bag(path: Path) -> Iterator[np.ndarray]:
    from rosbags.highlevel import AnyReader

    with AnyReader([path]) as reader:
        for connection, _, stored in reader.messages():
            message = reader.deserialize(stored, connection.msgtype)
            if getattr(message, "encoding", "") == "rgb8":
                colour = message.data.reshape(message.height, message.width, 3)
                yield cv2.cvtColor(colour, cv2.COLOR_RGB2BGR)


def from_video(path: Path) -> Iterator[np.ndarray]:
    video = cv2.VideoCapture(path, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    while (colour := video.read()[1]) is not None:
        yield colour


def main(kind: str, path: str, model: str, out: str, frames: str) -> None:
    cv2.setNumThreads(1)
    yunet, rows = cv2.FaceDetectorYN.create(model, "", (320, 320), 0.6), []
    read = {"png": from_folder, "bag": from_bag, "video": from_video}[kind]
    for number, colour in enumerate(islice(read(Path(path)), int(frames))):
        yunet.setInputSize(colour.shape[1::-1])
        if (faces := yunet.detect(colour)[1]) is not None:
            rows += [(number, *face) for face in faces]
    np.savetxt(out, rows, delimiter=",")


if __name__ == "__main__":
    main(*sys.argv[1:])
