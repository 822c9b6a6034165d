"""Importing other tools' labels, and extracting frames, in the window."""

from label_support import make_pictures, open_labels
from PySide6.QtCore import Qt

from facesieve.core.labels.attributes import Attribute, AttributeKind
from facesieve.gui.exporting.labels import ExtractDialog
from facesieve.gui.review.importing import ClassesDialog
from facesieve.gui.review.menus import ReviewMenus


def test_an_import_asks_for_classes_and_the_frames_are_extracted_without_names(
    tmp_path, open_window, settle
):
    window = open_window(make_pictures(tmp_path / "walk"), analysed=False)
    document = window.document
    document.labels.declare([Attribute("hat", AttributeKind.FLAG)])
    (table := tmp_path / "boxes.csv").write_text(
        "image,class,xmin,ymin,xmax,ymax,person,hat\n"
        "a.png,masked,10,10,50,60,Ann,1\na.png,cup,80,80,90,90,,\n"
    )
    window.findChild(ReviewMenus).import_labels(table)
    settle(document)
    question = window.findChild(ClassesDialog)
    question.classes.findItems("masked", Qt.MatchFlag.MatchExactly)[0].setCheckState(
        Qt.CheckState.Checked
    )
    question.accept()
    settle(document)
    (face,) = document.labels.get(0).faces
    assert (face.person, face.attributes) == ("Ann", {"hat": True})
    assert "'cup'" in document.messages.standing["label transfer"].text

    dialog = ExtractDialog(document, window)
    dialog.anonymous.setChecked(True)
    dialog.save(tmp_path / "out")
    settle(document)
    assert "3 frames with 1 label" in document.messages.standing["label transfer"].text
    assert [one.person for one in open_labels(tmp_path / "out").get(0).faces] == ["person 1"]


def test_a_detectors_results_are_imported_unchecked(tmp_path, open_window, settle):
    window = open_window(make_pictures(tmp_path / "walk"), analysed=False)
    (results := tmp_path / "a.txt").write_text("0 .5 .5 .2 .3 .9")
    window.findChild(ReviewMenus).import_labels(results)
    settle(window.document)
    labels = window.document.labels.get(0)
    assert (len(labels.faces), labels.checked) == (1, False)
