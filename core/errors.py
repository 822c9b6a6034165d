"""The errors that a user can act on. Anything else that is raised is a bug."""

import importlib
from types import ModuleType


class FacesieveError(Exception):
    """Bad input or a failed write. The message names the file or setting, and the cause."""


class FacesieveWarning(UserWarning):
    """The work went on, but its result may not be what was meant."""


def import_extra(module: str, *, extra: str) -> ModuleType:
    """Import a module that only an optional extra installs."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise FacesieveError(
            f"This needs the '{extra}' extra, because {error.name} is not installed. "
            f'In your copy of Facesieve, run: python -m pip install ".[{extra}]"'
        ) from error
