import sys

import pytest
from PySide6.QtWidgets import QTableView

from facesieve.core.evaluation.table import Cell, Table
from facesieve.gui.workbench import tables
from facesieve.gui.workbench.candidates import _CandidateModel


@pytest.fixture
def errors_in_painting(qtbot, monkeypatch):
    def paint(view):
        errors = []
        qtbot.addWidget(view)
        with monkeypatch.context() as patch:
            patch.setattr(sys, "excepthook", lambda kind, *_: errors.append(kind))
            view.grab()
        return errors

    return paint


def test_an_error_in_drawing_a_cell_is_reported(errors_in_painting, monkeypatch):
    view = tables.FigureTable()
    view.show_table(Table("", ("a", "b"), [(Cell("1"), Cell("2"))] * 3))
    monkeypatch.setattr(tables, "tint", lambda *_: 1 / 0)
    assert errors_in_painting(view) == [ZeroDivisionError] * 6


def test_an_error_in_a_cells_value_is_reported(errors_in_painting):
    class WithoutListing(_CandidateModel):
        def rowCount(self, _parent=None):
            return 2

        columnCount = rowCount

    view = QTableView()
    view.setModel(WithoutListing(view))
    assert set(errors_in_painting(view)) == {AssertionError}
