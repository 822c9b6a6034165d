"""Running our ONNX networks."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from facesieve.core.errors import FacesieveError
from facesieve.core.model_files import Model, file_hash, load_model


class Network:
    """One input and one output, on one thread. Threads may share a network."""

    def __init__(self, onnx: np.ndarray) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4  # failures are raised
        self._session = onnxruntime.InferenceSession(
            onnx.tobytes(), options, ["CPUExecutionProvider"]
        )
        self._input = self._session.get_inputs()[0].name

    def __call__(self, batch: np.ndarray) -> np.ndarray:
        return self._session.run(None, {self._input: batch})[0]


def networks_of(model: Model) -> dict[str, Network]:
    """A model's networks by name. They are its arrays of bytes."""
    return {name: Network(onnx) for name, onnx in model.items() if onnx.dtype == np.uint8}


def load_networks(kind: str, path: Path) -> dict[str, Network]:
    """The same for a file, which is read again only when it has changed."""
    return _networks(kind, path, file_hash(path))


@lru_cache(maxsize=8)
def _networks(kind: str, path: Path, _content: str) -> dict[str, Network]:
    from onnxruntime.capi import onnxruntime_pybind11_state as errors

    try:
        return networks_of(load_model(kind, path))
    except (
        errors.Fail,
        errors.InvalidProtobuf,
        errors.InvalidGraph,
        errors.InvalidArgument,
    ) as error:
        raise FacesieveError(f"{path} holds a network that cannot be read.") from error
