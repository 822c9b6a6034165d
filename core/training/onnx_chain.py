"""Writing a network as ONNX, where each operator takes the output of the one before."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from facesieve.core.errors import import_extra

TensorShape = tuple[int | str, ...]
Steps = tuple[np.float32, np.uint8]  # of 8-bit values: what one is worth, and which stands for 0

LARGEST_WEIGHT = 63  # with more, sums overflow on processors that lack VNNI


class OnnxChain:
    def __init__(self) -> None:
        self._onnx = import_extra("onnx", extra="train")
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def add(self, operator: str, *constants: Any, **attributes: object) -> None:
        at = len(self._nodes)
        names = [f"c{at}_{index}" for index in range(len(constants))]
        arrays = map(np.asarray, constants)
        self._constants += map(self._onnx.numpy_helper.from_array, arrays, names)
        self._nodes.append(
            self._onnx.helper.make_node(operator, [f"x{at}", *names], [f"x{at + 1}"], **attributes)
        )

    def add_8_bit(self, body: Any, ranges: Sequence[float], taken: Steps) -> Steps:
        """A `ConvNet`'s body, whose layers give at most `ranges`. Returns the last one's steps."""
        for (convolution, norm, _), top in zip(body, ranges, strict=True):
            weight, bias = folded(convolution, norm)
            unit = np.abs(weight).max(axis=(1, 2, 3)).clip(1e-6) / LARGEST_WEIGHT
            whole = np.rint(weight / unit[:, None, None, None]).astype(np.int8)
            given = np.float32(top / 255), np.uint8(0)
            self.add(
                "QLinearConv", *taken, whole, unit, np.zeros(len(unit), np.int8),
                *given, np.rint(bias / unit / taken[0]).astype(np.int32),
                strides=convolution.stride, pads=convolution.padding * 2,
            )  # fmt: skip
            taken = given
        return taken

    def as_bytes(
        self, takes: TensorShape, gives: TensorShape, *, pixels: bool = False
    ) -> np.ndarray:
        """It takes floats, or with `pixels` uint8, and gives floats."""
        helper, types = self._onnx.helper, self._onnx.TensorProto
        describe = helper.make_tensor_value_info
        inputs = [describe("x0", types.UINT8 if pixels else types.FLOAT, takes)]
        outputs = [describe(f"x{len(self._nodes)}", types.FLOAT, gives)]
        graph = helper.make_graph(self._nodes, "facesieve", inputs, outputs, self._constants)
        model = helper.make_model(graph, ir_version=7, opset_imports=[helper.make_opsetid("", 13)])
        return np.frombuffer(model.SerializeToString(), np.uint8)


def folded(convolution: Any, norm: Any) -> tuple[np.ndarray, np.ndarray]:
    """The weight and bias of one convolution that does the work of both."""
    gain = norm.weight / (norm.running_var + norm.eps).sqrt()
    weight = convolution.weight * gain[:, None, None, None]
    bias = norm.bias - gain * norm.running_mean
    return weight.detach().cpu().numpy(), bias.detach().cpu().numpy()
