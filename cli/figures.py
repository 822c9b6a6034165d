"""The figures that `facesieve run` prints."""

from facesieve.analysis.fitted import test_only_frames
from facesieve.analysis.result import Result
from facesieve.core.evaluation.curves import floor_matchings
from facesieve.core.evaluation.headline import TITLES, fitted_among, rate_text
from facesieve.core.evaluation.metrics import funnel
from facesieve.core.evaluation.table import Cell, Table
from facesieve.core.evaluation.wording import percent
from facesieve.core.text import counted

_TOTALS = (
    "checked", "faces", "hits", *TITLES, "false_positives", "extras", "ignored", "heads",
    "heads_found", "accepted_faces", "dr_without_accepted",
)  # fmt: skip


def as_dictionary(result: Result) -> dict[str, object]:
    judgement = result.judgement
    return {
        "frames": len(result.dataset),
        **{name: getattr(result.totals, name) for name in _TOTALS},
        "skipped": len(result.skipped),
        "kept": int(judgement.kept.sum()),
        "intervals": {name: [one.low, one.high] for name, one in result.estimates.items()},
        "fitted_frames": int(fitted_among(judgement.pairing.scored, result.fitted).sum()),
        "caveats": result.caveats,
    }


def as_lines(result: Result) -> list[str]:
    judgement, totals, known = result.judgement, result.totals, result.estimates
    lines = [
        f"Frames: {len(result.dataset)} ({totals.checked} scored, {len(result.skipped)} skipped)",
        f"Candidates: {len(judgement)} ({judgement.kept.sum()} kept)",
    ]
    if not totals.checked:
        return [*lines, "No frame is checked, so nothing is scored."]
    if totals.faces:
        lines.append(
            f"Detection rate: {percent(totals.dr)} ({totals.hits} of {totals.faces} faces; "
            f"95% interval {known['dr'].range_text(percent)})"
        )
    lines += [
        f"False positives: {totals.false_positives} (and {counted(totals.extras, 'extra')} on "
        f"faces, {totals.ignored} on ignored heads)",
        f"  a frame: {known['false_positives_per_frame'].text(rate_text)}",
    ]
    if totals.heads > totals.faces:
        lines.append(f"Heads found, ignored ones included: {totals.heads_found} of {totals.heads}")
    if totals.faces:
        lines.append("Boxes at IoU 0.5:")
        boxes = (name for name in ("precision", "recall", "ap50") if name in known)
        lines += [f"  {TITLES[name]}: {known[name].text(percent)}" for name in boxes]
        floors = floor_matchings(judgement).items()
        areas = (f"{percent(own.totals.ap50)} with the filters {state}" for state, own in floors)
        lines.append(f"  AP down to the detectors' floors: {', '.join(areas)}")
    test = judgement.matching.counts_in(test_only_frames(result.dataset))
    if 0 < test.checked < totals.checked:
        lines.append(
            f"Test-only recordings: {test.hits} of {counted(test.faces, 'face')} found, and "
            f"{counted(test.false_positives, 'false positive')} in {counted(test.checked, 'frame')}"
        )
    lines += result.caveats
    if judgement.preset.enabled_filters:
        rows = [
            [Cell(name), Cell(str(step.hits)), Cell(str(step.false_positives))]
            for name, step in funnel(judgement).items()
        ]
        lines += ["", *Table("Funnel", ("After", "Faces", "False positives"), rows).lines()]
    return lines
