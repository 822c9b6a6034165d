"""A chain of convolutions on colour pictures: trained with torch, and written as 8-bit ONNX."""

from collections.abc import Mapping, Sequence

import numpy as np

from facesieve.core.training.conv_net import ConvLayer, ConvNet
from facesieve.core.training.muon import Tensor
from facesieve.core.training.onnx_chain import OnnxChain

# The first layer sees blocks of this many pixels a side. A block's row counts as 12 channels,
# which costs no copy and suits the 8-bit kernels, as 3 channels do not.
BLOCK = 4
MID_GREY, GREY_STEP = 128, 1 / 64


class ColourNetwork(ConvNet):
    """From N x H x W x 3 uint8 pictures to N x outputs x rows x columns. Odd kernels are padded."""

    def __init__(
        self, stem: int, layers: Sequence[ConvLayer], bias: Sequence[float], rate: float, seed: int
    ) -> None:
        convolutions: list[tuple] = [(3 * BLOCK, stem, (BLOCK, 1), (BLOCK, 1))]
        for channels, size, stride in layers:
            before, padding = convolutions[-1][1], size // 2 * (size % 2)
            convolutions.append((before, channels, size, stride, padding))
        super().__init__(convolutions, bias, rate, seed, may_use_gpu=True)

    def __call__(self, pictures: np.ndarray) -> Tensor:
        return self.forward(self._input(pictures))

    def tensor(self, values: np.ndarray) -> Tensor:
        return self.torch.from_numpy(values).to(self.device)

    def weights(self, prefix: str) -> dict[str, np.ndarray]:
        """What fine-tuning starts from."""
        return {
            prefix + name: values.cpu()
            .numpy()
            .astype(np.float16 if values.ndim > 1 else np.float32)
            for name, values in self.module.state_dict().items()
        }

    def start_from(self, weights: Mapping[str, np.ndarray], prefix: str) -> None:
        """The batch norms then keep their statistics, which a few recordings would skew."""
        names = self.module.state_dict()
        self.module.load_state_dict({n: self.torch.tensor(weights[prefix + n]) for n in names})
        self.module.eval()

    def onnx(self, samples: np.ndarray) -> np.ndarray:
        """The network as bytes, for N x H x W/4 x 12 uint8. `samples` set each layer's range."""
        add = (chain := OnnxChain()).add
        add("Transpose", perm=(0, 3, 1, 2))
        greys = np.float32(GREY_STEP), np.uint8(MID_GREY)
        steps = chain.add_8_bit(self.body, self.ranges(self._input(samples)), greys)
        add("Transpose", perm=(0, 2, 3, 1))
        add("DequantizeLinear", *steps)
        weight, bias = (values.detach().cpu().numpy() for values in self.head.parameters())
        add("MatMul", np.ascontiguousarray(weight[:, :, 0, 0].T))
        add("Add", bias)
        takes, gives = ("n", "height", "blocks", 3 * BLOCK), ("n", "rows", "columns", len(bias))
        return chain.as_bytes(takes, gives, pixels=True)

    def _input(self, pictures: np.ndarray) -> Tensor:
        blocks = self.tensor(pictures.reshape(*pictures.shape[:2], -1, 3 * BLOCK))
        return blocks.permute(0, 3, 1, 2).float().sub_(MID_GREY).mul_(GREY_STEP)
