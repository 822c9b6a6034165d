"""The window, `run` and the exported tables give the same numbers under any preset."""

import json
from contextlib import closing
from dataclasses import replace

import h5py
import numpy as np
from hand import wait_until

import facesieve
from facesieve.core.evaluation.bounds import bounds
from facesieve.core.pipeline.preset import Merging, Preset
from facesieve.gui.workbench.controls import Controls
from support import command

DETECTORS = ["net", "fl"]
PRESETS = 12


def random_preset(random):
    preset = Preset().with_only_detectors(
        random.permutation(DETECTORS)[: random.integers(1, 3)].tolist()
    )
    names = random.permutation(list(preset.filters)).tolist()
    preset = replace(
        preset.with_only_filters(names[: random.integers(5)]),
        merging=Merging(
            *[(0.5, "box"), (0.03, "box"), (30.0, "px")][random.integers(3)], random.random() < 0.7
        ),
        segmentation=replace(preset.segmentation, weight=2.0 if random.random() < 0.8 else 1.0),
    )
    preset = replace(preset, filters={name: preset.filters[name] for name in names})
    for bound in bounds(preset):
        if random.random() < 0.3:
            at = np.clip(bound.quantity.position(bound.value(preset)), 0, 1) + random.normal(0, 0.2)
            preset = bound.set(preset, bound.quantity.value_at(at))
    return preset.with_poses() if random.random() < 0.4 else preset


def tables(path):
    found = {}
    with h5py.File(path) as file:
        file.visititems(
            lambda n, item: found.update({n: item[()]}) if isinstance(item, h5py.Dataset) else None
        )
    return found


def test_the_window_run_and_the_export_agree(open_window, settle, synthetic, tmp_path, monkeypatch):
    # As in real use, the window measures more than the preset asks for.
    def more(preset, detectors):
        for name in DETECTORS:
            preset = preset.with_detector(name, enabled=True)
        return preset.with_only_filters(preset.filters).with_poses()

    monkeypatch.setattr("facesieve.analysis.analyser.with_everything", more)
    with closing(facesieve.DatasetLabels(facesieve.open_dataset(synthetic))) as labels:
        for index, hidden in enumerate([{"left_eye": None}, {"left_eye": None, "right_eye": None}]):
            faces = tuple(replace(face, **hidden) for face in labels.get(index).faces)
            labels.edit({index: replace(labels.get(index), faces=faces)}, "Hide eyes")
    random, outcomes = np.random.default_rng(6), set()
    window = open_window(synthetic, preset=random_preset(random), everything=True)
    document, controls, status = (
        window.document,
        window.findChild(Controls),
        window.workspace.status,
    )
    results = window.host.tabs.open("Results")
    results.open_page("Funnel")
    export = next(a for _, a in window.host.actions.menus.entries() if a.text() == "Export HDF5…")
    file, from_run = tmp_path / "preset.toml", tmp_path / "run.h5"
    for number in range(PRESETS):
        document.settings.set(random_preset(random))
        settle(document)
        wait_until(lambda: results.current and status.score.current)
        facesieve.save_preset(document.settings.preset, file)
        facesieve.run(synthetic, file, workers=0, cache=False).export(from_run)
        ran, from_window = tables(from_run), tmp_path / f"window{number}.h5"
        monkeypatch.setattr(
            "facesieve.gui.exporting.results.ask_save_path", lambda *_, to=from_window: to
        )
        export.trigger()
        settle(document)

        exported = tables(from_window)
        assert exported.keys() == ran.keys()
        for name, table in ran.items():
            for column in table.dtype.names:
                np.testing.assert_array_equal(
                    exported[name][column], table[column], f"{name} {column}"
                )
        (totals,), funnel = ran["metrics/totals"], ran["metrics/filters_cumulative"]
        assert (
            totals["false_positives"] == (ran["candidates"]["outcome"] == b"false_positive").sum()
        )
        assert f"{totals['dr']:.1%}" in status.score.rate.text()
        assert status.score.ap.text() == f"AP {totals['ap50']:.1%}"
        assert (totals["faces"], totals["eyeless_faces"]) == (len(ran["labels"]), 4)
        assert status.score.false_positives.text().split()[-1] == str(totals["false_positives"])
        shown = [(row[2].text, int(row[5].text)) for row in results.table.table.rows]
        assert shown == [(f"{step['dr']:.1%}", step["false_positives"]) for step in funnel]
        for alone in ran["metrics/filters_alone"]:
            row = controls.filters[alone["filter"].decode()]
            counts = [int(count.text().replace("−", "-")) for count in (row.removed, row.faces)]
            assert counts == [alone[key] - funnel[0][key] for key in ("false_positives", "hits")]
        outcomes.add((totals["hits"], totals["false_positives"]))
    assert len(outcomes) > PRESETS // 2

    printed = command("run", synthetic, "-o", from_run, "--preset", file, "--workers", 1, "--json")
    figures = json.loads(printed.stdout)
    assert all(
        figures[key] == totals[key]
        for key in ("dr", "faces", "false_positives", "extras", "precision", "recall", "ap50")
    )
