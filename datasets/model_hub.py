"""Downloading the weights that Facesieve does not ship. Only a user's request leads here."""

import hashlib
from pathlib import Path

from facesieve.core.detectors.downloads import HUB_MODELS, HubModel
from facesieve.core.errors import FacesieveError, import_extra
from facesieve.core.pipeline.preset import look_up


def fetch_model(detector: str) -> Path:
    """The detector's weights in the user's data folder, from Hugging Face unless they are there.

    It waits for the network, so a window calls it on another thread.
    """
    model = look_up(HUB_MODELS, detector, "download")
    path = model.path
    if _is_whole(path, model):
        return path
    hub = import_extra("huggingface_hub", extra="hub")
    source = f"{model.file} from {model.repository} on Hugging Face"
    try:
        hub.hf_hub_download(
            model.repository, model.file, local_dir=path.parent, force_download=path.exists()
        )
    except Exception as error:  # the kinds depend on the HTTP library of the hub client's release
        raise FacesieveError(
            f"Cannot download {source}: {error}\nA copy of the file from elsewhere works too."
        ) from error
    if not _is_whole(path, model):
        path.unlink(missing_ok=True)
        raise FacesieveError(f"The download of {source} has the wrong checksum, and was deleted.")
    return path


def _is_whole(path: Path, model: HubModel) -> bool:
    return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == model.sha256
