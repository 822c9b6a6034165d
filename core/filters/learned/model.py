"""The model behind the `learned` filter: two small networks, each with a linear last layer.

The networks turn patches into features and never change. A refit moves only the last layers.
"""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from facesieve.core.filters.learned.patches import DepthPatch
from facesieve.core.imaging.networks import probability, standardised
from facesieve.core.imaging.runtime import Network
from facesieve.core.model_files import Model, file_hash, load_model, shipped_model

# These bound the say of colour: the share of false candidates that show a face, as prints do,
# and the share of real faces that do not, being covered or badly lit.
PICTURED_FACES, HIDDEN_FACES = 0.3, 0.02


@dataclass(frozen=True, eq=False)
class LearnedModel:
    arrays: Model
    depth_network: Network
    colour_network: Network

    @classmethod
    def of(cls, arrays: Model) -> "LearnedModel":
        return cls(arrays, Network(arrays["depth_network"]), Network(arrays["colour_network"]))

    @property
    def weights(self) -> np.ndarray:
        return self.arrays["weights"]

    def features(self, depth: DepthPatch | None, colour: np.ndarray | None) -> np.ndarray:
        """2 x F: the depth's row and the colour's. A missing patch leaves its row zero."""
        features = np.zeros(self.weights.shape, np.float32)
        if depth is not None:
            seen = self.depth_network(depth.picture[None, None]).ravel()
            features[0] = np.concatenate([seen, depth.measurements, [1]])
        if colour is not None:
            seen = self.colour_network(standardised(colour[None])[None]).ravel()
            features[1, : len(seen)], features[1, -1] = seen, 1
        return features


def load_learned(path: Path | None = None) -> LearnedModel:
    """The shipped model, unless `path` names the user's own."""
    path = path or shipped_model("learned")
    return _loaded(path, file_hash(path))


@lru_cache(maxsize=4)
def _loaded(path: Path, _content: str) -> LearnedModel:
    return LearnedModel.of(load_model("learned", path))


def combined(log_odds: np.ndarray) -> np.ndarray:
    """The log odds of a real face, from depth's and colour's. Colour can mostly refute."""
    looks_like_one = probability(log_odds[..., 1])
    if_real = HIDDEN_FACES + (1 - 2 * HIDDEN_FACES) * looks_like_one
    if_false = 1 - PICTURED_FACES + (2 * PICTURED_FACES - 1) * looks_like_one
    return log_odds[..., 0] + np.log(if_real / if_false)
