"""What a window offers to the views of its open dataset."""

from dataclasses import dataclass

from PySide6.QtWidgets import QWidget

from facesieve.gui.widgets.actions import Actions
from facesieve.gui.widgets.tabs import Tabs


@dataclass(frozen=True)
class Host:
    """Only a view that adds actions or tabs, or opens dialogs, needs it."""

    window: QWidget  # the parent for dialogs; it is deleted when the dataset closes
    actions: Actions
    tabs: Tabs
