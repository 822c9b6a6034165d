"""Fitting a small network on grey patches with torch, and writing it as ONNX."""

from collections.abc import Callable, Sequence

import numpy as np

from facesieve.core.training.conv_net import ConvLayer, ConvNet
from facesieve.core.training.muon import pace
from facesieve.core.training.onnx_chain import OnnxChain, folded

RATE = 0.025


class Learner(ConvNet):
    """Convolutions without padding, which bring a patch down to one row of outputs."""

    def __init__(self, layers: Sequence[ConvLayer], outputs: int, rng: np.random.Generator) -> None:
        inputs = [1, *(channels for channels, _, _ in layers[:-1])]
        convolutions = [(before, *layer) for before, layer in zip(inputs, layers, strict=True)]
        seed = int(rng.integers(2**31))
        super().__init__(convolutions, [0] * outputs, RATE, seed, may_use_gpu=False)

    def learn(
        self, patches: np.ndarray, gradient: Callable[[np.ndarray], np.ndarray], done: float
    ) -> np.ndarray:
        """One step on N x H x W float patches, when the share `done` of all steps is over.

        `gradient` takes the N x C outputs, which are also returned, to the slope of the loss.
        """
        torch = self.torch
        output = self.forward(torch.from_numpy(patches[..., None]).permute(0, 3, 1, 2)).flatten(1)
        values = output.detach().numpy()
        output.backward(torch.from_numpy(gradient(values) / len(values)).float())

        self.optimiser.step(pace(done))
        return values

    def onnx(
        self, mix: np.ndarray | None = None, *, head: bool = True, samples: np.ndarray | None = None
    ) -> np.ndarray:
        """The network as it stands, as bytes. The matrix `mix` makes new outputs of the old.

        Without its `head`, it gives the last layer's channels, to which another head can be fitted.
        With `samples` of patches, which set their ranges, all layers but the first have 8 bits.
        """
        add = (chain := OnnxChain()).add
        for layer, norm, _ in self.body if samples is None else self.body[:1]:
            weight, bias = folded(layer, norm)
            add("Conv", weight, bias, kernel_shape=layer.kernel_size, strides=layer.stride)
            add("Relu")
        if samples is not None:
            first, *ranges = self.ranges(self.torch.from_numpy(samples[:, None]))
            add("QuantizeLinear", *(steps := (np.float32(first / 255), np.uint8(0))))
            add("DequantizeLinear", *chain.add_8_bit(self.body[1:], ranges, steps))
        if head:
            weight, bias = (values.detach().numpy() for values in self.head.parameters())
            if mix is not None:
                weight, bias = np.tensordot(mix, weight, 1), mix @ bias
            add("Conv", weight.astype(np.float32), bias.astype(np.float32), kernel_shape=(1, 1))
        return chain.as_bytes(("n", 1, "height", "width"), ("n", len(bias), "rows", "columns"))


def pull(found: np.ndarray, wanted: np.ndarray, *, slack: float) -> np.ndarray:
    """The slope of a loss that is square for errors within `slack`, and linear beyond.

    So a careless label pulls no harder than a good one. Where `wanted` is NaN, nothing pulls.
    """
    return np.nan_to_num(np.clip((found - wanted) / slack, -1, 1))
