"""Tables 2 to 5 of Nanni et al. (2019) beside ours, and the targets for preset `paper`.

By default it takes every twelfth picture. The documented figures come from --full.
"""

import argparse
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import astuple, replace

import numpy as np
import published
from stock_stack import stock_stack
from timing import FOLD_A, cpu_ms, print_table, shared

import facesieve
from facesieve import Dataset, Preset, Result, Totals
from facesieve.core.evaluation.scoring import Matching, Outcome
from facesieve.core.pipeline.measure import measure_frame
from facesieve.core.pipeline.plan import Plan

PAPER = facesieve.load_preset("paper")
LEAST_DR_ALONE = {"fl": 98, "npd": 98, "sn": 98, "rf": 99, "sfd": 99}
TIMED_FRAMES = 12
WAV_WIDENING = {
    "congruency": 2, "haar": 2, "upright_haar": 2, "symmetry_mean": 1.25, "symmetry_variance": 1.25,
}  # fmt: skip

Target = tuple[str, float, str, float]  # what, our figure, "at least" or "at most", and the bound


def ensemble(row: str) -> Preset:
    """The unfiltered preset that a row such as "FL* + RF(-0.65)" names."""
    members = re.findall(r"([A-Z]+)(?:\((.+?)\))?(\*?)", row)
    preset = Preset(merging=PAPER.merging)
    for name, threshold, star in members:
        preset = preset.with_detector(name.lower(), enabled=True, poses=bool(star))
        if threshold:
            preset = preset.with_detector(name.lower(), threshold=float(threshold))
    return preset


def measure(dataset: Dataset, workers: int | None) -> tuple[Result, Result]:
    """Every detector without filters, and `paper`. With equal floors they share the scans."""
    everything = facesieve.run(dataset, ensemble("VJ* RF* SN* FL* NPD* SFD"), workers=workers)
    paper = PAPER
    for name in PAPER.enabled_detectors:
        paper = paper.with_detector(name, floor=everything.preset.detectors[name].floor)
    return everything, facesieve.run(dataset, paper, workers=workers)


def scored(result: Result, preset: Preset) -> Matching:
    return result.with_preset(preset).judgement.matching


def rate(matching: Matching, ed: float = 0.35) -> float:
    return 100 * (matching.dr_at(ed) or 0)


def false_rate(totals: Totals) -> float:
    return totals.false_positives / totals.checked


def in_fold_a(dataset: Dataset) -> np.ndarray:
    return np.array([dataset.recording_of(i).name in FOLD_A for i in range(len(dataset))])


def print_detectors(rgbd: Result, bioid: Result) -> None:
    fold_a, table2, table3 = in_fold_a(rgbd.dataset), [], []
    for row, ((their_rate, their_false), on_bioid) in published.DETECTORS.items():
        ours = scored(rgbd, ensemble(row))
        folds = [_counts(ours.totals_in(fold)) for fold in (fold_a, ~fold_a)]
        theirs = their_rate, their_false / published.RGBD_PICTURES
        table2.append((row, *folds, rate(ours), false_rate(ours.totals), *theirs))

        ours = scored(bioid, ensemble(row))
        rates = " / ".join(f"{rate(ours, ed):.2f}" for ed in (0.15, 0.25, 0.35))
        printed: tuple[object, ...] = ("", "")
        if on_bioid:
            printed = " / ".join(map(str, on_bioid[:3])), on_bioid[3] / published.BIOID_PICTURES
        table3.append((row, rates, false_rate(ours.totals), *printed))
    print_table(
        "Table 2: RGB-D frames, unfiltered. The paper's figures are on its own recordings.",
        ("Detectors", "Fold A", "Fold B", "DR", "FP a frame", "Paper's DR", "Paper's FP"),
        table2,
    )
    print_table(
        "Table 3: BioID, unfiltered. DR at ED < 0.15 / 0.25 / 0.35",
        ("Detectors", "DR", "FP a picture", "Paper's DR", "Paper's FP"),
        table3,
    )


def with_wav_fitted(paper: Result, frames: np.ndarray) -> Preset:
    """The shipped limits of WAV saw both folds. These follow their rule, on `frames` alone."""
    judgement, preset = paper.judgement, paper.preset
    faces = frames[judgement.frame] & (judgement.unfiltered.outcome == Outcome.HIT)
    for name, factor in WAV_WIDENING.items():
        values = judgement[f"wav_{name}"][faces]
        has_low = np.isfinite(preset.filters["wav"].limits[name].low)
        low = float(np.nanmin(values)) / factor if has_low else None
        preset = preset.with_limits("wav", name, low=low, high=float(np.nanmax(values)) * factor)
    return preset


def funnels(paper: Result, *, refit: bool) -> dict[str, dict[str, Totals]]:
    """For each fold and for both, the totals as each filter is added."""
    fold_a, names, found = in_fold_a(paper.dataset), PAPER.enabled_filters, {}
    for fold, frames in {"fold A": fold_a, "fold B": ~fold_a}.items():
        preset = with_wav_fitted(paper, ~frames) if refit else paper.preset
        found[fold] = {
            name: scored(paper, preset.with_only_filters(names[:count])).totals_in(frames)
            for count, name in enumerate(["none", *names])
        }
    found["pooled"] = {
        name: Totals(*np.sum([astuple(steps[name]) for steps in found.values()], axis=0).tolist())
        for name in found["fold A"]
    }
    return found


def print_filters(steps: dict[str, dict[str, Totals]]) -> None:
    rows = []
    for name, totals in steps["pooled"].items():
        their_rate, their_false = published.FILTERS[name]
        folds = (_counts(steps[fold][name]) for fold in ("fold A", "fold B"))
        ours = 100 * (totals.dr or 0), false_rate(totals)
        rows.append((name, *folds, *ours, their_rate, their_false / published.RGBD_PICTURES))
    print_table(
        "Table 4: RGB-D frames, each filter added to those before it",
        ("Filter", "Fold A", "Fold B", "DR", "FP a frame", "Paper's DR", "Paper's FP"),
        rows,
    )


def print_times(dataset: Dataset) -> float:
    """Returns the time of all of `paper` over that of the stock stack."""
    spread = np.unique(np.linspace(0, len(dataset) - 1, TIMED_FRAMES).astype(int)).tolist()
    frames = [frame for frame in map(dataset.load, spread) if frame.shape == (480, 640)]
    plan, results = Plan.of(PAPER), []
    ours = cpu_ms(lambda frame: results.append(measure_frame(replace(frame), plan)), frames)
    stock = cpu_ms(stock_stack, [frame.grey for frame in frames])

    seconds: Counter[str] = Counter()
    for result in results[1:]:  # the first was to warm up
        seconds.update(result.seconds)
    detections = sum(len(result.rows) for result in results[1:])
    passes = Counter(scan.detector for scan in plan.scans)
    rows: list[tuple[object, ...]] = [
        (name, "picture and pose", 1000 * seconds[name] / len(frames) / passes[name], theirs)
        for name, theirs in published.DETECTOR_MS.items()
    ]
    rows += [
        (name, "detection", 1000 * seconds[name] / detections, published.FILTER_MS.get(name, ""))
        for name in ("eyes", *PAPER.enabled_filters)
    ]
    rows += [("all of paper", "picture", ours, ""), ("stock stack", "picture", stock, "")]
    print_table(
        f"Table 5: one thread, {len(frames)} frames of 640x480. std includes the segmentation.",
        ("Step", "For each", "ms", "Paper's ms"),
        rows,
    )
    return ours / stock


def bioid_targets(everything: Result, paper: Result) -> Iterator[Target]:
    for name, least in LEAST_DR_ALONE.items():
        alone = scored(everything, Preset().with_only_detectors([name]))
        yield f"BioID, {name} alone: DR", rate(alone), "at least", least
        yield f"BioID, {name} alone: FP a picture", false_rate(alone.totals), "at most", 0.05
    matching = paper.judgement.matching
    yield "BioID, paper: DR at ED < 0.15", rate(matching, 0.15), "at least", 99.5
    yield "BioID, paper: FP a picture", false_rate(paper.totals), "at most", 0.45
    yield "BioID, paper: eye centres at ED < 0.05", rate(matching, 0.05), "at least", 91


def rgbd_targets(steps: dict[str, dict[str, Totals]]) -> Iterator[Target]:
    for title, totals in steps.items():
        before, *_, after = totals.values()
        removed = 100 * (1 - after.false_positives / max(before.false_positives, 1))
        yield f"RGB-D {title}, paper: DR", 100 * (after.dr or 0), "at least", 92
        yield f"RGB-D {title}, paper: % of FP removed", removed, "at least", 74
        yield f"RGB-D {title}, paper: FP a frame", false_rate(after), "at most", 0.9


def _counts(totals: Totals) -> str:
    return f"{totals.hits} of {totals.faces}, {totals.false_positives} FP"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true", help="every picture: about 10 CPU minutes")
    parser.add_argument("--workers", type=int, help="processes; one for each core by default")
    options = parser.parse_args()
    selection = facesieve.OpenOptions(stride=1 if options.full else 12)
    (rgbd, rgbd_paper), (bioid, bioid_paper) = (
        measure(facesieve.open_dataset(shared(name), selection), options.workers)
        for name in ("rgbd", "bioid")
    )
    print_detectors(rgbd, bioid)
    steps = funnels(rgbd_paper, refit=options.full)  # a sample has too few faces to fit limits on
    print_filters(steps)
    ratio = print_times(rgbd.dataset)
    targets = [
        *bioid_targets(bioid, bioid_paper),
        *rgbd_targets(steps),
        ("Time of paper over the stock stack's", ratio, "at most", 1.5),
    ]
    print_table(
        "Targets" if options.full else "Targets, on too few pictures to judge: use --full",
        ("Figure", "Ours", "Target", ""),
        [
            (what, ours, f"{way} {bound}", "met" if _meets(ours, way, bound) else "MISSED")
            for what, ours, way, bound in targets
        ],
    )


def _meets(figure: float, way: str, bound: float) -> bool:
    return figure >= bound if way == "at least" else figure <= bound


if __name__ == "__main__":
    main()
