"""The weights that Facesieve does not ship, and where they lie once the user has fetched them."""

from pathlib import Path
from typing import NamedTuple

from facesieve.core.folders import user_folder


class HubModel(NamedTuple):
    repository: str
    file: str
    sha256: str

    @property
    def path(self) -> Path:
        return user_folder("data") / "models" / self.file


HUB_MODELS = {
    "yunet": HubModel(
        "opencv/face_detection_yunet",
        "face_detection_yunet_2023mar.onnx",
        "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
    )
}
