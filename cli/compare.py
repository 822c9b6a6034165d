"""facesieve compare"""

import json
from pathlib import Path
from textwrap import wrap
from typing import TYPE_CHECKING, Annotated

import typer

from facesieve.cli import options as shared

if TYPE_CHECKING:
    from facesieve.core.evaluation.comparison import Comparison

MOST_LISTED = 10  # of each kind


def compare(
    first: Annotated[Path, typer.Argument(help="An export of `run`.", metavar="A.h5")],
    second: Annotated[Path, typer.Argument(help="Another, of the same frames.", metavar="B.h5")],
    as_json: shared.AsJson = False,
) -> None:
    """Say what the second run gained and lost against the first."""
    from facesieve.analysis import compare as comparing

    found = comparing.compare(first, second)
    names = (first.name, second.name) if first.name != second.name else (str(first), str(second))
    typer.echo(json.dumps(_figures(found)) if as_json else "\n".join(_lines(found, names)))


def _figures(found: "Comparison") -> dict[str, object]:
    from facesieve.core.evaluation.comparison import KINDS
    from facesieve.core.evaluation.headline import TITLES

    runs = {"first": found.before, "second": found.after}
    names = "hits", "false_positives", *TITLES
    return {
        "checked": found.before.checked,
        "faces": found.before.faces,
        **{run: {name: getattr(totals, name) for name in names} for run, totals in runs.items()},
        "dr_change": found.dr_change._asdict() if found.before.faces else None,
        "false_positives_per_frame_change": found.false_positives_per_frame_change._asdict(),
        **{
            kind: [{"frame": frame, **box._asdict()} for frame, box in getattr(found, kind)]
            for kind in KINDS
        },
        "settings": {title: values for title, *values in found.settings},
        "caveats": found.caveats,
    }


def _lines(found: "Comparison", names: tuple[str, str]) -> list[str]:
    from facesieve.core.evaluation.comparison import KINDS

    table = found.table(names)
    lines = [*table.lines(), "", *wrap(table.note, 80), *found.caveats]
    for kind, title in KINDS.items():
        if places := getattr(found, kind):
            lines += ["", f"{title.capitalize()}:"]
            for frame, box in places[:MOST_LISTED]:
                lines.append(f"  {frame} at x {box.centre[0]:.0f}, y {box.centre[1]:.0f}")
            if len(places) > MOST_LISTED:
                lines.append(f"  and {len(places) - MOST_LISTED:,} more, which --json lists")
    return lines
