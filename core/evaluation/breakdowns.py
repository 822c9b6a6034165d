"""The whole picture as tables, for the window and the report. Each count knows its examples."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from facesieve.core.detectors.base import EYES
from facesieve.core.evaluation import examples
from facesieve.core.evaluation.examples import NONE, OVERALL, Examples, Query
from facesieve.core.evaluation.judge import Judgement
from facesieve.core.evaluation.metrics import detector_alone, funnel
from facesieve.core.evaluation.scoring import REPORTED_EDS, Totals
from facesieve.core.evaluation.settings_text import differences
from facesieve.core.pipeline.measurements import FACTS

DISTANCES = (1.0, 1.5, 2.0, 3.0, 4.0)  # metres between the bands
EYES_APART_METRES = 0.063


class Cell(NamedTuple):
    text: str
    query: Query | None = None
    bar: float = 0.0  # from 0 to 1


@dataclass(frozen=True)
class Table:
    """Each row begins with its name."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""


def totals_table(judgement: Judgement) -> Table:
    totals = judgement.totals
    rows = {
        "Frames scored": Cell(f"{totals.checked:,} of {len(judgement.analysed):,}"),
        "Candidates kept": _count(judgement, OVERALL["kept"]),
        "Candidates rejected": _count(judgement, OVERALL["rejected"]),
        "Faces found": _count(judgement, OVERALL["found"]),
        "Faces missed": _count(judgement, OVERALL["missed"]),
        "False positives": _count(judgement, OVERALL["false"]),
        "Extras on faces": _count(judgement, OVERALL["extras"]),
        **{f"DR at ED < {e:g}": Cell(percent(judgement.matching.dr_at(e))) for e in REPORTED_EDS},
    }
    if totals.eyeless_faces:
        rows["Of them, without two eyes"] = Cell(f"{totals.eyeless_hits} of {totals.eyeless_faces}")
    if totals.accepted_faces:
        rows["Faces accepted from a model"] = Cell(percent(totals.accepted_faces / totals.faces))
        rows["DR without those"] = Cell(percent(totals.dr_without_accepted))
    return Table("Totals", ("", ""), [(Cell(name), cell) for name, cell in rows.items()])


def funnel_table(judgement: Judgement) -> Table:
    names, steps = judgement.preset.enabled_filters, funnel(judgement)
    most = max(steps["none"].false_positives, 1)
    rows = []
    for count, (name, totals) in enumerate(steps.items()):
        title = name.upper() if count else "No filter"

        def stage(j: Judgement, count: int = count) -> Judgement:
            return examples.with_filters(j, names[:count])

        def stages(j: Judgement, count: int = count) -> tuple[Judgement, Judgement]:
            return stage(j, max(count - 1, 0)), stage(j, count)

        faces, false = examples.removals(f"{title} in the funnel", stages)
        kept, found, left = (_in(OVERALL[k], f"after {title}", stage) for k in _STAGE_QUERIES)
        rows.append(
            (
                Cell(title),
                _count(judgement, kept),
                Cell(percent(totals.dr), found),
                _count(judgement, faces),
                _count(judgement, false),
                Cell(f"{totals.false_positives:,}", left, totals.false_positives / most),
            )
        )
    header = "After", "Kept", "DR", "Faces lost", "FP removed", "False positives left"
    return Table("Funnel", header, rows, "Each filter is added to those above it.")


def filters_table(judgement: Judgement) -> Table:
    columns = {
        "Rejects": "rejected",
        "FP removed": "false",
        "Faces lost": "faces",
        "FP, only it": "own false",
        "Faces, only it": "own faces",
        "Abstains": "abstained",
    }
    rows = []
    for name in judgement.preset.enabled_filters:
        queries = examples.filter_queries(name)
        rows.append(
            [Cell(name.upper()), *(_count(judgement, queries[k]) for k in columns.values())]
        )
    note = "Each filter by itself, and then what no other filter removes."
    return Table("Filters", ("Filter", *columns), rows, note)


def detectors_table(judgement: Judgement) -> Table:
    rows = []
    for name in judgement.preset.enabled_detectors:

        def alone(j: Judgement, name: str = name) -> Judgement:
            return detector_alone(j, name)

        _, found, false = (
            _in(OVERALL[k], f"with {name.upper()} alone", alone) for k in _STAGE_QUERIES
        )
        totals, adds = alone(judgement).totals, examples.detector_queries(name)
        rows.append(
            (
                Cell(name.upper()),
                Cell(percent(totals.dr), found, totals.dr or 0),
                Cell(f"{totals.false_positives:,}", false),
                *(_count(judgement, adds[kind]) for kind in ("faces", "false")),
            )
        )
    header = "Detector", "DR alone", "FP alone", "Faces it adds", "FP it adds"
    return Table("Detectors", header, rows, "After the filters. It adds what the others lack.")


def recordings_table(judgement: Judgement, recordings: np.ndarray, names: Sequence[str]) -> Table:
    """`recordings` is each frame's place in `names`."""

    def group_of(found: Examples) -> np.ndarray:
        return recordings[found.frames]

    return _grouped(judgement, "Recordings", names, group_of)


def distance_table(judgement: Judgement) -> Table:
    between = (f"{near:g} to {far:g} m" for near, far in pairwise(DISTANCES))
    names = f"Under {DISTANCES[0]:g} m", *between, f"Over {DISTANCES[-1]:g} m", "Unknown"

    def group_of(found: Examples) -> np.ndarray:
        metres = _distances(found)
        return np.where(np.isnan(metres), len(names) - 1, np.searchsorted(DISTANCES, metres))

    note = "From SIZE's measurement. A face without one is placed by the distance between its eyes."
    table = _grouped(judgement, "Distance", names, group_of)
    rows = [row for row in table.rows if any(cell.text not in "0–" for cell in row[1:])]
    return replace(table, rows=rows, note=note)


def time_table(judgement: Judgement) -> Table:
    times = judgement.measurements.stage_times
    each = {stage: 1000 * seconds / frames for stage, (seconds, frames) in times.items()}
    slowest = max([1e-9, *each.values()])
    rows = [
        (Cell(stage.upper()), Cell(f"{times[stage][1]:,}"), Cell(f"{ms:.1f}", bar=ms / slowest))
        for stage, ms in sorted(each.items(), key=lambda item: -item[1])
    ]
    note = "CPU time on one core. What came from the cache is not counted."
    return Table("Time", ("Stage", "Frames", "ms a frame"), rows, note)


def comparison_table(judgement: Judgement, pinned: Callable[[Judgement], Judgement]) -> Table:
    """`pinned` gives what the pinned preset makes of a judgement's dataset and labels."""
    old = pinned(judgement)
    both = old.pairing.scored & judgement.pairing.scored
    before, after = old.matching.totals_in(both), judgement.matching.totals_in(both)
    lost, removed = examples.removals("Against the pinned preset", lambda j: (pinned(j), j))
    gained, added = examples.removals("", lambda j: (j, pinned(j)))
    gained = replace(gained, title="Against the pinned preset: faces gained")
    added = replace(added, title="Against the pinned preset: false positives added")

    def row(name: str, figure: Callable[[Totals], str], *queries: Query) -> list[Cell]:
        cells = Cell(name), Cell(figure(before)), Cell(figure(after))
        return [*cells, *(_count(judgement, query) for query in queries)]

    rows = [
        row("DR", lambda totals: percent(totals.dr)),
        row("Faces found", lambda totals: f"{totals.hits:,}", gained, lost),
        row("False positives", lambda totals: f"{totals.false_positives:,}", added, removed),
        *([Cell(text) for text in change] for change in differences(old.preset, judgement.preset)),
    ]
    note = f"On the {before.checked:,} checked frames that both presets have analysed."
    return Table("Comparison", ("", "Pinned", "Now", "New", "Gone"), rows, note)


def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.1%}"


_STAGE_QUERIES = "kept", "found", "false"


def _count(judgement: Judgement, query: Query) -> Cell:
    return Cell(f"{len(query.find(judgement)):,}", query)


def _in(query: Query, where: str, variant: Callable[[Judgement], Judgement]) -> Query:
    return Query(f"{query.title} {where}", lambda j: query.find(variant(j)))


def _grouped(
    judgement: Judgement,
    title: str,
    names: Sequence[str],
    group_of: Callable[[Examples], np.ndarray],
) -> Table:
    queries = [OVERALL[kind] for kind in ("kept", "found", "missed", "false")]
    counts = [np.bincount(group_of(q.find(judgement)), minlength=len(names)) for q in queries]

    def cell(column: int, group: int) -> Cell:
        def find(j: Judgement) -> Examples:
            found = queries[column].find(j)
            return found.where(group_of(found) == group)

        query = Query(f"{queries[column].title}: {names[group]}", find)
        return Cell(f"{counts[column][group]:,}", query)

    rows = []
    for group, name in enumerate(names):
        faces = counts[1][group] + counts[2][group]
        dr = float(counts[1][group] / faces) if faces else None
        rows.append(
            [Cell(name), *(cell(c, group) for c in range(4)), Cell(percent(dr), bar=dr or 0)]
        )
    return Table(title, ("", "Kept", "Faces found", "Missed", "False positives", "DR"), rows)


def _distances(found: Examples) -> np.ndarray:
    """In metres, or NaN."""
    measurements, labels = found.judgement.measurements, found.judgement.labels
    widths = np.full(len(found), np.nan)  # of a pixel, in metres
    seen = found.rows != NONE
    widths[seen] = (measurements["size_width"] / measurements["width"])[found.rows[seen]]
    by_eyes = np.isnan(widths) & (found.labels != NONE)
    right_x, right_y, left_x, left_y = labels.geometry[found.labels[by_eyes], EYES].T
    widths[by_eyes] = EYES_APART_METRES / np.hypot(right_x - left_x, right_y - left_y)
    return widths * measurements.facts[found.frames, FACTS.index("fx")]
