"""The paper profile's SCM-VAE and InceptionV3 in PyTorch alone, for a GPU machine that has no other package."""

import math
from pathlib import Path

import quick
import torch
from torch import Tensor
from torch.nn import functional

BATCH_NORM_EPSILON = 0.001
Layer = tuple[int, int, int]  # the channels of a convolution, and the height and width of its kernel


class Inception:
    """torchvision's network up to its pooled features. A weight that it lacks is drawn at random."""

    def __init__(self, state: dict[str, Tensor]) -> None:
        self.state = state

    def conv(self, name: str, x: Tensor, layer: Layer, stride: int = 1, padded: bool = True) -> Tensor:
        """The batch norms that this class writes only add a bias, so they are folded already."""
        channels, h, w = layer
        if name + ".conv.weight" not in self.state:
            inputs = x.shape[1]
            self.state[name + ".conv.weight"] = torch.randn(channels, inputs, h, w) * math.sqrt(2 / (inputs * h * w))
            self.state[name + ".bn.bias"] = 0.1 * torch.randn(channels)
            self.state[name + ".bn.weight"] = torch.ones(channels)
            self.state[name + ".bn.running_mean"] = torch.zeros(channels)
            self.state[name + ".bn.running_var"] = torch.full((channels,), 1 - BATCH_NORM_EPSILON)
        padding = (h // 2, w // 2) if padded and stride == 1 else (0, 0)
        kernel, bias = self.state[name + ".conv.weight"], self.state[name + ".bn.bias"]
        return functional.conv2d(x, kernel, bias, stride, padding).relu_()

    def chain(self, name: str, x: Tensor, layers: list[Layer], last_stride: int = 1) -> Tensor:
        for number, layer in enumerate(layers, 1):
            x = self.conv(f"{name}_{number}", x, layer, last_stride if number == len(layers) else 1)
        return x

    def fork(self, name: str, x: Tensor) -> list[Tensor]:
        return [self.conv(name + "a", x, (384, 1, 3)), self.conv(name + "b", x, (384, 3, 1))]

    def mixed(self, block: str, x: Tensor, pointwise: int, middle: list[Tensor], pooled: int) -> Tensor:
        first = self.conv(block + "branch1x1", x, (pointwise, 1, 1))
        last = self.conv(block + "branch_pool", functional.avg_pool2d(x, 3, 1, 1), (pooled, 1, 1))
        return torch.cat([first, *middle, last], 1)

    def stem(self, x: Tensor) -> Tensor:
        x = self.conv("Conv2d_1a_3x3", x, (32, 3, 3), stride=2)
        x = self.conv("Conv2d_2a_3x3", x, (32, 3, 3), padded=False)
        x = functional.max_pool2d(self.conv("Conv2d_2b_3x3", x, (64, 3, 3)), 3, 2)
        x = self.conv("Conv2d_3b_1x1", x, (80, 1, 1))
        return functional.max_pool2d(self.conv("Conv2d_4a_3x3", x, (192, 3, 3), padded=False), 3, 2)

    def grid35(self, x: Tensor) -> Tensor:
        double = [(64, 1, 1), (96, 3, 3), (96, 3, 3)]
        for block, pooled in (("Mixed_5b.", 32), ("Mixed_5c.", 64), ("Mixed_5d.", 64)):
            wide = self.chain(block + "branch5x5", x, [(48, 1, 1), (64, 5, 5)])
            x = self.mixed(block, x, 64, [wide, self.chain(block + "branch3x3dbl", x, double)], pooled)
        short = self.conv("Mixed_6a.branch3x3", x, (384, 3, 3), stride=2)
        long = self.chain("Mixed_6a.branch3x3dbl", x, double, last_stride=2)
        return torch.cat([short, long, functional.max_pool2d(x, 3, 2)], 1)

    def grid17(self, x: Tensor) -> Tensor:
        for block, c in (("Mixed_6b.", 128), ("Mixed_6c.", 160), ("Mixed_6d.", 160), ("Mixed_6e.", 192)):
            short = self.chain(block + "branch7x7", x, [(c, 1, 1), (c, 1, 7), (192, 7, 1)])
            long = self.chain(block + "branch7x7dbl", x, [(c, 1, 1), (c, 7, 1), (c, 1, 7), (c, 7, 1), (192, 1, 7)])
            x = self.mixed(block, x, 192, [short, long], 192)
        short = self.chain("Mixed_7a.branch3x3", x, [(192, 1, 1), (320, 3, 3)], last_stride=2)
        layers = [(192, 1, 1), (192, 1, 7), (192, 7, 1), (192, 3, 3)]
        long = self.chain("Mixed_7a.branch7x7x3", x, layers, last_stride=2)
        return torch.cat([short, long, functional.max_pool2d(x, 3, 2)], 1)

    def grid8(self, x: Tensor) -> Tensor:
        for block in ("Mixed_7b.", "Mixed_7c."):
            short = self.chain(block + "branch3x3", x, [(384, 1, 1)])
            long = self.chain(block + "branch3x3dbl", x, [(448, 1, 1), (384, 3, 3)])
            forks = self.fork(block + "branch3x3_2", short) + self.fork(block + "branch3x3dbl_3", long)
            x = self.mixed(block, x, 320, forks, 192)
        return x

    def features(self, images: Tensor, layout: torch.memory_format) -> Tensor:
        """images are [batch, H, W, 3], from 0 to 1."""
        x = functional.interpolate(images.permute(0, 3, 1, 2), (299, 299), mode="bilinear")
        x = (2 * x - 1).contiguous(memory_format=layout)
        return self.grid8(self.grid17(self.grid35(self.stem(x)))).mean((2, 3))


def save_seeded_inception(path: Path) -> None:
    torch.manual_seed(0)
    network = Inception({})
    network.features(torch.zeros(1, 8, 8, 3), torch.contiguous_format)
    torch.save(network.state, path)


def load_inception(path: str, device: str, layout: torch.memory_format) -> Inception:
    state = torch.load(path, map_location=device, weights_only=True)
    return Inception({name: w.contiguous(memory_format=layout) if w.dim() == 4 else w for name, w in state.items()})


class Model(quick.Network):
    """The dense SCM-VAE of Pendulum, with a block of four latents for each variable."""

    def perceptron(self, scope: str, x: Tensor, depth: int) -> Tensor:
        for i in range(depth):
            x = self.dense(f"{scope}dense{i}", functional.elu(x) if i else x)
        return x

    def encode(self, images: Tensor) -> Tensor:
        return self.perceptron("encoder.", images.flatten(1) / 255, 3)[:, :16]

    def draw(self, eta: Tensor, do: int | None) -> Tensor:
        """do sets that variable to 0."""
        blocks = list(eta.split(4, 1))
        for i in range(4):
            if i >= 2:
                hidden = functional.silu(self.dense(f"causal.equation{i}.hidden0", torch.cat(blocks[:2], 1)))
                blocks[i] = blocks[i] + self.dense(f"causal.equation{i}.output", hidden)
            if i == do:
                blocks[i] = torch.zeros_like(blocks[i])
        logits = torch.stack([self.perceptron(f"decoder.part{i}.", block, 4) for i, block in enumerate(blocks)])
        return logits.mean(0).sigmoid().view(-1, 96, 96, 3)


@torch.inference_mode()
def counterfactual_features(model: Model, inception: Inception, images: Tensor, layout: torch.memory_format) -> Tensor:
    """Encodes each image once, and returns its features under the four interventions and none."""
    batches = []
    for batch in images.split(250):
        eta = model.encode(batch)
        batches.append(torch.stack([inception.features(model.draw(eta, do), layout) for do in (0, 1, 2, 3, None)]))
    return torch.cat(batches, 1).double()
