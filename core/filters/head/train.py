"""Trains the `head` filter.

Its last layer only tells heads from flat and bent sheets. Against clutter too, it rejects heads
that are far away, behind an arm or full of holes. The network has learnt both, so a refit finds
features for a user's own clutter.
"""

import numpy as np

from facesieve.core.model_files import Model
from facesieve.core.training.data import TrainingData
from facesieve.core.training.head_shape import CLUTTER, HEAD, learn_head_shape
from facesieve.core.training.job import Job
from facesieve.core.training.last_layers import fit_layer

REHEARSED = 2000


def train(data: TrainingData, job: Job) -> Model:
    network, seen, kinds = learn_head_shape(data, job)
    seen, is_head = seen[kinds != CLUTTER], kinds[kinds != CLUTTER] == HEAD
    return {
        "network": network,
        "weights": fit_layer(seen, is_head)[None].astype(np.float32),
        "rehearsed": seen[:REHEARSED, None].astype(np.float16),
    }
