"""Tells the user what is wrong with the recordings, and leads to the dialogs that mend it."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject

from facesieve.analysis.scale import scale_advice
from facesieve.core.pipeline.registry import registry
from facesieve.datasets.recordings.dataset import Recording
from facesieve.datasets.recordings.missing import field_message
from facesieve.gui.document import Document
from facesieve.gui.shell.opening import Opener, Request
from facesieve.gui.widgets.host import Host

_SETTINGS = "Recording settings…"
MOST_SAMPLED = 200  # frames of a recording, for the size of its faces


class RecordingChecks(QObject):
    def __init__(self, document: Document, host: Host, request: Request, opener: Opener) -> None:
        super().__init__(document)
        self._document, self._request, self._opener = document, request, opener
        self._host = host
        self._sized: set[Recording] = set()
        add = partial(host.actions.add, "File/dataset")
        hint = "File patterns, streams, depth unit, camera, frame range and stride"
        add(_SETTINGS, self._describe_visible, keys="Ctrl+,", hint=hint)
        add("Align and turn…", self._align, hint="Shift the depth onto the colour, or rotate both")
        add("Reload", partial(opener.open, request), keys="F5", hint="Look for new frames")
        document.analysis.measured.connect(self._check_face_size)
        document.labels.changed.connect(self._mention_store)
        self._mentioned_store = False
        self._report()

    def _report(self) -> None:
        dataset, messages = self._document.dataset, self._document.messages
        if problems := registry().problems:
            messages.error("\n".join(problems))
        if dataset.problems:
            tell = messages.error if dataset.unreadable else messages.notice
            tell("\n".join(dataset.problems))
        if self._request.labels is not None:
            shown = "No labels" if self._request.labels == "none" else self._request.labels
            own = partial(self._opener.open, replace(self._request, labels=None))
            text = f"{shown} in place of the dataset's own, to look at but not to edit."
            messages.notice(text, buttons={"Use its own labels": own})
        if incomplete := [recording for recording in dataset.recordings if recording.missing]:
            text = "\n".join(
                f"{recording.name}: {field_message(setting, cause)}"
                for recording in incomplete
                for setting, cause in recording.missing.items()
            )
            buttons = {_SETTINGS: partial(self._describe, incomplete[0])}
            messages.error(f"The depth is not in use. {text}", buttons=buttons)

    def _visible(self) -> Recording:
        return self._document.dataset.recording_of(self._document.frames.index)

    def _describe_visible(self) -> None:
        self._describe(self._visible())

    def _describe(self, recording: Recording, **details: object) -> None:
        self._opener.describe(self._request, recording=recording.path, **details)

    def _align(self) -> None:
        from facesieve.gui.importing.alignment_dialog import AlignmentDialog

        document, beside = self._document, self._request.store is None
        dialog = AlignmentDialog(
            document.dataset, document.frames.index, self._host.window, beside=beside
        )
        self._opener.open_after(dialog, self._request)

    def _mention_store(self) -> None:
        """At the first edit."""
        if self._mentioned_store or not self._document.labels.source.undo_description:
            return
        place = self._document.labels.source.place_of(self._document.frames.index)
        if place.reason == "read-only":
            self._mentioned_store = True
            text = (
                f"{place.recording.name} is read-only, so your labels are kept in {place.folder}."
            )
            self._document.messages.notice(text)

    def _check_face_size(self) -> None:
        """Once for each recording that is looked at, when enough of it has been measured."""
        judgement, recording = self._document.analysis.judgement, self._visible()
        sample = recording.frames[:MOST_SAMPLED]
        if judgement is None or recording in self._sized or not judgement.analysed[sample].all():
            return
        self._sized.add(recording)
        if advice := scale_advice(judgement, recording):
            buttons = {"Correct it…": partial(self._describe, recording, advice=advice)}
            self._document.messages.notice(f"{recording.name}: {advice.finding}", buttons=buttons)
