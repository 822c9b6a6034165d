"""What a tuning did, in the words of both the command and the window."""

from facesieve.core.evaluation.breakdowns import Cell, Table, percent
from facesieve.core.evaluation.scoring import Totals
from facesieve.core.tuning.tune import Tuning


def tuning_table(tuning: Tuning) -> Table:
    def figures(totals: Totals) -> list[str]:
        each = totals.false_positives / totals.checked
        return [
            percent(totals.dr),
            f"{totals.hits:,}",
            f"{totals.false_positives:,}",
            f"{each:.2f}",
        ]

    columns = [
        ["DR", "Faces found", "False positives", "FP a frame"],
        figures(tuning.before),
        figures(tuning.after),
    ]
    header = ["", "Before", "Tuned"]
    note = f"{tuning.before.faces:,} faces in {tuning.before.checked:,} checked frames."
    if held := tuning.held_out:
        header.append("Held out (95% interval)")
        columns.append(
            [
                held.dr.text(".1%"),
                f"{held.hits:,}",
                f"{held.false_positives:,}",
                held.false_positives_per_frame.text(".2f"),
            ]
        )
        folds = "whole recordings" if held.by_recording else "neighbouring frames"
        note += (
            f" Held out is what to expect of new frames: each of {held.folds} folds of {folds}"
            f" was judged by limits tuned on the others. That lost {held.faces_lost.text('.1%')}"
            " of the faces."
        )
    rows = [[Cell(text) for text in row] for row in zip(*columns, strict=True)]
    return Table("Tuning", header, rows, note)


def verdict_line(tuning: Tuning) -> str:
    if not tuning.changed:
        return "No change of limits removes false positives within that loss."
    removed = tuning.before.false_positives - tuning.after.false_positives
    return f"Tuning removes {removed:,} of {tuning.before.false_positives:,} false positives."
