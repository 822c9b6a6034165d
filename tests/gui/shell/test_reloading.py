import threading
from dataclasses import replace

import pytest
from hand import wait_until

from facesieve.datasets.labels import recording_labels
from facesieve.datasets.labels.recording_stores import RecordingStores


@pytest.mark.parametrize("has_store", [False, True])
@pytest.mark.parametrize("few_frames", [0, 500])
def test_an_edit_made_while_the_dataset_is_read_again_shows_at_once(
    open_window, portraits, monkeypatch, few_frames, has_store
):
    monkeypatch.setattr(recording_labels, "FEW_FRAMES", few_frames)
    window = open_window(portraits(2))
    if has_store:
        window.document.labels.edit({0: replace(window.document.labels.current, note="a")}, "a")
    with monkeypatch.context() as patch:
        read = []
        patch.setattr(window.opener, "_hand_over", read.append)
        window.opener.open(window.workspace.request)
        wait_until(lambda: read)
    labels = window.document.labels
    labels.edit({0: replace(labels.current, note="late")}, "the note")
    window.opener.opened.emit(read[0])
    assert window.document.labels is not labels and window.document.labels.current.note == "late"


def test_a_large_store_is_not_read_in_the_windows_thread(open_window, portraits, monkeypatch):
    monkeypatch.setattr(recording_labels, "FEW_FRAMES", 0)
    window = open_window(portraits(2))
    labels, threads, load = window.document.labels, [], RecordingStores.load
    labels.edit({0: replace(labels.current, note="kept")}, "the note")
    wait_until(lambda: labels.complete)
    monkeypatch.setattr(
        RecordingStores, "load", lambda own: threads.append(threading.current_thread()) or load(own)
    )
    window.opener.open(window.workspace.request)
    wait_until(lambda: window.document.labels is not labels and window.document.labels.complete)
    assert threads and threading.main_thread() not in threads
    assert window.document.labels.current.note == "kept"
