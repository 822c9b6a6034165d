"""One HTML file with a judgement's tables, plots and settings. It loads nothing else."""

from base64 import b64encode
from collections.abc import Callable, Iterator
from html import escape
from importlib.metadata import version
from pathlib import Path

import cv2

from facesieve.analysis.report.plots import chart_svg, histogram_svg
from facesieve.analysis.result import Result, check_target
from facesieve.core.errors import FacesieveError
from facesieve.core.evaluation import breakdowns, curves
from facesieve.core.evaluation.bounds import quantities
from facesieve.core.evaluation.breakdowns import Cell, Table
from facesieve.core.evaluation.examples import OVERALL, Examples
from facesieve.core.evaluation.histograms import histogram
from facesieve.core.evaluation.judge import Judgement
from facesieve.core.evaluation.patches import patch, square_around
from facesieve.core.files import replacing
from facesieve.core.pipeline.preset_file import preset_text
from facesieve.datasets.recordings.dataset import Dataset

MOST_PICTURES = 40  # of each kind
MOST_SKIPPED = 100
PICTURE_SIDE = 96
STYLE = """
:root { color-scheme: light dark; --line: #8884; --faint: #7d8590 }
body { font: 14px/1.45 system-ui, sans-serif; max-width: 980px; margin: 2em auto; padding: 0 1em }
h1 { font-size: 1.6em; margin-bottom: 0 } h2 { font-size: 1.15em; margin: 1.8em 0 0.2em }
p { color: var(--faint); margin: 0.2em 0 0.6em } section { break-inside: avoid }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: 3px 14px; text-align: right; border-bottom: 1px solid var(--line) }
th:first-child, td:first-child { text-align: left; padding-left: 0 }
td[style] { min-width: 9em; background: linear-gradient(to right, #4d8ff055 var(--bar), #0000 0) }
svg { max-width: 100%; font-size: 11px; fill: currentColor } .rule { stroke: var(--line) }
.face { fill: #1fa585; color: #1fa585 } .false { fill: #e0553f; color: #e0553f }
.other { fill: #8885 } pre { border: 1px solid var(--line); padding: 1em; overflow: auto }
figure { display: inline-block; margin: 0 6px 6px 0; width: 96px; font-size: 11px;
  vertical-align: top; overflow-wrap: anywhere }
"""


def write_report(
    result: Result,
    path: Path,
    *,
    pictures: bool = False,
    pinned: Callable[[Judgement], Judgement] | None = None,
    overwrite: bool = False,
) -> None:
    """With `pictures` it shows missed faces and false positives, and so holds people's faces.

    `pinned` gives another preset's judgement, to compare with.
    """
    check_target(path, result.labels, overwrite=overwrite)
    title = escape(f"Facesieve report: {result.dataset.path.name}")
    policy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
    page = [
        '<!doctype html><html lang="en"><head><meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">',
        '<meta name="viewport" content="width=device-width">',
        f"<title>{title}</title><style>{STYLE}</style></head><body><h1>{title}</h1>",
        f"<p>Facesieve {version('facesieve')}. {result.judgement.analysed.sum():,} of "
        f"{len(result.dataset):,} frames are analysed, and those that are checked are scored.</p>",
        *_sections(result, pictures, pinned),
        "</body></html>",
    ]
    with replacing(path) as temporary:
        temporary.write_text("\n".join(page), "utf-8", errors="replace")


def _sections(
    result: Result, pictures: bool, pinned: Callable[[Judgement], Judgement] | None
) -> Iterator[str]:
    judgement, dataset, preset = result.judgement, result.dataset, result.preset
    names = [recording.name for recording in dataset.recordings]
    skipped = [[Cell(frame)] for frame in result.skipped]  # the reasons hold local paths
    tables = [
        breakdowns.totals_table(judgement),
        *([breakdowns.comparison_table(judgement, pinned)] if pinned else []),
        breakdowns.funnel_table(judgement),
        breakdowns.filters_table(judgement),
        breakdowns.detectors_table(judgement),
        breakdowns.recordings_table(judgement, dataset.recording_index, names),
        breakdowns.distance_table(judgement),
        breakdowns.time_table(judgement),
        Table("Skipped frames", (), skipped[:MOST_SKIPPED], f"{len(skipped):,} in all."),
    ]
    yield from (_section(table.title, table.note, _table(table)) for table in tables if table.rows)
    if judgement.totals.faces:
        charts = curves.trade_off(judgement), curves.eye_accuracy(judgement)
        note = " ".join(chart.note for chart in charts)
        yield _section("Curves", note, "".join(map(chart_svg, charts)))
    plots = [
        histogram_svg(quantity, histogram(judgement, quantity), quantity.limits(preset))
        for part in (*preset.enabled_detectors, *preset.enabled_filters)
        for quantity in quantities(part)
    ]
    key = '<p><b class="face">Faces</b> up, <b class="false">false positives</b> down.</p>'
    note = (
        "Grey is unlabelled or ignored. Each kind has its own scale, and the lines are the limits."
    )
    yield _section("Measurements", note, key + "".join(plots))
    for query in (OVERALL["missed"], OVERALL["false"]) if pictures else ():
        found = query.find(judgement).nearest_first()
        note = f"{min(len(found), MOST_PICTURES)} of {len(found):,}, the nearest to a limit first."
        yield _section(query.title, note, "".join(_figures(dataset, found)))
    note = "Saved as a .toml file, this is the preset."
    yield _section("Settings", note, f"<pre>{escape(preset_text(preset))}</pre>")


def _section(title: str, note: str, markup: str) -> str:
    return f"<section><h2>{escape(title)}</h2><p>{escape(note)}</p>{markup}</section>"


def _table(table: Table) -> str:
    def cell(one: Cell) -> str:
        bar = f' style="--bar: {one.bar:.0%}"' if one.bar else ""
        return f"<td{bar}>{escape(one.text)}</td>"

    header = "".join(f"<th>{escape(title)}</th>" for title in table.header if any(table.header))
    rows = "".join(f"<tr>{''.join(map(cell, row))}</tr>" for row in table.rows)
    return f"<table><tr>{header}</tr>{rows}</table>"


def _figures(dataset: Dataset, found: Examples) -> Iterator[str]:
    for place, index in enumerate(found.frames[:MOST_PICTURES].tolist()):
        try:
            colour = dataset.load(index).colour
        except FacesieveError:
            colour = None
        picture = ""
        if colour is not None:
            crop = patch(colour, square_around(found.box(place)), PICTURE_SIDE)
            encoded = b64encode(cv2.imencode(".jpg", crop[..., ::-1])[1]).decode()
            picture = f'<img alt="" src="data:image/jpeg;base64,{encoded}">'
        part, value = found.caption(place)
        caption = f"<b>{escape(part.upper())}</b> {escape(value)}<br>{escape(dataset.ids[index])}"
        yield f"<figure>{picture}<figcaption>{caption}</figcaption></figure>"
