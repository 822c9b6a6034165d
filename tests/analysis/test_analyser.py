import os
import shutil
import threading
from contextlib import closing
from dataclasses import replace

import made_recordings as made
import numpy as np
import pytest

import facesieve
from facesieve import Preset
from facesieve.analysis import jobs
from facesieve.analysis.analyser import Analyser
from facesieve.analysis.workers import InProcess, Process, WorkerDied
from facesieve.core.imaging.segmentation import SegmentationSettings, segment_frame
from facesieve.core.model_files import shipped_model

CHEAP = Preset(eyes="detector").with_only_detectors(["net"]).with_only_filters(["size", "std"])


def run(folder, preset=CHEAP, **options):
    return facesieve.run(folder, preset, **{"workers": 0, **options})


class Recording(InProcess):
    def __init__(self, seen, fatal=None):
        self.seen, self.fatal = seen, fatal

    def call(self, function, asked, *args):
        ids = [one.source.id for one in asked] if isinstance(asked, list) else [asked.id]
        self.seen += ids
        if self.fatal in ids:
            raise WorkerDied("the worker process died")
        return function(asked, *args)


def test_a_frame_that_kills_its_worker_is_named(synthetic):
    dataset = facesieve.open_dataset(synthetic)
    with closing(Analyser(dataset, [Recording([], dataset.ids[1])])) as analyser:
        analyser.set_preset(CHEAP)
        assert analyser.wait()
    assert analyser.measurements.errors == {1: "color/synthetic_1.jpg: the worker process died"}
    assert analyser.progress[0] == 3


def test_a_model_replaced_during_a_run_is_used_for_every_frame(synthetic, tmp_path):
    def write(score):
        rows = "".join(f"color/synthetic_{n}.jpg,9,9,40,40,{score}\n" for n in range(3))
        (tmp_path / "found.csv").write_text("file,x,y,width,height,score\n" + rows)

    class Meddling(InProcess):
        def call(self, function, requests, *args):
            if any(one.source.id.endswith("1.jpg") for one in requests):
                write(0.75)
            return function(requests, *args)

    write(0.5)
    preset = Preset(eyes="fixed").with_detector("csv", enabled=True, file=tmp_path / "found.csv")
    with closing(Analyser(facesieve.open_dataset(synthetic), [Meddling()])) as analyser:
        analyser.set_preset(preset)
        assert analyser.wait()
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
        assert analyser.wait() and changed.is_set()
        assert seen == [dataset.ids[2]]
        assert analyser.ask(0, segment_frame, SegmentationSettings()).result().shape == (480, 640)
        analyser.set_paused(False)
        assert analyser.wait()
        assert analyser.progress == (3, 3)
        assert np.isfinite(analyser.measurements["wav_haar"]).any()
        measured = len(seen)
        analyser.set_preset(CHEAP.with_filter("wav", enabled=True))
        assert analyser.wait() and len(seen) == measured


def test_a_fault_that_was_mended_meanwhile_switches_nothing_off(synthetic, tmp_path):
    (tmp_path / "mine.npz").write_bytes(b"not a model")

    class Mending(InProcess):
        def call(self, function, *args):
            analyser.set_preset(CHEAP)
            return function(*args)

    with closing(Analyser(facesieve.open_dataset(synthetic), [Mending()])) as analyser:
        analyser.set_preset(CHEAP.with_detector("net", file=tmp_path / "mine.npz"))
        assert analyser.wait()
    assert (analyser.faults, analyser.preset, analyser.progress[0]) == ({}, CHEAP, 3)


def test_a_thread_that_fails_ends_the_wait(synthetic, monkeypatch):
    def without_numba():
        raise ImportError("numba")

    monkeypatch.setattr("facesieve.analysis.analyser.warm_up", without_numba)
    with closing(Analyser(facesieve.open_dataset(synthetic), [InProcess()])) as analyser:
        analyser.set_preset(CHEAP)
        with pytest.raises(ImportError, match="numba"):
            analyser.wait()


def test_a_model_that_was_moved_does_not_stall_the_analysis(synthetic, tmp_path):
    old = shutil.copy(shipped_model("net"), tmp_path / "old.npz")
    with closing(Analyser(facesieve.open_dataset(synthetic), [InProcess()])) as analyser:
        analyser.set_paused(True)
        analyser.set_preset(CHEAP.with_detector("net", file=old))
        analyser.set_preset(CHEAP.with_detector("net", file=old.rename(tmp_path / "new.npz")))
        analyser.set_paused(False)
        assert analyser.wait()
    assert (analyser.faults, analyser.progress[0]) == ({}, 3)


def test_the_same_files_under_another_id_are_loaded_with_that_id(synthetic):
    source = facesieve.open_dataset(synthetic).source(0)
    for name in ("one.jpg", "other.jpg"):
        assert jobs.on_frame(replace(source, id=name), lambda frame: frame.id) == name


def test_each_worker_of_a_run_gets_neighbouring_frames_and_a_crash_costs_one(tmp_path, monkeypatch):
    monkeypatch.setattr("facesieve.analysis.analyser.BATCH_SECONDS", float("inf"))
    dataset = facesieve.open_dataset(made.open3d(tmp_path, [f"{n:02}" for n in range(40)]))
    both_began = threading.Barrier(2)

    class Patient(Recording):
        def call(self, *job):
            if not self.seen:
                both_began.wait()
            return super().call(*job)

    workers = [Patient([], dataset.ids[5]), Patient([], dataset.ids[5])]
    with closing(Analyser(dataset, workers)) as analyser:
        analyser.set_preset(Preset())
        assert analyser.wait()
    assert [worker.seen[0] for worker in workers] == [dataset.ids[0], dataset.ids[20]]
    assert (list(analyser.measurements.errors), analyser.progress[0]) == ([5], 40)
