"""Muon (Jordan et al. 2024): momentum, with each convolution's update made orthogonal."""

from collections.abc import Iterable
from typing import Any

from facesieve.core.errors import import_extra

Tensor = Any

MOMENTUM = 0.9
ADAM_RATE = 0.004


class Muon:
    """For `weights` that a batch norm follows, and so may keep one length. `others` use AdamW."""

    def __init__(
        self, weights: Iterable[Tensor], others: Iterable[Tensor], rate: float, *, bfloat16: bool
    ) -> None:
        self._torch = torch = import_extra("torch", extra="train")
        self._rate, self._precision = rate, torch.bfloat16 if bfloat16 else torch.float32
        self._momenta = {weight: torch.zeros_like(weight) for weight in weights}
        self._adam = torch.optim.AdamW(others, ADAM_RATE, weight_decay=0.02, fused=True)

    def step(self, pace: float) -> None:
        """Follow the gradients at the share `pace` of the full rate, and clear them."""
        self._adam.param_groups[0]["lr"] = ADAM_RATE * pace
        self._adam.step()
        self._adam.zero_grad()
        with self._torch.no_grad():
            for weight, momentum in self._momenta.items():
                momentum.mul_(MOMENTUM).add_(weight.grad)
                ahead = weight.grad.add(momentum, alpha=MOMENTUM).to(self._precision)
                update = _orthogonal(ahead.permute(0, 2, 3, 1).flatten(1))  # as it lies in memory
                weight.mul_(len(weight) ** 0.5 / weight.norm())
                rows = weight.permute(0, 2, 3, 1)
                rows.sub_(update.view(rows.shape), alpha=self._rate * pace)
                weight.grad = None

    def state(self) -> dict[str, Any]:
        return {"momenta": list(self._momenta.values()), "adam": self._adam.state_dict()}

    def restore(self, state: dict[str, Any]) -> None:
        self._adam.load_state_dict(state["adam"])
        for momentum, stored in zip(self._momenta.values(), state["momenta"], strict=True):
            momentum.copy_(stored)


def pace(done: float) -> float:
    """A short warm-up, then a straight line down to 0."""
    return min(0.1 + 30 * done, 1) * (1 - done)


def _orthogonal(matrix: Tensor) -> Tensor:
    """Bring the singular values near 1, by a quintic Newton-Schulz iteration."""
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(4):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(
            gram.addmm(gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445
        )
    return matrix
