import errno
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from label_support import face, labelled, make_pictures, open_labels, reads, with_faces

from facesieve.analysis.run import run
from facesieve.core.camera.orientation import Orientation
from facesieve.core.errors import FacesieveError
from facesieve.core.geometry import Box
from facesieve.core.labels.faces import Face, FrameLabels, Origin
from facesieve.core.pipeline.preset import Preset
from facesieve.datasets.labels import backups as label_backups
from facesieve.datasets.labels import recognition
from facesieve.datasets.labels import store as label_store
from facesieve.datasets.labels.dataset_labels import DatasetLabels
from facesieve.datasets.recordings.choices import Choices
from facesieve.datasets.recordings.dataset import OpenOptions, open_dataset
from support import shared

TESTS = Path(__file__).parents[2]
HEADER = "file,x,y,width,height,right_eye_x,right_eye_y,left_eye_x,left_eye_y,ignore\n"


@pytest.fixture
def folder(tmp_path):
    return make_pictures(tmp_path / "walk")


def store_of(folder):
    return folder / "facesieve-labels" / "labels.sqlite"


def test_nothing_is_written_before_the_first_edit(folder, home):
    labels = open_labels(folder)
    labels.edit({0: labels.get(0)}, "Change nothing")
    assert (labels.all(), labels.refresh(), labels.undo(), labels.backups(0)) == ({}, [], [], [])
    labels.close()
    assert sorted(path.name for path in folder.iterdir()) == ["a.png", "b.png", "c.png"]
    assert not list(home.iterdir())


frame_labels = st.builds(
    FrameLabels,
    faces=st.lists(st.builds(face, st.floats(0, 99), ignore=st.booleans()), max_size=3).map(tuple),
    checked=st.booleans(),
    note=st.text(max_size=3),
)
steps = st.dictionaries(st.integers(0, 3), frame_labels, min_size=1, max_size=2) | st.sampled_from(
    ["undo", "undo", "redo", "reopen", "refresh"]
)


@given(st.lists(steps, max_size=14))
def test_any_edits_undos_and_reopenings_match_a_list_of_states(sequence):
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary)
        make_pictures(root / "one", ["a.png", "b.png"])
        make_pictures(root / "two", ["a.png", "b.png"])
        (root / "one" / "labels.csv").write_text(HEADER + "a.png\n")
        labels = open_labels(root)
        states, now = [[FrameLabels(checked=True), *[FrameLabels()] * 3]], 0
        for step in sequence:
            if step == "undo":
                labels.undo()
                now = max(now - 1, 0)
            elif step == "redo":
                labels.redo()
                now = min(now + 1, len(states) - 1)
            elif step == "reopen":
                labels.close()
                labels, states, now = open_labels(root), [states[now]], 0
            elif step == "refresh":
                assert labels.refresh() == []
            else:
                labels.edit(step, "Edit")
                state = [step.get(index, old) for index, old in enumerate(states[now])]
                if state != states[now]:
                    states, now = [*states[: now + 1], state], now + 1
            assert [labels.get(index) for index in range(4)] == states[now]
        labels.close()
        on_disk = open_labels(root).all()
        assert [on_disk.get(index, FrameLabels()) for index in range(4)] == states[now]


def test_the_store_owns_a_frame_from_its_first_edit_even_when_empty(folder):
    table = HEADER + "a.png,1,2,30,40,,,,,0\nb.png,5,6,30,40,,,,,1\n"
    (folder / "labels.csv").write_text(table)
    labelled(folder, {0: FrameLabels()})
    assert list(open_labels(folder).all()) == [1]
    assert (folder / "labels.csv").read_text() == table


def test_a_recording_shows_the_same_labels_alone_through_a_parent_and_moved(tmp_path, folder):
    make_pictures(tmp_path / "other")
    labelled(tmp_path, {4: with_faces(20)})
    assert open_labels(folder).all() == {1: with_faces(20)}
    moved = open_labels(folder.rename(tmp_path / "stroll"))
    assert moved.all() == {1: with_faces(20)}
    assert not moved.problems


def test_a_renamed_container_keeps_its_labels(tmp_path):
    sample = next(shared("formats/ros1_registered").glob("*.bag"))
    labelled(bag := shutil.copyfile(sample, tmp_path / "walk.bag"), {0: with_faces(20)})
    labels = open_labels(bag.rename(tmp_path / "stroll.bag"))
    assert (labels.all(), labels.problems) == ({0: with_faces(20)}, [])
    assert open_labels(tmp_path).all() == {0: with_faces(20)}


@pytest.mark.parametrize("turns", [0, 1])
def test_a_runs_export_opens_again_as_labels_and_as_a_labelled_dataset(tmp_path, folder, turns):
    labels = open_labels(folder, OpenOptions(choices=Choices(turns=turns)))
    labels.edit(VERSION_1_LABELS, "Label")
    preset = Preset().with_only_detectors(["vj"]).with_only_filters([])
    result = run(labels.dataset, preset, labels=labels, workers=0, cache=False)
    result.export(export := tmp_path / "out.h5", pixels=True)
    assert DatasetLabels(labels.dataset, replacement=export).all() == VERSION_1_LABELS
    assert open_labels(export).all() == VERSION_1_LABELS
    assert open_labels(export, replacement=export).all() == VERSION_1_LABELS


def test_labels_of_a_vanished_frame_are_kept_and_a_stride_is_no_loss(tmp_path, folder):
    labelled(folder, {1: with_faces(20)})
    strided = open_labels(folder, OpenOptions(stride=2))
    assert (strided.all(), strided.problems) == ({}, [])
    (folder / "b.png").rename(tmp_path / "b.png")
    without = labelled(folder, {1: with_faces(60)})
    without.require_readable()
    assert "b.png" in without.problems[0]
    (tmp_path / "b.png").rename(folder / "b.png")
    assert open_labels(folder).all() == {1: with_faces(20), 2: with_faces(60)}


def test_a_changed_picture_is_reported_and_a_copied_one_is_not(tmp_path, folder):
    labelled(folder, {0: with_faces(20), 1: with_faces(30)})
    copy = shutil.copytree(folder, tmp_path / "copy", copy_function=shutil.copyfile)
    make_pictures(copy, ["b.png"], seed=5)
    labels = open_labels(copy)
    assert labels.all() == {0: with_faces(20)}
    assert [(o.kind, o.frame, o.labels) for o in labels.offers()] == [
        ("changed", 1, with_faces(30))
    ]
    assert "not shown: b.png." in labels.problems[0]


@pytest.mark.parametrize(
    "orientation", [Orientation(1), Orientation(0, True), Orientation(3, True)]
)
def test_no_turn_or_mirror_moves_a_label_off_its_pixel(folder, orientation):
    def colours_under_eyes(labels, index):
        (own,), colour = labels.get(index).faces, labels.dataset.load(index).colour
        return sorted(colour[round(y), round(x)].tolist() for x, y in (own.right_eye, own.left_eye))

    (folder / "c.eye").write_text("90 33 70 31")
    upright = labelled(folder, {0: with_faces(20)})
    turned = open_labels(folder, OpenOptions(choices=Choices(**asdict(orientation))))
    turned.edit({1: with_faces(40.1)}, "Draw")
    turned.edit({1: with_faces(60.3)}, "Move")
    assert turned.refresh() == []
    upright.refresh()
    for index in range(3):
        assert colours_under_eyes(turned, index) == colours_under_eyes(upright, index)


class TestTwoWindows:
    @pytest.fixture
    def windows(self, folder):
        labelled(folder, {0: with_faces(10, 40)})
        one, other = open_labels(folder), open_labels(folder)
        assert one.get(0) == other.get(0)
        return one, other

    def test_edits_of_one_frame_both_stay_and_each_undoes_its_own(self, folder, windows):
        one, other = windows
        one.edit({0: with_faces(11, 40, note="blurred")}, "Move")
        other.edit({0: with_faces(10, 40, 80, checked=True)}, "Add")
        assert other.get(0) == with_faces(11, 40, 80, checked=True, note="blurred")
        assert one.undo() == [0]
        assert open_labels(folder).get(0) == with_faces(10, 40, 80, checked=True)
        other.undo()
        assert open_labels(folder).get(0) == with_faces(10, 40)

    def test_two_versions_of_one_face_or_note_are_both_kept(self, windows):
        one, other = windows
        one.edit({0: with_faces(11, 40, note="one")}, "Move")
        other.edit({0: with_faces(12, 40, note="other")}, "Move")
        assert other.get(0) == with_faces(11, 40, 12, note="one\nother")

    def test_undo_leaves_a_face_that_the_other_has_moved_since(self, windows):
        one, other = windows
        one.edit({0: with_faces(11, 40)}, "Move")
        assert other.refresh() == [0]
        other.edit({0: with_faces(12, 40)}, "Move")
        assert one.undo() == []
        assert one.refresh() == [0]
        assert one.get(0) == with_faces(12, 40)

    def test_the_same_suggestion_accepted_twice_is_one_face(self, folder, windows):
        for window in windows:
            window.edit({0: with_faces(10, 40, 80)}, "Accept")
        windows[1].undo()
        assert open_labels(folder).get(0) == with_faces(10, 40, 80)

    def test_both_may_make_the_first_edit(self, tmp_path):
        folder = make_pictures(tmp_path / "fresh")
        one, other = open_labels(folder), open_labels(folder)
        assert one.all() == other.all() == {}
        one.edit({0: with_faces(10), 1: with_faces(20)}, "Add")
        other.edit({0: with_faces(50)}, "Add")
        assert other.refresh() == [0, 1]
        assert one.refresh() == [0]
        assert one.all() == other.all() == {0: with_faces(10, 50), 1: with_faces(20)}


class TestFailedWrites:
    def test_when_locking_fails_the_message_helps_and_a_retry_saves(self, folder, monkeypatch):
        """h5py 1101"""
        monkeypatch.setattr(label_store, "LOCK_WAIT_S", 0)
        labels = labelled(folder, {0: with_faces(10)})
        with closing(sqlite3.connect(store_of(folder), isolation_level=None)) as holder:
            holder.execute("BEGIN EXCLUSIVE")
            with pytest.raises(FacesieveError, match=r"labels\.sqlite.*locked.*--store"):
                labels.edit({0: with_faces(10, 50)}, "Add")
            assert (labels.unsaved, labels.get(0)) == ([0], with_faces(10, 50))
            latecomer = open_labels(folder)
            with pytest.raises(FacesieveError, match="locked"):
                latecomer.require_readable()
        labels.retry()
        assert labels.unsaved == []
        assert latecomer.refresh() == [0]
        assert (latecomer.all(), latecomer.problems) == ({0: with_faces(10, 50)}, [])

    def test_a_full_disk_keeps_every_edit_for_the_retry(self, folder, monkeypatch):
        def connect_to_full_disk(*arguments, **keywords):
            database = connect(*arguments, **keywords)
            database.execute("PRAGMA max_page_count = 1")
            return database

        labels, connect = labelled(folder, {0: with_faces(10)}), sqlite3.connect
        long = FrameLabels(note="long " * 5000)
        with monkeypatch.context() as patch:
            patch.setattr(sqlite3, "connect", connect_to_full_disk)
            for changes in ({1: long}, {2: with_faces(30)}):
                with pytest.raises(FacesieveError, match=r"full.*free space"):
                    labels.edit(changes, "Edit")
        assert open_labels(folder).all() == {0: with_faces(10)}
        labels.retry()
        assert open_labels(folder).all() == {0: with_faces(10), 1: long, 2: with_faces(30)}

    def test_an_unplugged_drive_is_not_taken_for_no_labels(self, tmp_path, folder):
        labels = labelled(folder, {0: with_faces(10)})
        labels.all()
        folder.rename(tmp_path / "away")
        assert (labels.refresh(), labels.get(0)) == ([], with_faces(10))
        with pytest.raises(FacesieveError, match="connected"):
            labels.edit({0: with_faces(20)}, "Move")
        (tmp_path / "away").rename(folder)
        labels.retry()
        assert open_labels(folder).all() == {0: with_faces(20)}

    def test_a_kill_in_mid_save_leaves_the_previous_state(self, folder):
        """sleap 2379. The edit is so large that SQLite has begun to write it into the store."""
        labelled(folder, {0: with_faces(10)})
        size = store_of(folder).stat().st_size
        script = f"""
import os, pathlib
from facesieve.datasets.labels.rows import FrameLabels, FrameRecord, FrameState, PictureRecord, Row
from facesieve.datasets.labels.store import LabelStore
record = FrameRecord(FrameState(FrameLabels(note="x" * 3_000_000)))
with LabelStore(pathlib.Path({str(store_of(folder))!r})).update() as connection:
    connection.begin_revision()
    for name in ("a.png", "b.png"):
        connection.put(Row(name, PictureRecord((1, 1), "", ""), record))
    os._exit(9)
"""
        assert subprocess.run([sys.executable, "-c", script]).returncode == 9
        assert store_of(folder).stat().st_size > size
        labels = open_labels(folder)
        assert (labels.all(), labels.problems) == ({0: with_faces(10)}, [])


class TestElsewhere:
    def test_a_read_only_recording_is_labelled_over_what_it_has(self, tmp_path, folder, home):
        """labelImg 746"""
        labelled(folder, {0: with_faces(10), 1: with_faces(20)})
        before = store_of(folder).read_bytes()
        for path in (store_of(folder), store_of(folder).parent, folder):
            path.chmod(0o555)
        place = labelled(folder, {1: with_faces(30)}).place_of(0)
        assert place.reason == "read-only"
        assert place.folder.is_relative_to(home)
        assert store_of(folder).read_bytes() == before
        folder.chmod(0o755)
        moved = folder.rename(tmp_path / "moved")
        assert open_labels(moved).all() == {0: with_faces(10), 1: with_faces(30)}

    def test_a_drive_that_refuses_only_when_tried_is_read_only_too(self, folder, monkeypatch):
        def refusing(path, *arguments, **keywords):
            if path.parent == folder:
                raise OSError(errno.EROFS, "Read-only file system")
            make_folder(path, *arguments, **keywords)

        make_folder = Path.mkdir
        monkeypatch.setattr(Path, "mkdir", refusing)
        assert labelled(folder, {0: with_faces(10)}).place_of(0).reason == "read-only"
        assert open_labels(folder).all() == {0: with_faces(10)}

    def test_a_chosen_folder_follows_a_move_by_the_pictures_not_their_names(self, tmp_path, folder):
        stores = tmp_path / "stores"
        labelled(folder, {0: with_faces(10)}, store_folder=stores)
        assert open_labels(folder).all() == {}
        moved, stranger = folder.rename(tmp_path / "moved"), make_pictures(tmp_path / "s", seed=1)
        assert open_labels(stranger, store_folder=stores).all() == {}
        labelled(moved, {1: with_faces(20)}, store_folder=stores)
        assert len(open_labels(moved, store_folder=stores).all()) == 2

    def test_an_edited_copy_does_not_weigh_the_stores_of_other_copies(
        self, tmp_path, folder, monkeypatch
    ):
        stores = tmp_path / "stores"
        copies = [shutil.copytree(folder, tmp_path / f"copy {n}") for n in range(5)]
        for number, copy in enumerate(copies):
            labelled(copy, {0: with_faces(10 + number)}, store_folder=stores)
        weighed, is_most = [], recognition._is_most
        monkeypatch.setattr(recognition, "_is_most", lambda *a: weighed.append(a) or is_most(*a))
        assert open_labels(copies[2], store_folder=stores).all() == {0: with_faces(12)}
        assert 0 < len(weighed) < len(copies)


DAMAGE = {
    "emptied": lambda content: b"",
    "truncated": lambda content: content[: len(content) // 2],
    "overwritten": lambda content: b"not a database" * 999,
    "one digit": lambda content: content.replace(b'"right_eye":[10.0', b'"right_eye":[70.0'),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_store_is_reported_left_alone_and_restored(folder, damage):
    labelled(folder, {0: with_faces(10)})
    damaged = DAMAGE[damage](store_of(folder).read_bytes())
    store_of(folder).write_bytes(damaged)
    labels = open_labels(folder)
    with pytest.raises(FacesieveError, match=r"labels\.sqlite is damaged"):
        labels.require_readable()
    with pytest.raises(FacesieveError, match="restore a backup"):
        labels.edit({1: with_faces(20)}, "Add")
    assert store_of(folder).read_bytes() == damaged

    assert labels.restore(0, labels.backups(0)[0]) == [0]
    assert labels.problems == []
    assert open_labels(folder).all() == {0: with_faces(10), 1: with_faces(20)}
    assert [path.read_bytes() for path in store_of(folder).parent.glob("replaced-*")] == [damaged]


def test_restoring_a_sound_store_can_be_undone(folder):
    labelled(folder, {0: with_faces(10)})
    labels = labelled(folder, {0: FrameLabels(), 1: with_faces(20)})
    assert labels.restore(0, labels.backups(0)[-1]) == [0, 1]
    assert open_labels(folder).all() == {0: with_faces(10)}
    labels.undo()
    assert open_labels(folder).all() == {1: with_faces(20)}


def test_what_a_restore_replaces_is_backed_up(folder):
    with open_labels(folder) as labels:
        labels.edit({0: with_faces(10)}, "Add")
        labels.close()  # which waits for the first backup
        labels.edit({1: with_faces(20)}, "Add")
        labels.restore(0, labels.backups(0)[-1])
    labels.restore(0, labels.backups(0)[1])
    assert labels.all() == {0: with_faces(10), 1: with_faces(20)}


def test_the_backup_of_a_windows_large_edit_waits_but_not_past_closing(folder, monkeypatch):
    monkeypatch.setattr(label_backups, "CALM_AFTER_S", 60)
    monkeypatch.setattr("facesieve.datasets.labels.label_editor.HASHED_AT_ONCE", 1)
    with open_labels(folder) as labels:
        labels.is_interactive = True
        labels.edit({0: with_faces(10), 1: with_faces(20)}, "Add")
        labels.retry()
        assert open_labels(folder).all() == labels.all() and labels.backups(0) == []
        labels.is_interactive = False  # so that closing waits for the copy
    assert len(labels.backups(0)) == 1


def test_a_deleted_store_points_to_its_backups(folder):
    labelled(folder, {0: with_faces(10)})
    store_of(folder).unlink()
    labels = open_labels(folder)
    assert labels.all() == {}
    assert "backups" in labels.problems[0]
    labels.restore(0, labels.backups(0)[0])
    assert (labels.all(), labels.problems) == ({0: with_faces(10)}, [])


def test_a_store_folder_deleted_while_open_is_written_again_whole(folder):
    (folder / "labels.csv").write_text(HEADER + "c.png,1,1,9,9,,,,,0\n")
    labels = labelled(folder, {0: with_faces(10), 1: with_faces(20), 2: FrameLabels()})
    labels.all()
    shutil.rmtree(store_of(folder).parent)
    labels.edit({1: with_faces(20, 50)}, "Add")
    assert labels.unsaved == []
    assert open_labels(folder).all() == {0: with_faces(10), 1: with_faces(20, 50)}


@pytest.mark.parametrize("stride", [1, 2])
def test_a_missing_store_that_was_read_in_part_is_not_replaced(tmp_path, folder, stride):
    labelled(folder, {0: with_faces(10), 1: with_faces(20)})
    labels = DatasetLabels(open_dataset(folder, OpenOptions(stride=stride)))
    assert (labels.all()[0] if stride > 1 else labels.get(0)) == with_faces(10)
    away = store_of(folder).parent.rename(tmp_path / "away")
    with pytest.raises(FacesieveError, match="moved or deleted"):
        labels.edit({0: with_faces(30)}, "Move")
    away.rename(store_of(folder).parent)
    labels.retry()
    assert open_labels(folder).all() == {0: with_faces(30), 1: with_faces(20)}


def test_backups_roll_but_keep_earlier_days_and_no_damage(folder):
    labels = labelled(folder, {0: with_faces(10)})
    store, first = labels.place_of(0).store, labels.backups(0)[0].path
    old = first.rename(first.with_name("20200101T120000.000000Z.sqlite"))
    for _ in range(label_backups.KEPT_LATEST + 3):
        label_backups.back_up(store)
    backups = labels.backups(0)
    assert (len(backups), backups[-1].path) == (label_backups.KEPT_LATEST + 1, old)
    store.path.write_bytes(DAMAGE["one digit"](store.path.read_bytes()))
    with pytest.raises(FacesieveError, match="damaged"):
        label_backups.back_up(store)
    assert labels.backups(0) == backups


def test_a_newer_store_is_refused_and_left_alone(folder):
    labelled(folder, {0: with_faces(10)})
    with closing(sqlite3.connect(store_of(folder))) as database:
        database.execute("PRAGMA user_version = 3")
    content, labels = store_of(folder).read_bytes(), open_labels(folder)
    for action in (
        labels.require_readable,
        lambda: labels.edit({1: with_faces(20)}, "Add"),
        lambda: labels.restore(0, labels.backups(0)[0]),
    ):
        with pytest.raises(FacesieveError, match=r"version 3.*Update Facesieve"):
            action()
    assert store_of(folder).read_bytes() == content


def test_a_store_of_format_version_1_opens_whole(tmp_path):
    """The fixture is never made anew: it stands for what users already have."""
    labels = open_labels(shutil.copytree(TESTS / "fixtures" / "label_store_1", tmp_path / "old"))
    assert labels.all() == VERSION_1_LABELS
    assert labels.problems == []
    labels.edit({1: replace(labels.get(1), note="new")}, "Note")
    assert open_labels(tmp_path / "old").get(1) == FrameLabels(checked=True, note="new")


VERSION_1_LABELS = {
    0: FrameLabels(
        (
            Face(Box(0.5, 1.25, 6, 7), (2.25, 3.0), (5.0, 3.125), False, Origin.ACCEPTED, "Zoë"),
            Face(Box(8, 1, 4, 5), None, (10.0, 3.0), True, Origin.DRAWN),
        ),
        flagged=True,
        note="two lines\nof 注記",
    ),
    1: FrameLabels(checked=True),
}


class TestLabelFiles:
    def test_a_bad_row_is_named_and_spoils_only_its_frames_check(self, folder):
        rows = "a.png,1,2,30,40,,,,,0\na.png,1,two,30,40,,,,,0\nb.png,1,2,30,40,,,,,0\n"
        (folder / "labels.csv").write_text(HEADER + rows)
        (folder / "c.eye").write_text("#LX LY RX RY\n1 2 3")
        labels = open_labels(folder)
        assert [(len(f.faces), f.checked) for f in labels.all().values()] == [(1, False), (1, True)]
        with pytest.raises(FacesieveError, match=r"(?s)labels\.csv, line 3: y is 'two'.*c\.eye"):
            labels.require_readable()

    def test_a_replacement_hides_the_rest_and_cannot_be_edited(self, tmp_path, folder):
        labelled(folder, {0: with_faces(10)})
        (other := tmp_path / "other.csv").write_text(HEADER + "b.png\n")
        assert open_labels(folder, replacement="none").all() == {}
        labels = open_labels(folder, replacement=other)
        assert labels.all() == {1: FrameLabels(checked=True)}
        assert all(reads(labels, path) for path in (other, store_of(folder), folder / "a.png"))
        assert not reads(labels, shutil.copy(other, tmp_path / "copy.csv"))
        with pytest.raises(FacesieveError, match="cannot be edited"):
            labels.edit({0: FrameLabels()}, "Clear")

    @pytest.mark.parametrize("content", [None, "a,b\n1,2\n", HEADER + "elsewhere.png\n"])
    def test_a_replacement_that_gives_nothing_is_refused(self, tmp_path, folder, content):
        if content:
            (tmp_path / "other.csv").write_text(content)
        with pytest.raises(FacesieveError, match=r"other\.csv"):
            open_labels(folder, replacement=tmp_path / "other.csv").require_readable()


def test_a_few_kills_at_random_moments_lose_nothing():
    script = TESTS.parent / "benchmarks" / "kills.py"
    result = subprocess.run(
        [sys.executable, script, "--kills", "6"], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_files_of_a_replacement_folder_are_inputs(tmp_path, folder):
    theirs = tmp_path / "theirs"
    theirs.mkdir()
    (theirs / "a.eye").write_text("30 20 10 20")
    (theirs / "out.h5").touch()
    labels = open_labels(folder, replacement=theirs)
    assert list(labels.all()) == [0]
    assert reads(labels, theirs / "a.eye")
    assert not reads(labels, theirs / "out.h5")


def test_an_unclosed_quote_does_not_swallow_the_rows_after_it(folder):
    rows = 'file,x,y,width,height,note\na.png,1,1,9,9,"blurred{}\nb.png,2,2,9,9,'
    (folder / "labels.csv").write_text(rows.format(""))
    with pytest.raises(FacesieveError, match=r"labels\.csv, line 2: a quote is never closed"):
        open_labels(folder).require_readable()
    (folder / "labels.csv").write_text(rows.format('"'))
    assert list(open_labels(folder).all()) == [0, 1]
