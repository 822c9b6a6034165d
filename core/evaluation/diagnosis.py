"""Why a face was missed, and the smallest change of settings that finds it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from facesieve.core.detectors.base import BOX
from facesieve.core.evaluation.bounds import Bound, quantities
from facesieve.core.evaluation.inspection import detector_of
from facesieve.core.evaluation.judge import Judgement
from facesieve.core.evaluation.scoring import HIT_ED, MISSED, Outcome, Pairing
from facesieve.core.evaluation.settings_text import differences
from facesieve.core.geometry import Box
from facesieve.core.pipeline.merging import UNUSED
from facesieve.core.pipeline.plan import Plan
from facesieve.core.pipeline.preset import Preset
from facesieve.core.pipeline.verdicts import rejections

MOST_DETECTIONS_TRIED = 8
MOST_REMEDIES = 3


class Cause(Enum):
    FOUND = "Found"
    FILTER = "A filter rejected it"
    MERGING = "Merging took it"
    NO_DETECTOR = "No detector fired"
    EYES = "Its eyes were misplaced"
    TAKEN = "Its candidate counts for another label"


@dataclass(frozen=True)
class Remedy:
    """The counts are the changes over all scored frames."""

    preset: Preset
    changes: tuple[str, ...]
    faces: int
    false_positives: int
    extras: int
    complete: bool  # False if it needs a detector that has not yet seen all of those frames


@dataclass(frozen=True)
class Diagnosis:
    cause: Cause
    detail: str
    row: int | None  # the detection that came nearest to finding it
    remedies: tuple[Remedy, ...] = ()  # those that change the fewest settings, the cheapest first


def diagnose(judgement: Judgement, label: int) -> Diagnosis:
    """For a row of the labels that is not ignored. Its frame need not be checked."""
    measurements, labels = judgement.measurements, judgement.labels
    only = np.arange(len(labels.checked)) == labels.frame[label]
    pairing = Pairing.of(measurements, labels, only)
    here = Judgement(measurements, labels, judgement.preset, judgement.memo.copy(), pairing)
    if (hit := here.matching.candidate[label]) != MISSED:
        row, ed = int(here.rows[hit]), here.matching.ed[label]
        how = f"at ED {ed:.2f}" if ed < HIT_ED else "by its box"
        return Diagnosis(Cause.FOUND, f"{detector_of(here, row).upper()} hits it {how}.", row)

    could_hit = [int(row) for row in pairing.pairs[pairing.pairs[:, 1] == label, 0]]
    could_hit.sort(key=lambda row: here.merged.candidate_of[row] == UNUSED)
    remedies: dict[tuple[str, ...], Remedy] = {}
    for row in could_hit[:MOST_DETECTIONS_TRIED]:
        for preset in _presets_keeping(here, row):
            if here.under(preset).matching.candidate[label] != MISSED:
                remedy = _priced(judgement, preset)
                remedies[remedy.changes] = remedy
    ranked = sorted(
        remedies.values(),
        key=lambda r: (
            r.faces < 0,
            len(r.changes),
            not r.complete,
            not r.faces,
            r.false_positives + r.extras,
        ),
    )
    offered = [remedy for remedy in ranked if len(remedy.changes) <= len(ranked[0].changes)]
    return replace(_cause(here, label, could_hit), remedies=tuple(offered[:MOST_REMEDIES]))


def _cause(here: Judgement, label: int, could_hit: list[int]) -> Diagnosis:
    candidate_of = here.merged.candidate_of
    used = [row for row in could_hit if candidate_of[row] != UNUSED]
    standing = [row for row in used if here.rows[candidate_of[row]] == row]
    for row in standing:
        if reasons := [_breach(here, bound, row) for bound in _rejecting(here, here.preset, row)]:
            return Diagnosis(Cause.FILTER, " ".join(reasons), row)
    if standing:
        return Diagnosis(Cause.TAKEN, "Is this face labelled twice?", standing[0])
    if used:
        chosen = int(here.rows[candidate_of[used[0]]])
        own, other = (detector_of(here, row).upper() for row in (used[0], chosen))
        detail = f"{own} found it, but was merged into a box of {other} that does not hit it."
        return Diagnosis(Cause.MERGING, detail, chosen)
    head = Box(*here.labels.geometry[label, BOX].tolist())
    for row in here.rows[here.candidates_in(int(here.labels.frame[label]))].tolist():
        if head.contains(_box(here, row).centre) and here.pairing.unmatched[row] == Outcome.EXTRA:
            detail = f"{detector_of(here, row).upper()} fired on the head, at an ED over {HIT_ED}."
            return Diagnosis(Cause.EYES, f"{detail} Check the label's eyes, too.", row)
    if could_hit:
        return Diagnosis(Cause.NO_DETECTOR, _why_unused(here, could_hit), could_hit[0])
    return Diagnosis(Cause.NO_DETECTOR, "No measured detection is on it, at any score.", None)


def _why_unused(here: Judgement, rows: list[int]) -> str:
    reasons = {}
    for row in sorted(rows, reverse=True):  # so that each detector's best score has the last word
        name, score = detector_of(here, row), here.measurements["score"][row]
        setting = here.preset.detectors[name]
        if not setting.enabled:
            reasons[name] = "sees it, but is off"
        elif score < setting.threshold:
            reasons[name] = f"scores {score:.3g}, under its threshold of {setting.threshold:g}"
        else:
            reasons[name] = "sees it only with poses"
    return " ".join(f"{name.upper()} {reason}." for name, reason in reasons.items())


def _presets_keeping(here: Judgement, row: int) -> Iterator[Preset]:
    """Under each, this detection reaches its threshold, stands for its candidate, and passes."""
    name, score = detector_of(here, row), float(here.measurements["score"][row])
    poses = here.preset.detectors[name].poses or bool(here.measurements["pose"][row])
    preset = here.preset.with_detector(name, enabled=True, poses=poses)
    if score < preset.detectors[name].threshold:
        threshold = _threshold(name).beside(score, admitting=True)
        preset = preset.with_detector(name, threshold=threshold if threshold > -math.inf else score)
    for bound in _rejecting(here, preset, row):
        if bound in _rejecting(here, preset, row):  # one is enough where all must fail to reject
            value = float(here.measurements[bound.quantity.column][row])
            preset = bound.set(preset, bound.beside(value, admitting=True))
    if _standing_for(here, preset, row) == row:
        yield preset
        return

    stricter = preset
    while (rival := _standing_for(here, stricter, row)) not in (row, None):
        bound = _threshold(detector_of(here, rival))
        threshold = bound.beside(float(here.measurements["score"][rival]), admitting=False)
        off = stricter.with_detector(bound.quantity.part, enabled=False)
        stricter = bound.set(stricter, threshold) if threshold < math.inf else off
    yield stricter
    for share in (0.8, 0.6, 0.4, 0.2):
        merging = replace(preset.merging, radius=round(share * preset.merging.radius, 2))
        if _standing_for(here, narrower := replace(preset, merging=merging), row) == row:
            yield narrower
            return


def _rejecting(here: Judgement, preset: Preset, row: int) -> list[Bound]:
    """The limits that a detection breaks, in the enabled filters that reject it."""
    broken = []
    for name in preset.enabled_filters:
        if rejections(here.measurements, name, preset.filters[name].limits, np.array([row]))[0]:
            for quantity in quantities(name):
                value = here.measurements[quantity.column][row]
                low, high = np.array(quantity.limits(preset), np.float32)
                broken += [Bound(quantity, "min")] * bool(value < low)
                broken += [Bound(quantity, "max")] * bool(value > high)
    return broken


def _breach(here: Judgement, bound: Bound, row: int) -> str:
    quantity = bound.quantity
    value = quantity.text(here.measurements[quantity.column][row])
    side = "under" if bound.side == "min" else "over"
    what = f"{quantity.part.upper()}: {quantity.measurement.title.lower()}"
    return f"{what} is {value}, {side} {bound.text(here.preset)}."


def _priced(judgement: Judgement, preset: Preset) -> Remedy:
    before, after = judgement.totals, judgement.under(preset).totals
    changed = differences(judgement.preset, preset)
    return Remedy(
        preset,
        tuple(f"{title}: {old} → {new}" for title, old, new in changed),
        after.hits - before.hits,
        after.false_positives - before.false_positives,
        after.extras - before.extras,
        bool(judgement.measurements.covering(Plan.of(preset))[judgement.pairing.scored].all()),
    )


def _standing_for(here: Judgement, preset: Preset, row: int) -> int | None:
    rows, candidate_of = here.under(preset).merged
    return None if candidate_of[row] == UNUSED else int(rows[candidate_of[row]])


def _box(judgement: Judgement, row: int) -> Box:
    return Box(*judgement.measurements.values[BOX, row].tolist())


def _threshold(detector: str) -> Bound:
    return Bound(quantities(detector)[0], "min")
