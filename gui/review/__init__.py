"""Labels outside the panes: review, a second labeller, import, export and backups."""

from facesieve.gui.document import Document
from facesieve.gui.review.menus import ReviewMenus


def install(document: Document) -> ReviewMenus:
    return ReviewMenus(document)
