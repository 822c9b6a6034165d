"""Labels outside the panes: review, a second labeller, import, export and backups."""

from facesieve.gui.document import Document
from facesieve.gui.review.menus import ReviewMenus
from facesieve.gui.widgets.host import Host


def install(document: Document, host: Host) -> ReviewMenus:
    return ReviewMenus(document, host)
