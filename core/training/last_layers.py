"""Fitting a filter's linear last layers: at first, and again on a user's own candidates.

A model has K x F `weights`, a row for each of its K networks, and `rehearsed` features.
"""

from collections.abc import Callable

import numpy as np

from facesieve.core.imaging.networks import opinions, probability
from facesieve.core.model_files import Model

RIDGE = 2e-4
# A refit weighs the user's candidates against rehearsed samples of the first training, so that
# frames without prints do not teach it to accept them. Each of the user's counts this much more.
OWN_WEIGHT = 50.0
HOLD = 2e-3  # the pull towards the weights that the refit starts from
NUDGE = 1e-6  # for a slope by differences


def fit_layer(features: np.ndarray, is_face: np.ndarray) -> np.ndarray:
    """Logistic regression on N x F features, for even odds before any evidence."""
    from sklearn.linear_model import LogisticRegression

    regression = LogisticRegression(
        C=1 / (RIDGE * len(features)),
        fit_intercept=False,
        class_weight="balanced",
        solver="newton-cholesky",
    )
    return regression.fit(features.astype(float), is_face).coef_[0]


def refitted(
    model: Model,
    features: np.ndarray,
    is_face: np.ndarray,
    *,
    combined: Callable[[np.ndarray], np.ndarray],
) -> Model:
    """`model` refitted on N x K x F features, from the weights of its first training.

    `combined` makes N log odds of the N x K opinions.
    """
    from scipy.optimize import minimize

    start = model.get("trained_weights", model["weights"])
    rehearsed = model["rehearsed"].astype(float)
    # The rehearsal aims at the old answers, so without new samples nothing moves.
    old_answers = probability(opinions(rehearsed, start))
    # Both classes count alike, but a handful of samples must not stand for thousands.
    counts = np.bincount(is_face, minlength=2)
    shares = np.minimum(OWN_WEIGHT / len(rehearsed), 1 / np.maximum(counts, 1))[is_face.astype(int)]

    def loss_and_slope(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(start.shape)
        apart, old = opinions(features, weights), opinions(rehearsed, weights)
        joint = combined(apart)
        loss = shares @ (np.logaddexp(0, joint) - is_face * joint)
        loss += (np.logaddexp(0, old) - old_answers * old).sum() / len(rehearsed)
        gains = [(combined(apart + NUDGE * unit) - joint) / NUDGE for unit in np.eye(len(start))]
        errors = shares * (probability(joint) - is_face)
        slope = np.einsum("kn,nkf->kf", errors * gains, features)
        slope += np.einsum("nk,nkf->kf", probability(old) - old_answers, rehearsed) / len(rehearsed)
        moved = weights - start
        return loss + HOLD * (moved**2).sum() / 2, (slope + HOLD * moved).ravel()

    result = minimize(loss_and_slope, start.ravel(), jac=True, method="L-BFGS-B")
    weights = result.x.reshape(start.shape).astype(np.float32)
    return {**model, "weights": weights, "trained_weights": start}
