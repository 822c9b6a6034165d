"""Kills a process that edits labels, at random moments, and looks at what is on disk."""

import argparse
import multiprocessing
import random
import statistics
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

import cv2
import numpy as np
from timing import print_table

from facesieve.core.geometry import Box
from facesieve.core.labels.faces import Face, FrameLabels
from facesieve.datasets.labels.dataset_labels import DatasetLabels
from facesieve.datasets.labels.store import LabelStore
from facesieve.datasets.recordings.dataset import open_dataset

FRAMES = 12
KILLS_FOR_EACH_STORE = 5  # so that making a store is interrupted too


def edit_forever(folder: Path, seed: int, pipe: Connection) -> None:
    """Sends each state that is about to be written, and None once the window would show it."""
    chance, labels = random.Random(seed), DatasetLabels(open_dataset(folder))
    states = [labels.all()]
    while True:
        if len(states) > 1 and chance.random() < 0.25:
            states.pop()
            pipe.send(states[-1])
            labels.undo()
        else:
            frames = chance.sample(range(FRAMES), chance.choice([1, 1, FRAMES]))
            changes = {frame: _random_labels(chance) for frame in frames}
            states.append(states[-1] | changes)
            pipe.send(states[-1])
            labels.edit(changes, "an edit")
        pipe.send(None)


def kill_once(folder: Path, seed: int, durations: list[float]) -> Counter[str]:
    dataset = open_dataset(folder)
    dataset.load(0)  # as the window has, so that no time goes to imports
    shown = pending = DatasetLabels(dataset).all()
    ours, theirs = multiprocessing.Pipe(duplex=False)
    editor = multiprocessing.Process(target=edit_forever, args=(folder, seed, theirs))
    editor.start()
    theirs.close()
    # After a few whole edits, and then within about the time that one takes on this machine.
    chance, messages = random.Random(seed), [ours.recv()]
    for _ in range(chance.randint(0, 4)):
        start = time.monotonic()
        messages += [ours.recv(), ours.recv()]
        durations.append(time.monotonic() - start)
    time.sleep(chance.uniform(0, 1.5 * statistics.median(durations)))
    editor.kill()
    editor.join()
    with suppress(EOFError, OSError):
        while True:
            messages.append(ours.recv())
    for message in messages:
        shown, pending = (pending, pending) if message is None else (shown, message)
    interrupted = any(folder.glob("*/*-journal"))
    labels = DatasetLabels(open_dataset(folder))
    is_whole = labels.all() in (shown, pending) and not labels.problems
    for backup in labels.backups(0):
        LabelStore(backup.path).read()
    return Counter(
        kills=1, edits=messages.count(None), interrupted=int(interrupted), lost=int(not is_whole)
    )


def _random_labels(chance: random.Random) -> FrameLabels:
    boxes = [Box(*(chance.uniform(1, 30) for _ in range(4))) for _ in range(chance.randint(1, 9))]
    return FrameLabels(tuple(map(Face, boxes)), checked=chance.random() < 0.5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    totals: Counter[str] = Counter()
    durations = [0.005]
    with tempfile.TemporaryDirectory() as temporary:
        for seed in range(parser.parse_args().kills):
            folder = Path(temporary, str(seed // KILLS_FOR_EACH_STORE))
            if not folder.exists():
                folder.mkdir()
                for frame in range(FRAMES):
                    cv2.imwrite(str(folder / f"{frame}.png"), np.full((64, 64, 3), frame, np.uint8))
            totals.update(kill_once(folder, seed, durations))
    header = "Kills", "Edits shown", "Kills inside a transaction", "Kills that lost anything"
    row = [totals[name] for name in ("kills", "edits", "interrupted", "lost")]
    print_table("Killed while editing", header, [row])
    sys.exit(bool(totals["lost"]))


if __name__ == "__main__":
    main()
