"""Importing labels: one undo step, which replaces the user's own only when they say so."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from facesieve.core.labels.agreement import merge
from facesieve.core.labels.faces import FrameLabels
from facesieve.datasets.labels.convert import placed_on
from facesieve.datasets.labels.formats.catalogue import FORMATS
from facesieve.datasets.labels.importing import PlacedLabels
from facesieve.datasets.labels.pictures import picture_of
from facesieve.gui.document import Document
from facesieve.gui.widgets.text import counted

Compare = Callable[[str, Mapping[int, FrameLabels]], object]


def choose_labels(
    document: Document, parent: QWidget, chosen: Callable[[Path], object], *, folder: bool
) -> None:
    dialog = QFileDialog(parent, "Choose labels", str(document.dataset.root))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    if folder:
        dialog.setFileMode(QFileDialog.FileMode.Directory)
    else:
        patterns = sorted({f"*{suffix}" for f in FORMATS.values() for suffix in f.suffixes})
        dialog.setNameFilters([f"Labels ({' '.join(patterns)})", "All files (*)"])
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.fileSelected.connect(lambda name: chosen(Path(name)))
    dialog.open()


def read_labels(document: Document, path: Path, done: Callable[[PlacedLabels], object]) -> None:
    def work() -> PlacedLabels:
        placed = placed_on(document.dataset, path)
        # Both are remembered, which leaves little of the edit for the GUI thread.
        document.labels.source.all()
        for index in placed.labels:
            picture_of(document.dataset, index)
        return placed

    document.messages.say(f"Reading {path.name}")
    document.tasks.run(work, done, key="reading labels")


def report(placed: PlacedLabels) -> list[str]:
    lines = list(placed.remarks)
    if placed.errors:
        lines += [f"Could not be read ({len(placed.errors):,}):", *placed.errors]
    if placed.unmatched:
        lines += [f"Not matched ({len(placed.unmatched):,}):", *placed.unmatched]
    return lines


def import_labels(document: Document, parent: QWidget, compare: Compare, path: Path) -> None:
    read_labels(document, path, partial(_offer, document, parent, compare, path))


def _offer(
    document: Document, parent: QWidget, compare: Compare, path: Path, placed: PlacedLabels
) -> None:
    contested = _contested(document, placed)
    if not contested:
        _apply(document, path, placed, replaced=set())
        return
    box = QMessageBox(parent, textFormat=Qt.TextFormat.PlainText)
    box.setWindowTitle("Import labels")
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setText(
        f"{path.name} has labels for {counted(len(placed.labels), 'frame')}. You already have "
        f"other labels in {len(contested):,} of them."
    )
    box.setDetailedText("\n".join(report(placed)))
    answers = {
        "Keep mine there": partial(_apply, document, path, placed, replaced=set()),
        "Replace mine": partial(_apply, document, path, placed, replaced=contested),
        "Compare": partial(compare, path.stem, placed.labels),
    }
    for text, answer in answers.items():
        button = box.addButton(text, QMessageBox.ButtonRole.AcceptRole)
        button.clicked.connect(lambda _=False, answer=answer: answer())
        if box.defaultButton() is None:
            box.setDefaultButton(button)
    box.addButton(QMessageBox.StandardButton.Cancel)
    box.open()


def _contested(document: Document, placed: PlacedLabels) -> set[int]:
    """A frame that is checked as having no face counts as labelled."""

    def differs(mine: FrameLabels, theirs: FrameLabels) -> bool:
        return bool(mine.faces or mine.checked) and _drawn(mine) != _drawn(theirs)

    return {i for i, theirs in placed.labels.items() if differs(document.labels.get(i), theirs)}


def _drawn(labels: FrameLabels) -> list[tuple[object, ...]]:
    return [
        (
            face.ignore,
            *(round(v, 2) for v in (*face.box, *(face.right_eye or ()), *(face.left_eye or ()))),
        )
        for face in labels.faces
    ]


def _apply(document: Document, path: Path, placed: PlacedLabels, *, replaced: set[int]) -> None:
    kept, changes = _contested(document, placed) - replaced, {}
    for index, theirs in placed.labels.items():
        mine = document.labels.get(index)
        base = replace(mine, faces=(), checked=False) if index in replaced else mine
        if index not in kept and (new := merge(base, theirs, in_conflict=False)) != mine:
            changes[index] = new
    document.labels.edit(changes, f"importing {path.name}")
    if document.labels.source.replacement is not None:
        return  # which has been said
    parts = [f"Imported labels into {counted(len(changes), 'frame')} from {path.name}."]
    for names, text in (
        (replaced, "Yours were replaced in {}."),
        (kept, "Yours were kept in {}."),
        (placed.unmatched, "The labels of {} matched nothing."),
    ):
        parts += [text.format(counted(len(names), "frame"))] if names else []
    if placed.errors:
        parts.append("Some could not be read.")
    tell = document.messages.error if placed.errors else document.messages.notice
    tell("\n".join([" ".join(parts), *report(placed)]), key="label transfer")
