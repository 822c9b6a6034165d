"""Whatever people do to recordings, a label is shown on its own picture, or offered."""

import os
import random
import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from label_support import face, open_labels, set_writable

from facesieve.core.labels.faces import FrameLabels

STEPS = 16


def write_picture(path, number):
    """The picture's number is in every pixel, and survives another encoding."""
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), np.full((8, 12, 3), number, np.uint8))


def number_in(labels, index):
    return int(labels.dataset.load(index).colour[0, 0, 0])


@dataclass
class Take:
    """A face's `person` is a mark of its own: "PICTURE/SERIAL"."""

    path: Path
    live: set = field(default_factory=set)
    deleted: set = field(default_factory=set)
    is_locked: bool = False
    is_unplugged: bool = False

    @property
    def files(self):
        return sorted(self.path.glob("color/*.*"))


class World:
    def __init__(self, root, seed):
        self.root, self.chance, self.serial, self.log = root, random.Random(seed), 0, []
        self.takes = [Take(root / "data" / name) for name in "abc"]
        for place, take in enumerate(self.takes):
            numbers = [1, 2, *range(10 * place + 10, 10 * place + 15)]  # the first two are in all
            numbers.append(numbers[-1])  # and one is there twice
            self.chance.shuffle(numbers)
            for index, number in enumerate(numbers):
                write_picture(take.path / "color" / f"{index:03}.png", number)
                (take.path / "depth").mkdir(exist_ok=True)
                depth = np.full((8, 12), 1000, np.uint16)
                cv2.imwrite(str(take.path / "depth" / f"{index:03}.png"), depth)
        self.retired = set()  # marks that were deleted in any copy

    def step(self):
        take = self.chance.choice(self.takes)
        acts = [self.edit] * 4 + [self.rename, self.copy, self.lock, self.unplug]
        if not take.is_locked:
            acts += [self.renumber, self.renumber, self.drop_frame, self.reencode, self.accept]
        act = self.unplug if take.is_unplugged else self.chance.choice(acts)
        self.log.append(f"{act.__name__} {take.path.name}")
        act(take)

    def open(self, take):
        """Through the take, its parent or its child. Returns the take's frames too."""
        path = self.chance.choice([take.path, take.path.parent, take.path / "color"])
        self.log.append(f"  open {path.name}")
        labels = open_labels(path)
        files = (labels.dataset.root / name for name in labels.dataset.ids)
        return labels, [i for i, file in enumerate(files) if file.is_relative_to(take.path)]

    def new_name(self):
        self.serial += 1
        return f"n{self.serial}"

    def edit(self, take):
        labels, frames = self.open(take)
        with labels:
            for index in self.chance.sample(frames, min(3, len(frames))):
                own = labels.get(index)
                if own.faces and self.chance.random() < 0.4:
                    gone, *faces = own.faces
                    take.deleted.add(gone.person)
                    self.retired.add(gone.person)
                else:
                    mark = f"{number_in(labels, index)}/{self.new_name()}"
                    faces = [*own.faces, face(100 * self.serial, person=mark)]
                    take.live.add(mark)
                labels.edit({index: replace(own, faces=tuple(faces), checked=True)}, "Edit")

    def accept(self, take):
        with open_labels(take.path) as labels:
            fitting = [
                offer
                for offer in labels.offers()
                if offer.frame is not None
                and pictures_of(offer.labels) <= {number_in(labels, offer.frame)}
                and not take.deleted & marks_in([offer.labels])
            ]
            labels.accept(fitting)
            assert not {offer.key for offer in fitting} & {offer.key for offer in labels.offers()}

    def rename(self, take):
        take.path = take.path.rename(take.path.with_name(self.new_name()))

    def copy(self, take):
        copier = self.chance.choice([shutil.copy2, shutil.copyfile])
        path = shutil.copytree(
            take.path, take.path.with_name(self.new_name()), copy_function=copier
        )
        set_writable(path, True)
        self.takes.append(Take(path, set(take.live), set(take.deleted)))

    def lock(self, take):
        take.is_locked = not take.is_locked
        set_writable(take.path, not take.is_locked)

    def unplug(self, take):
        take.is_unplugged = not take.is_unplugged
        (self.root / "away").mkdir(exist_ok=True)
        set_writable(take.path, True)
        place = "away" if take.is_unplugged else "data"
        take.path = take.path.rename(self.root / place / take.path.name)
        set_writable(take.path, not take.is_locked)

    def renumber(self, take):
        start, order = self.chance.choice([0, 1, 50]), take.files
        if self.chance.random() < 0.3:
            self.chance.shuffle(order)
        pairs = [(file, take.path / "depth" / f"{file.stem}.png") for file in order]
        aside = [[file.rename(f"{file}.moving") for file in pair] for pair in pairs]
        for index, (pair, moving) in enumerate(zip(pairs, aside, strict=True), start):
            for file, source in zip(pair, moving, strict=True):
                source.rename(file.with_stem(f"{index:03}"))

    def drop_frame(self, take):
        if len(take.files) > 6:
            (file := self.chance.choice(take.files)).unlink()
            (take.path / "depth" / f"{file.stem}.png").unlink()

    def reencode(self, take):
        file = self.chance.choice(take.files)
        number = cv2.imread(str(file))[0, 0, 0]
        file.unlink()
        write_picture(file.with_suffix(".bmp" if file.suffix == ".png" else ".png"), number)

    def check(self):
        for take in (take for take in self.takes if not take.is_unplugged):
            labels, frames = self.open(take)
            everything = labels.all()
            for index, own in everything.items():
                assert pictures_of(own) <= {number_in(labels, index)}, self.log
            shown = [everything.get(index, FrameLabels()) for index in frames]
            marks = [face.person for own in shown for face in own.faces]
            assert len(marks) == len(set(marks)), self.log  # identical pictures share no label
            assert not take.deleted.intersection(marks), self.log
            offered = marks_in(offer.labels for offer in labels.offers())
            assert take.live - self.retired <= offered.union(marks), self.log
            assert not labels.errors and not labels.strays


def marks_in(frames):
    return {face.person for labels in frames for face in labels.faces}


def pictures_of(labels):
    return {int(mark.partition("/")[0]) for mark in marks_in([labels])}


@pytest.mark.parametrize("seed", range(int(os.environ.get("FACESIEVE_SEEDS", 6))))
def test_no_label_is_on_another_picture_and_none_is_lost(tmp_path, seed):
    world = World(tmp_path, seed)
    for step in range(STEPS):
        world.step()
        if step % 4 == 3:
            world.check()
