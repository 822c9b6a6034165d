"""Labels outside the panes: review, a second labeller, import, export and backups."""

from facesieve.gui.models.models import Models
from facesieve.gui.review.menus import ReviewMenus


def install(models: Models) -> ReviewMenus:
    return ReviewMenus(models)
