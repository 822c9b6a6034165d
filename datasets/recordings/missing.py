"""The settings that a recording may lack, and how the commands and the window ask for them."""

from typing import Literal

# Each is a field of `Choices`.
Setting = Literal["depth_unit", "camera", "registered", "colour_stream", "depth_stream", "pairing"]

_FIELD_NAMES = {"registered": "Registration"}
_FLAGS = {"registered": "--registered or --unregistered"}


def flag_message(recording: str, setting: Setting, cause: str) -> str:
    flag = _FLAGS.get(setting, f"--{setting.replace('_', '-')}")
    return f"{recording} needs {flag}: {cause.rstrip('.')}."


def field_message(setting: Setting, cause: str) -> str:
    """It names the field of the dialog Recording settings."""
    field = _FIELD_NAMES.get(setting, setting.replace("_", " ").capitalize())
    return f"{field} is needed: {cause.rstrip('.')}."
