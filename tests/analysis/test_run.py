import os
import shutil
import subprocess
import sys
import threading
from contextlib import closing
from dataclasses import replace

import h5py
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import facesieve
from facesieve import FacesieveError, FacesieveWarning, Preset
from facesieve.analysis import jobs
from facesieve.analysis.analyser import Analyser
from facesieve.analysis.workers import InProcess, Process, WorkerDied
from facesieve.core.imaging.segmentation import SegmentationSettings, segment_frame
from facesieve.core.model_files import shipped_model
from support import ROOT

CHEAP = Preset(eyes="detector").with_only_detectors(["net"]).with_only_filters(["size", "std"])


def run(folder, preset=CHEAP, **options):
    return facesieve.run(folder, preset, **{"workers": 0, **options})


def stages(result):
    """What was computed, and not served by the cache, with the number of frames."""
    return {name: frames for name, (_, frames) in result.judgement.measurements.stage_times.items()}


def candidates(result):
    return pd.DataFrame(result.table("candidates"))


def test_the_cache_recomputes_just_what_changed(synthetic):
    first = run(synthetic)
    assert stages(first) == {"net": 3, "size": 3, "std": 3}
    assert stages(run(synthetic, CHEAP.with_limits("size", "width", high=0.2))) == {}
    assert stages(run(synthetic, replace(CHEAP, segmentation=SegmentationSettings(1)))) == {
        "std": 3
    }
    moved = run(shutil.move(synthetic, synthetic.with_name("moved")))
    assert stages(moved) == {}
    assert candidates(moved).equals(candidates(first))


def test_a_changed_picture_or_camera_is_measured_again(synthetic):
    before = candidates(run(synthetic))
    picture = synthetic / "color" / "synthetic_1.jpg"
    times = picture.stat()
    Image.new("RGB", (640, 480)).save(picture)
    os.utime(picture, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert set(candidates(run(synthetic))["frame"]) == {0, 2}
    camera = synthetic / "intrinsic.json"
    camera.write_text(camera.read_text().replace("525", "1050"))
    assert candidates(run(synthetic))["size_width"][0] == pytest.approx(before["size_width"][0] / 2)


def test_a_truncated_picture_costs_only_its_frame(synthetic, tmp_path):
    depth = synthetic / "depth" / "synthetic_1.png"
    depth.write_bytes(depth.read_bytes()[:500])
    with pytest.warns(FacesieveWarning, match="Skipped color/synthetic_1.jpg"):
        result = run(synthetic)
    assert "synthetic_1.png" in result.skipped["color/synthetic_1.jpg"]
    assert (result.totals.checked, result.totals.faces) == (2, 4)
    assert list(result.table("frames")["status"]) == ["ok", "skipped", "ok"]
    assert len(result.table("labels")["frame"]) == 6


def test_a_damaged_model_stops_the_run_with_its_name(synthetic, tmp_path):
    (tmp_path / "mine.npz").write_bytes(b"not a model")
    with pytest.raises(FacesieveError, match=r"mine\.npz is damaged"):
        run(synthetic, CHEAP.with_detector("net", file=tmp_path / "mine.npz"))


def test_a_users_own_refiner_is_used_and_kept_in_the_preset(synthetic, tmp_path):
    preset = replace(CHEAP, eyes="refined", refiner_file=tmp_path / "mine.npz")
    facesieve.save_preset(preset, tmp_path / "mine.toml")
    with pytest.raises(FacesieveError, match=r"Cannot read .*mine\.npz"):
        run(synthetic, tmp_path / "mine.toml")
    shutil.copy(shipped_model("eyes"), tmp_path / "mine.npz")
    shipped = run(synthetic, replace(CHEAP, eyes="refined"), cache=False)
    assert candidates(run(synthetic, tmp_path / "mine.toml")).equals(candidates(shipped))


def test_with_preset_refuses_what_was_not_measured(synthetic):
    result = run(synthetic)
    assert result.with_preset(CHEAP.with_only_filters([])).judgement.kept.all()
    with pytest.raises(FacesieveError, match="more than was measured"):
        result.with_preset(CHEAP.with_filter("wav", enabled=True))


def test_an_export_holds_what_the_run_found_and_repeats_it(synthetic, tmp_path):
    result, path = run(synthetic), tmp_path / "out.h5"
    result.export(path)
    table, labels = pd.read_hdf(path, "candidates"), pd.read_hdf(path, "labels")
    assert (table["outcome"] == "hit").sum() == result.totals.hits == 6
    assert (table["kept"] == ((table["size_verdict"] != 1) & (table["std_verdict"] != 1))).all()
    assert (table["wav_verdict"] == 3).all() and table["wav_haar"].isna().all()
    assert set(pd.read_hdf(path, "detections")["candidate"]) == set(range(len(table)))
    eyes = labels.filter(regex="eye_._m$").to_numpy().reshape(-1, 2, 3)
    assert np.linalg.norm(eyes[:, 0] - eyes[:, 1], axis=1) == pytest.approx([0.06] * 6, abs=0.004)
    with h5py.File(path) as file:
        assert file["metrics/totals"]["false_positives"][0] == result.totals.false_positives
        assert list(file["metrics/filters_cumulative"]["filter"]) == [b"none", b"size", b"std"]
    assert str(tmp_path).encode() not in path.read_bytes()
    assert facesieve.load_preset(path) == CHEAP
    assert facesieve.DatasetLabels(result.dataset, replacement=path).all() == result.labels.all()


def test_an_export_of_nothing_is_still_readable(synthetic, tmp_path):
    dataset = facesieve.open_dataset(synthetic)
    unlabelled = facesieve.DatasetLabels(dataset, replacement="none")
    run(dataset, Preset(), labels=unlabelled).export(tmp_path / "out.h5")
    assert [len(pd.read_hdf(tmp_path / "out.h5", t)) for t in ("frames", "candidates")] == [3, 0]


def test_an_export_never_replaces_an_input_and_leaves_nothing_when_it_fails(synthetic, monkeypatch):
    result, labels = run(synthetic), (synthetic / "labels.csv").read_bytes()
    with pytest.raises(FacesieveError, match="read by this job"):
        result.export(synthetic / "labels.csv")

    def full_disk(_descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(FacesieveError, match="No space left"):
        result.export(synthetic / "labels.csv", overwrite=True)
    assert (synthetic / "labels.csv").read_bytes() == labels
    assert not list(synthetic.glob(".*partial*"))


def test_an_export_of_format_1_opens(synthetic):
    path = ROOT / "tests" / "fixtures" / "export_v1.h5"
    dataset = facesieve.open_dataset(synthetic)
    stored = facesieve.DatasetLabels(dataset, replacement=path).all()
    assert [(len(frame.faces), frame.checked) for frame in stored.values()] == [(2, True)] * 3
    assert facesieve.load_preset(path).enabled_filters == ["size", "std"]
    assert (pd.read_hdf(path, "candidates")["outcome"] == "hit").sum() == 6


class Recording(InProcess):
    def __init__(self, seen, fatal=None):
        self.seen, self.fatal = seen, fatal

    def call(self, function, source, *args):
        self.seen.append(source.id)
        if source.id == self.fatal:
            raise WorkerDied("the worker process died")
        return function(source, *args)


def test_a_frame_that_kills_its_worker_is_named(synthetic):
    dataset = facesieve.open_dataset(synthetic)
    with closing(Analyser(dataset, [Recording([], dataset.ids[1])])) as analyser:
        analyser.set_preset(CHEAP)
        assert analyser.wait(120)
    assert analyser.measurements.errors == {1: "color/synthetic_1.jpg: the worker process died"}
    assert analyser.progress[0] == 3


def test_a_model_replaced_during_a_run_is_used_for_every_frame(synthetic, tmp_path):
    def write(score):
        rows = "".join(f"color/synthetic_{n}.jpg,9,9,40,40,{score}\n" for n in range(3))
        (tmp_path / "found.csv").write_text("file,x,y,width,height,score\n" + rows)

    class Meddling(InProcess):
        def call(self, function, source, *args):
            if source.id.endswith("1.jpg"):
                write(0.75)
            return function(source, *args)

    write(0.5)
    preset = Preset(eyes="fixed").with_detector("csv", enabled=True, file=tmp_path / "found.csv")
    with closing(Analyser(facesieve.open_dataset(synthetic), [Meddling()])) as analyser:
        analyser.set_preset(preset)
        assert analyser.wait(120)
    assert list(analyser.measurements["score"]) == [0.75] * 3
    write(0.5)
    assert list(run(synthetic, preset).judgement["score"]) == [0.5] * 3


def test_a_process_that_died_is_replaced():
    with closing(Process(background=True)) as worker:
        first = worker.call(os.getpid)
        with pytest.raises(WorkerDied):
            worker.call(os._exit, 1)
        assert worker.call(os.getpid) not in (first, os.getpid())


def test_while_paused_only_the_visible_frame_is_measured(synthetic, monkeypatch):
    monkeypatch.setattr("facesieve.analysis.analyser.ALL_DETECTORS_UP_TO", 0)
    dataset, seen, changed = facesieve.open_dataset(synthetic), [], threading.Event()
    workers = {"workers": [Recording(seen)], "foreground": Recording(seen)}
    with closing(Analyser(dataset, **workers, on_change=changed.set)) as analyser:
        analyser.set_paused(True)
        analyser.focus(2)
        analyser.set_preset(CHEAP)
        assert analyser.wait(120) and changed.is_set()
        assert seen == [dataset.ids[2]]
        assert analyser.ask(0, segment_frame, SegmentationSettings()).result().shape == (480, 640)
        analyser.set_paused(False)
        assert analyser.wait(120)
        assert analyser.progress == (3, 3)
        assert np.isfinite(analyser.measurements["wav_haar"]).any()
        measured = len(seen)
        analyser.set_preset(CHEAP.with_filter("wav", enabled=True))
        assert analyser.wait(120) and len(seen) == measured


def test_a_fault_that_was_mended_meanwhile_switches_nothing_off(synthetic, tmp_path):
    (tmp_path / "mine.npz").write_bytes(b"not a model")

    class Mending(InProcess):
        def call(self, function, *args):
            analyser.set_preset(CHEAP)
            return function(*args)

    with closing(Analyser(facesieve.open_dataset(synthetic), [Mending()])) as analyser:
        analyser.set_preset(CHEAP.with_detector("net", file=tmp_path / "mine.npz"))
        assert analyser.wait(120)
    assert (analyser.faults, analyser.preset, analyser.progress[0]) == ({}, CHEAP, 3)


def test_a_thread_that_fails_ends_the_wait(synthetic, monkeypatch):
    def without_numba():
        raise ImportError("numba")

    monkeypatch.setattr("facesieve.analysis.analyser.warm_up", without_numba)
    with closing(Analyser(facesieve.open_dataset(synthetic), [InProcess()])) as analyser:
        analyser.set_preset(CHEAP)
        with pytest.raises(ImportError, match="numba"):
            analyser.wait(120)


def test_a_negative_number_of_workers_is_refused(synthetic):
    with pytest.raises(FacesieveError, match="0 or more, not -1"):
        run(synthetic, workers=-1)


def test_probing_the_package_imports_nothing():
    script = (
        "import sys, facesieve\n"
        "assert not hasattr(facesieve, '__wrapped__') and 'numpy' not in sys.modules\n"
        "assert 'run' in facesieve.__all__"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_model_that_was_moved_does_not_stall_the_analysis(synthetic, tmp_path):
    old = shutil.copy(shipped_model("net"), tmp_path / "old.npz")
    with closing(Analyser(facesieve.open_dataset(synthetic), [InProcess()])) as analyser:
        analyser.set_paused(True)
        analyser.set_preset(CHEAP.with_detector("net", file=old))
        analyser.set_preset(CHEAP.with_detector("net", file=old.rename(tmp_path / "new.npz")))
        analyser.set_paused(False)
        assert analyser.wait(120)
    assert (analyser.faults, analyser.progress[0]) == ({}, 3)


def test_the_same_files_under_another_id_are_loaded_with_that_id(synthetic):
    source = facesieve.open_dataset(synthetic).source(0)
    for name in ("one.jpg", "other.jpg"):
        assert jobs.on_frame(replace(source, id=name), lambda frame: frame.id) == name
