"""The controls and the tabs, worked with mouse and keys on the synthetic scene."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hand import Hand, wait_until
from PySide6.QtCore import QPoint, QTimer
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog, QFileDialog

import facesieve
from facesieve.core.evaluation.bounds import quantities
from facesieve.core.evaluation.examples import OVERALL, detector_queries, filter_queries
from facesieve.core.evaluation.wording import method_text, method_title
from facesieve.core.pipeline.preset import Preset
from facesieve.core.pipeline.preset_file import load_preset
from facesieve.gui.workbench.controls import Controls
from facesieve.gui.workbench.gallery import Gallery
from facesieve.gui.workbench.live import LiveView
from facesieve.gui.workbench.opinions import FILTER
from facesieve.gui.workbench.presets import Presets
from facesieve.gui.workbench.tuning_dialog import TuningDialog

PRESET = Preset().with_only_detectors(["net"]).with_only_filters(["size", "std"])
LOSES_FACES = PRESET.with_limits("size", "width", high=0.1)


class Bench(Hand):
    def __init__(self, window, settle):
        super().__init__(window)
        self.document, self._settle = window.document, settle
        self.controls = window.findChild(Controls)
        self.key("F7")
        self.settle()

    @property
    def judgement(self):
        return self.document.analysis.judgement

    @property
    def preset(self):
        return self.document.settings.preset

    def settle(self):
        self._settle(self.document)
        wait_until(
            lambda: all(v.current for v in self.window.findChildren(LiveView) if v.isVisible())
        )
        self._settle(self.document)

    def press(self, widget, place=None):
        self.click_on(widget, place)
        self.settle()

    def pick(self, view, row, column=0):
        self.press(view.viewport(), view.visualRect(view.model().index(row, column)).center())

    def tab(self, title):
        view = self.window.host.tabs.open(title)
        self.settle()
        return view

    def front_tab(self):
        return self.window.host.tabs.tabText(self.window.host.tabs.currentIndex())

    def type_in(self, field, text):
        field.setFocus()
        field.clear()
        QTest.keyClicks(field, text)
        self.key("Return")

    def choose(self, text):
        next(a for _, a in self.window.host.actions.menus.entries() if a.text() == text).trigger()
        self.settle()


@pytest.fixture
def bench(open_window, settle, synthetic):
    return lambda preset=PRESET, **options: Bench(
        open_window(synthetic, preset=preset, **options), settle
    )


@pytest.fixture
def save_as(monkeypatch):
    def answer(path):
        monkeypatch.setattr(QFileDialog, "exec", lambda _: True)
        monkeypatch.setattr(QFileDialog, "selectedFiles", lambda _: [str(path)])
        return path

    return answer


def test_limits_are_dragged_typed_reset_and_undone(bench):
    hand = bench()
    size, before = hand.controls.filters["size"], hand.judgement.totals
    assert hand.window.minimumSizeHint().width() <= 1366
    assert size.faces.mapTo(hand.window, size.faces.rect().topRight()).x() < 1366
    hand.press(size.fold)
    histogram = size.editors[0].histogram
    assert histogram.counts[0].sum() == before.hits > 0
    hand.drag_on(histogram, *(QPoint(round(histogram.x_of(x)), 30) for x in (0.28, 0.1)))
    assert hand.preset.filters["size"].limits["width"].high == pytest.approx(0.1, rel=0.05)
    assert (hand.judgement.totals.hits, size.faces.text()) == (0, f"−{before.hits}")
    hand.document.history.undo()
    assert hand.preset == PRESET and not hand.document.history.done

    low, high = size.editors[0].fields.values()
    hand.type_in(low, "9 cm")
    hand.type_in(high, "")
    assert hand.preset.filters["size"].limits["width"] == (0.09, math.inf)
    for wrong in ("0,1", "70", "1 kg", "nan"):
        hand.type_in(low, wrong)
        assert f"from 0.01 to 5 m, not '{wrong}'" in hand.document.messages.standing["entry"].text
        assert low.text() == "0.09 m"

    hand.press(size.solo)
    assert hand.document.overlays.solo == "size"
    hand.press(next(b for b in size.findChildren(type(size.solo)) if b.text() == "Reset"))
    assert hand.preset == PRESET
    hand.press(hand.controls.filters["std"].fold)
    assert not size.fold.isChecked() and hand.document.overlays.solo is None


def test_detectors_and_methods_follow_their_controls(bench, monkeypatch, tmp_path):
    hand = bench()
    net, measured, count = (
        hand.controls.detectors["net"],
        hand.judgement.measurements,
        len(hand.judgement),
    )
    net.threshold.slider.setFocus()
    hand.key("End")
    assert hand.preset.detectors["net"].threshold == quantities("net")[0].measurement.span[1]
    assert len(hand.judgement) < count and hand.judgement.measurements.has_rows_of(measured)
    hand.press(hand.controls.filters["std"].box, QPoint(8, 10))
    assert hand.preset.enabled_filters == ["size"]

    forms = hand.controls.forms
    forms["Merging"].unit.activated.emit(1)
    forms["Segmentation"].automatic.click()
    forms["Segmentation"].sliders["bandwidth"].field.entered.emit(1.5)
    forms["Eyes and scanning"].eyes.activated.emit(3)
    forms["Eyes and scanning"].guided.click()
    preset = hand.preset
    assert (preset.merging.radius, preset.merging.unit, preset.eyes, preset.guided) == (
        30,
        "px",
        "fixed",
        True,
    )
    assert (preset.segmentation.weight, preset.segmentation.bandwidth) == (None, 1.5)

    hand.press(hand.controls.detector_list.more)
    own, table = hand.controls.detectors["csv"], tmp_path / "found.csv"
    table.write_text("file,x,y,width,height,score\ncolor/synthetic_0.jpg,5,5,40,40,-90\n")
    for answer in ("", str(table)):
        monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_, answer=answer: (answer, ""))
        hand.press(own.box, QPoint(8, 10))
        assert own.box.isChecked() == hand.preset.detectors["csv"].enabled == bool(answer)
    assert hand.judgement.found_by["csv"].sum() == 1
    assert "Used 1 of 1 row of" in hand.document.messages.standing["detections"].text
    assert own.threshold.quantity.measurement.span[0] == -90


def test_the_inspector_has_the_metres_of_a_label_that_nothing_found(bench, synthetic):
    hand = bench(PRESET.with_only_detectors([]))
    hand.document.selection.select_face(0, 0)
    facts = dict(hand.tab("Inspector").case.facts)
    exported = facesieve.run(synthetic, Preset(), workers=0).table("labels")
    assert facts["Head"].endswith(f"z {exported['z_m'][0]:.2f} m")
    assert facts["Right eye"].endswith(f"z {exported['right_eye_z_m'][0]:.2f} m")
    assert 58 < int(facts["Eyes apart"].removesuffix(" mm")) < 68


def test_the_frames_overview_is_empty_during_quick_steps_and_then_shows_the_last(bench):
    hand = bench(PRESET)
    model = hand.tab("Inspector").overview.model
    assert set(model.examples.frames) == {0}
    for index in (1, 0, 1):
        hand.document.frames.go_to(index)
    assert model.rowCount() == 0
    hand.settle()
    assert set(model.examples.frames) == {1}


def test_a_lost_face_is_explained_and_brought_back(bench):
    hand = bench(LOSES_FACES)
    hand.press(hand.controls.filters["size"].faces)
    assert hand.front_tab() == "Gallery"
    gallery = hand.tab("Gallery")
    lost = gallery.model.examples
    assert hand.controls.filters["size"].faces.text() == f"−{gallery.model.rowCount()}"
    hand.pick(gallery.list, len(lost) - 1)
    assert (
        hand.document.frames.index == lost.frames[-1] and hand.document.selection.face is not None
    )

    inspector = hand.tab("Inspector")
    assert inspector.account.title.text() == "A filter rejected it"
    first = inspector.opinions.topLevelItem(0)
    assert (first.text(0), first.text(1)) == (method_title("size"), "rejects")
    assert "Ruler" in inspector.evidence.view.tiles[0][0].title
    assert dict(inspector.case.facts)["Head"].endswith(" m")
    assert not hand.document.overlays.evidence  # it would hide the label's eyes
    hand.pick(inspector.opinions, 1)
    assert (
        inspector.opinions.selectedItems()[0].data(0, FILTER) == inspector.evidence.filter == "std"
    )
    assert "relief" in hand.document.overlays.evidence[0][0].title

    remedy, before = inspector.case.remedies[0], hand.judgement.totals
    hand.press(inspector.account.apply_buttons[0])
    after = hand.judgement.totals
    assert inspector.account.title.text() == "Found"
    assert (after.hits - before.hits, after.false_positives - before.false_positives) == (
        remedy.faces,
        remedy.false_positives,
    )
    hand.tab("Gallery")
    assert not hand.document.overlays.evidence
    assert gallery.model.rowCount() == len(lost) - remedy.faces


def test_a_false_positive_is_removed_at_the_stated_cost(bench):
    hand = bench(PRESET.with_only_filters(["std"]))
    hand.press(hand.window.workspace.status.score.false_positives)
    gallery = hand.tab("Gallery")
    small = gallery.list.visualRect(gallery.model.index(0)).width()
    gallery.size_slider.setValue(gallery.size_slider.maximum())
    assert gallery.list.visualRect(gallery.model.index(0)).width() > 2 * small
    gallery.size_slider.setValue(0)
    hand.pick(gallery.list, 0)
    inspector, before = hand.tab("Inspector"), hand.judgement.totals
    hand.press(inspector.evidence.view)
    (enlarged,) = inspector.findChildren(QDialog)
    assert enlarged.height() > 2 * inspector.evidence.view.height() or enlarged.width() > 900
    enlarged.reject()
    remedy = inspector.case.remedies[0]
    hand.press(inspector.account.apply_buttons[0])
    after = hand.judgement.totals
    assert after.false_positives - before.false_positives == remedy.false_positives < 0
    assert after.hits - before.hits == remedy.faces == 0


def test_ap_is_pending_in_a_drag_and_the_counts_are_not(bench):
    hand = bench()
    score, before = hand.window.workspace.status.score, hand.judgement.totals
    assert score.ap.text() == f"AP {before.ap50:.1%}" and "95% interval" in score.ap.toolTip()
    hand.document.settings.drag(LOSES_FACES)
    assert (score.rate.text(), score.ap.text()) == ("Found 0.0%", "AP …")
    hand.document.settings.set(LOSES_FACES)
    hand.settle()
    assert score.ap.text() == "AP 0.0%"


def test_each_slice_opens_its_gallery(bench):
    hand = bench(PRESET.with_only_filters([]))
    results = hand.tab("Results")
    results.open_page("Slices")
    hand.settle()
    for place in range(results.slicing.count()):
        results.slicing.setCurrentIndex(place)
        results.slicing.activated.emit(place)
        hand.settle()
        table = results.table.table
        assert table.title == results.slicing.currentText()
        assert sum(int(row[1].text) for row in table.rows) == hand.judgement.totals.hits
        if table.title in ("Brightness", "Depth coverage", "Distance"):
            number = next(n for n, row in enumerate(table.rows) if row[1].text != "0")
            assert table.rows[number][0].text != "Unknown"
            hand.pick(results.table, number, 1)
            assert hand.tab("Gallery").model.rowCount() == int(table.rows[number][1].text)
            hand.tab("Results")


def test_every_gallery_is_drawn_even_of_detections_that_are_no_candidates(bench):
    hand = bench(PRESET.with_only_filters([]))
    gallery, counts = hand.tab("Gallery"), {}
    added = detector_queries(*hand.judgement.preset.enabled_detectors)
    for query in (*OVERALL.values(), *filter_queries("size").values(), *added.values()):
        gallery.show_query(query)
        hand.settle()
        gallery.grab()
        counts[query] = gallery.model.rowCount()
    assert counts[added["false"]] == counts[OVERALL["false"]] > 0


def test_a_gallery_that_shrinks_under_its_selection_leads_nowhere(bench):
    hand = bench(LOSES_FACES)
    hand.press(hand.controls.filters["size"].faces)
    gallery = hand.tab("Gallery")
    gallery.list.setCurrentIndex(gallery.model.index(gallery.model.rowCount() - 1))
    gallery.list.setFocus()
    examples, selection = gallery.model.examples, hand.document.selection
    selection.clear()
    gallery.present((examples.where(examples.frames == 0), True))
    assert (selection.face, selection.candidate) == (None, None)


def test_the_table_and_the_cloud_follow_the_selection(bench, save_as, tmp_path):
    hand = bench()
    candidates = hand.tab("Candidates")
    assert candidates.model.rowCount() == len(hand.judgement.candidates_in(0))
    candidates.scope.setCurrentIndex(1)
    hand.settle()
    header = candidates.table.horizontalHeader()
    hand.press(header.viewport(), QPoint(header.sectionViewportPosition(4) + 20, 8))
    widths = hand.judgement["size_width"]
    assert (np.diff(widths[candidates.model.listing.candidates]) >= 0).all()
    hand.type_in(candidates.header.fields["Outcome"], "hit")
    hand.settle()
    assert candidates.model.rowCount() == hand.judgement.totals.hits
    candidates.header.fields["Outcome"].clear()
    hand.settle()
    hand.pick(candidates.table, 0, 1)
    assert hand.document.selection.candidate == widths.argmin()

    view = hand.tab("3-D")
    assert np.ptp(view.cloud.outline[:, 0]) == pytest.approx(widths.min(), rel=1e-3)
    oblique = view.grab().toImage()
    hand.drag_on(view, QPoint(400, 100), QPoint(470, 76))
    assert (view.yaw, view.pitch) == (0, 0) and view.grab().toImage() != oblique
    picture = save_as(tmp_path / "cloud.png")
    view.actions()[0].trigger()
    assert QImage(str(picture)).size() == view.grab().size()


def test_results_reorder_open_examples_and_cost_nothing_while_hidden(bench, monkeypatch):
    hand = bench()
    results = hand.tab("Results")
    results.open_page("Funnel")
    hand.settle()
    size, std = map(method_text, ("size", "std"))
    names = lambda: [row[0].text for row in results.table.table.rows]  # noqa: E731
    assert names() == ["No filter", size, std]
    hand.pick(results.table, 2)
    hand.press(results.earlier)
    assert names() == ["No filter", std, size] and hand.preset.enabled_filters == [
        "std",
        "size",
    ]
    for page in range(results.pages.count()):
        results.pages.setCurrentRow(page)
        hand.settle()
        assert results.table.table.rows or results.note.text()
    for title, curves in (("Precision, recall", 3), ("Eye accuracy", 1)):
        results.open_page(title)
        hand.settle()
        assert len(results.plot.view.listDataItems()) == curves

    results.open_page("Funnel")
    hand.settle()
    left = results.table.table.rows[0][5].text
    hand.pick(results.table, 0, 5)
    assert hand.front_tab() == "Gallery" and hand.tab("Gallery").model.rowCount() == int(left) > 0

    hand.tab("3-D")
    for view in (results, hand.window.findChild(Gallery)):
        monkeypatch.setattr(view, "work", lambda: pytest.fail("a hidden tab worked"))
    hand.document.settings.set(LOSES_FACES)
    wait_until(lambda: not any(timer.isActive() for timer in results.findChildren(QTimer)))
    assert not results.current
    hand.settle()


def test_presets_are_saved_loaded_pinned_and_compared(bench, save_as, tmp_path):
    hand = bench()
    presets, hits = hand.window.findChild(Presets), hand.judgement.totals.hits
    file = save_as(tmp_path / "R&D.toml")
    hand.choose("Save as…")
    assert load_preset(file) == PRESET and presets.chooser.text() == "Preset: R&&D"

    hand.press(presets.pin_button)
    hand.document.settings.set(replace(LOSES_FACES, eyes="fixed"))  # which is measured anew
    results = hand.tab("Results")
    rows = {row[0].text: [cell.text for cell in row[1:]] for row in results.table.table.rows}
    assert rows["Faces found"] == [str(hits), "0", "0", str(hits)]
    assert rows["Eyes"] == ["auto", "fixed"] and presets.chooser.text().endswith("*")
    hand.pick(results.table, 0, 4)
    assert hand.tab("Gallery").model.rowCount() == hits
    hand.choose("Back to pinned")
    assert hand.preset == PRESET

    file.write_text("[filters.size]\nwidht_max = 0.2\n")
    presets.load(file)
    assert "widht_max" in hand.document.messages.standing["preset"].text and hand.preset == PRESET
    report = save_as(tmp_path / "report.html")
    hand.choose("Report…")
    assert "Comparison" in report.read_text("utf-8")


def test_the_pinned_preset_survives_a_restart_and_is_measured(bench):
    first = bench(replace(PRESET, eyes="fixed"))
    first.press(first.window.findChild(Presets).pin_button)
    pinned = first.judgement.totals
    first.window.close()

    hand = bench(LOSES_FACES)
    assert hand.window.findChild(Presets).pin_button.isChecked()
    results = hand.tab("Results")
    results.open_page("Comparison")
    wait_until(lambda: results.table.table.note.startswith("This compares the 3 checked frames"))
    assert [cell.text for cell in results.table.table.rows[0][1:3]] == [str(pinned.hits), "0"]


def test_the_window_compares_with_an_export(bench, synthetic, tmp_path, monkeypatch):
    earlier = facesieve.run(synthetic, PRESET, workers=0)
    earlier.export(tmp_path / "earlier.h5")
    hand = bench(LOSES_FACES)
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (tmp_path / "earlier.h5", ""))
    hand.choose("Compare with an export…")
    table, hits = hand.tab("Results").table, str(earlier.totals.hits)
    assert table.table.header[1] == "earlier.h5"
    assert [cell.text for cell in table.table.rows[0]] == ["Faces found", hits, "0", "0", hits]
    hand.pick(table, 0, 4)
    assert hand.tab("Gallery").model.rowCount() == int(hits)


def test_tuning_changes_nothing_until_it_is_used(bench):
    loose = PRESET.with_limits("size", "width", high=5).with_limits("size", "height", high=5)
    hand = bench(loose)
    hand.choose("Auto-tune…")
    dialog = hand.window.findChild(TuningDialog)
    assert "Too few labels" in dialog.warnings.text() and hand.preset == loose
    dialog.loss.setValue(10)
    dialog.switch.setChecked(False)
    hand.settle()
    bound = dialog.tuning.changed[0]
    box = dialog.settings.visualRect(dialog.settings.indexFromItem(dialog.items[bound.name], 3))
    for locked in (True, False):
        hand.press(dialog.settings.viewport(), QPoint(box.left() + 9, box.center().y()))
        assert (bound not in dialog.tuning.changed) == locked
    tuning = dialog.tuning
    hand.press(dialog.use)
    assert hand.preset == tuning.preset and hand.judgement.totals == tuning.after
    assert tuning.after.false_positives < tuning.before.false_positives
    assert hand.front_tab() == "Results"
    assert "fitted" in hand.window.workspace.status.score.scored.text()
    assert hand.tab("Results").caveats.text() == "Flattered: see Summary"
    assert "tuned limits were fitted on 3" in hand.tab("Results").caveats.toolTip()


def test_a_limit_that_is_set_by_hand_marks_the_scored_frames(bench):
    hand = bench()
    scored = hand.window.workspace.status.score.scored
    hand.controls.unfold("size")
    field = next(iter(hand.controls.filters["size"].editors[0].fields.values()))
    field.entered.emit(0.05)
    hand.settle()
    assert "fitted" in scored.text()
    hand.key("Ctrl+Z")
    hand.settle()
    assert "fitted" not in scored.text() and not hand.preset.tuned_on


def test_a_saved_picture_of_flattered_figures_says_so(bench, save_as, tmp_path):
    hand, heights = bench(), []
    hand.controls.unfold("size")
    editor, table = hand.controls.filters["size"].editors[0], hand.tab("Results").table
    for _ in range(2):
        for view in (editor.histogram, table):
            path = save_as(tmp_path / "saved.png")
            view.actions()[-1].trigger()
            heights.append(QImage(str(path)).height() - view.height())
        next(iter(editor.fields.values())).entered.emit(0.05)
        hand.settle()
    assert heights[0] == 0 < heights[1] < heights[3] and heights[2] > 0


def test_it_is_of_use_before_any_label(bench):
    hand = bench(labels="none")
    size, rejected = hand.controls.filters["size"], hand.judgement.rejected_by("size").sum()
    assert rejected and size.removed.text() == f"−{rejected}"
    hand.press(size.removed)
    assert hand.tab("Gallery").model.rowCount() == rejected
    hand.choose("Auto-tune…")
    dialog = hand.window.findChild(TuningDialog)
    assert "needs checked frames" in dialog.verdict.text() and not dialog.use.isEnabled()
    dialog.reject()
