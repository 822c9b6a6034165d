import json
from dataclasses import replace

import pandas as pd
import pytest


@pytest.fixture
def window(open_window, portraits):
    return open_window(portraits(2))


@pytest.fixture
def choose(window, settle, monkeypatch):
    def choose(entry, path=None):
        monkeypatch.setattr("facesieve.gui.exporting.results.ask_save_path", lambda *_: path)
        next(a for _, a in window.host.actions.menus.entries() if entry in a.text()).trigger()
        settle(window.document)

    return choose


def test_the_kept_faces_are_written_as_csv_and_as_coco_results(window, choose, tmp_path):
    choose("found as CSV", tmp_path / "faces.csv")
    choose("found as COCO", tmp_path / "faces.json")
    faces, results = pd.read_csv(tmp_path / "faces.csv"), (tmp_path / "faces.json").read_text()
    assert len(faces) == window.document.analysis.judgement.kept.sum() > 0
    assert [entry["file_name"] for entry in json.loads(results)] == list(faces["file"])


def test_someone_elses_file_is_replaced_only_when_the_user_says_so(
    window, choose, settle, tmp_path
):
    (theirs := tmp_path / "theirs.csv").write_text("a year of work")
    posted = []
    window.document.messages.error = lambda _text, *, key, buttons: posted.append(buttons)
    choose("found as CSV", theirs)
    assert theirs.read_text() == "a year of work"
    posted[0]["Replace anyway"]()
    settle(window.document)
    assert theirs.read_text().startswith("file,")


def test_notes_can_be_left_out(window, choose, tmp_path):
    labels = window.document.labels
    labels.edit({0: replace(labels.current, note="my neighbour")}, "a note")
    for notes in (["my neighbour", ""], ["", ""]):
        choose("Export HDF5…", tmp_path / "out.h5")
        assert list(pd.read_hdf(tmp_path / "out.h5", "frames")["note"]) == notes
        choose("Leave names and notes out")
