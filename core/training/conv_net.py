"""The chain of convolutions that every network here is, as torch trains it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from facesieve.core.errors import import_extra
from facesieve.core.training.muon import Muon, Tensor

ConvLayer = tuple[int, Any, int]  # channels, kernel size (one, or rows and columns) and stride

CLIPPED_SHARE = 1e-5  # of a layer's outputs may lie beyond its 8 bits


class ConvNet:
    """A `body` of convolutions, each with batch norm and ReLU, and a 1 x 1 `head`."""

    def __init__(
        self,
        convolutions: Sequence[tuple],
        bias: Sequence[float],
        rate: float,
        seed: int,
        *,
        may_use_gpu: bool,
    ) -> None:
        """Each of `convolutions` has the arguments of `Conv2d`, and the outputs start as `bias`."""
        self.torch = torch = import_extra("torch", extra="train")
        torch.set_num_threads(1)  # the order of sums, and so the model, depends on the number
        torch.manual_seed(seed)
        gpu = may_use_gpu and torch.accelerator.current_accelerator(check_available=True)
        self.device = gpu or torch.device("cpu")
        # Without the instructions for it, bfloat16 is far slower than float32.
        self._bfloat16 = not gpu and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
        nn = torch.nn
        layers = [nn.Conv2d(*arguments, bias=False) for arguments in convolutions]
        blocks = [nn.Sequential(c, nn.BatchNorm2d(c.out_channels), nn.ReLU(True)) for c in layers]
        self.body = nn.Sequential(*blocks)
        self.head = nn.Conv2d(layers[-1].out_channels, len(bias), 1)
        nn.init.zeros_(self.head.weight)
        self.head.bias.data = torch.tensor(bias, dtype=torch.float32)
        self.module = nn.Sequential(self.body, self.head)
        self.module.to(self.device, memory_format=torch.channels_last)
        norms = [parameter for block in blocks for parameter in block[1].parameters()]
        weights, others = [c.weight for c in layers], [*norms, *self.head.parameters()]
        self.optimiser = Muon(weights, others, rate, bfloat16=self._bfloat16)

    def forward(self, inputs: Tensor) -> Tensor:
        with self.torch.autocast("cpu", self.torch.bfloat16, enabled=self._bfloat16):
            features = self.body(inputs)
        return self.head(features.float())

    def ranges(self, inputs: Tensor) -> list[float]:
        """How far the outputs of each layer of the body reach, for writing it in 8 bits."""
        was_training, ranges = self.module.training, []
        self.module.eval()
        with self.torch.no_grad():
            for block in self.body:
                inputs = block(inputs)
                ranges.append(float(np.quantile(inputs.cpu().numpy(), 1 - CLIPPED_SHARE)) + 1e-3)
        self.module.train(was_training)
        return ranges
