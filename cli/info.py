"""facesieve info"""

import json
from contextlib import closing
from typing import TYPE_CHECKING, Annotated, Any

import typer

from facesieve.cli.dataset_options import DatasetPath, with_open_options
from facesieve.cli.options import AsJson

if TYPE_CHECKING:
    from facesieve.datasets.recordings.dataset import OpenOptions

_MOST_LISTED = 30
Save = Annotated[
    bool,
    typer.Option("--save", help="Keep the given settings with each recording, for every command."),
]


@with_open_options
def info(
    dataset: DatasetPath,
    as_json: AsJson = False,
    save: Save = False,
    *,
    options: "OpenOptions",
) -> None:
    """Say how a dataset is read: its layout, frames, cameras, units and unused files."""
    from facesieve.datasets.labels.dataset_labels import DatasetLabels
    from facesieve.datasets.recordings.accounting import account
    from facesieve.datasets.recordings.dataset import open_dataset
    from facesieve.datasets.recordings.summary import summarise

    opened = open_dataset(dataset, options)
    with closing(DatasetLabels(opened)) as labels:
        files = account(opened, labels.files())
    passed_over = [
        {"name": one.name, "files": one.number, "reason": one.reason} for one in files.passed_over
    ]
    summary = summarise(opened)
    summary.update(files_used=files.used, passed_over=passed_over)
    typer.echo(
        json.dumps(summary)
        if as_json
        else "\n".join([*_lines(summary), *files.lines(_MOST_LISTED)])
    )
    for message in (*summary["missing"], *summary["problems"]):
        typer.echo(message, err=True)
    for file in opened.save_choices() if save else ():
        typer.echo(f"Saved {file}", err=True)


def _lines(summary: dict[str, Any]) -> list[str]:
    first, recordings = summary["first"], summary["recordings"]
    facts = [first["id"]]
    if first["width"]:
        facts.append(f"{first['width']}x{first['height']}")
    if first["fx"]:
        facts.append(f"fx {first['fx']:.6g}")
    if first["median_depth_m"]:
        facts.append(f"median depth {first['median_depth_m']:.4g} m")
    lines = [
        f"Layout: {summary['layout']}",
        f"Frames: {summary['frames']}",
        f"First frame: {', '.join(facts)}",
    ]
    if summary["median_gap_s"] is not None:
        lines.append(f"From colour to depth: {1000 * summary['median_gap_s']:.1f} ms (median)")
    lines.append(f"Recordings: {len(recordings)}")
    for recording in recordings[:_MOST_LISTED]:
        facts = [f"frames: {recording['frames']}"]
        facts += [
            f"{k.replace('_', ' ')}: {recording[k]}"
            for k in ("camera", "depth_unit")
            if recording[k]
        ]
        facts += ["test only"] * recording["test_only"]
        lines.append(f"  {recording['name']} ({'; '.join(facts)})")
        for role in ("colour", "depth"):
            if len(streams := recording[f"{role}_streams"]) > 1:
                lines.append(f"    {role} streams: {', '.join(streams)}")
    if len(recordings) > _MOST_LISTED:
        lines.append(f"  ... and {len(recordings) - _MOST_LISTED} more; --json lists all")
    return lines
