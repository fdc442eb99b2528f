"""Writes the tiny models that lib/onnx is tested on: python bench/peers/onnx_fixtures.py lib/onnx/testdata

Beside the ONNX files of each model is NAME.npy, with PyTorch's output and gradient on the inputs of `record`.
"""

import sys
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

HEIGHT, WIDTH = 8, 12


class Causal(nn.Module):
    """Adds a row for each image to the encoder's channels. The first variable causes the second."""

    def __init__(self, encoder: nn.Module, decoder: nn.Module) -> None:
        super().__init__()
        self.encoder, self.decoder = encoder, decoder
        self.read, self.write = nn.Linear(4, 2), nn.Linear(2, 4)

    def forward(self, images: Tensor, set: Tensor, value: Tensor) -> Tensor:
        hidden = self.encoder(images)
        noise = self.read(hidden.mean((2, 3)))
        cause = torch.where(set[:, :1] > 0, value[:, :1] / 10, noise[:, :1])
        effect = torch.where(set[:, 1:] > 0, value[:, 1:] / 10, torch.tanh(cause) + noise[:, 1:])
        shift = self.write(torch.cat([cause, effect], 1))
        return torch.sigmoid(self.decoder(hidden + shift.view(images.size(0), -1, 1, 1)))


class Residual(nn.Module):
    """Gives one input to two convolutions, and also passes it by them."""

    def __init__(self) -> None:
        super().__init__()
        self.grouped, self.depthwise = nn.Conv2d(4, 4, 3, padding=1, groups=2), nn.Conv2d(4, 4, 3, padding=1, groups=4)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.grouped(x) * self.depthwise(x)


def strided() -> Causal:
    """The usual VAE, of 4×4 kernels with stride 2."""
    return Causal(
        nn.Sequential(
            nn.Conv2d(3, 4, 4, 2, 1),
            nn.LeakyReLU(0.2),
            nn.Conv2d(4, 4, 4, 2, 1),
            nn.ELU(),
            nn.Flatten(),
            nn.Linear(24, 24),
            nn.Unflatten(1, (4, 2, 3)),
        ),
        nn.Sequential(
            nn.ConvTranspose2d(4, 4, 4, 2, 1),
            nn.BatchNorm2d(4, momentum=0.3),
            nn.ReLU(),
            nn.ConvTranspose2d(4, 3, 4, 2, 1),
        ),
    )


def layers() -> Causal:
    """The other layers that VAEs use."""
    return Causal(
        nn.Sequential(
            nn.ReflectionPad2d(1),
            nn.Conv2d(3, 4, 3),
            nn.GroupNorm(2, 4),
            nn.SiLU(),
            nn.MaxPool2d(2),
            Residual(),
            nn.PReLU(4),
            nn.Dropout(),
            nn.PixelUnshuffle(2),
            nn.Conv2d(16, 4, 1),
            nn.GELU(),
        ),
        nn.Sequential(
            nn.Upsample(scale_factor=2),
            nn.Conv2d(4, 12, 2, padding="same"),
            nn.Mish(),
            nn.InstanceNorm2d(12, affine=True),
            nn.Upsample(scale_factor=2, mode="bilinear"),
            nn.AvgPool2d(2),
            nn.PixelShuffle(2),
            nn.Softplus(),
            nn.Hardtanh(-2, 2),
        ),
    )


def geometry() -> Causal:
    """Convolutions with uneven strides, dilations, groups and padding."""
    return Causal(
        nn.Sequential(
            nn.Conv2d(3, 4, (2, 5), stride=(1, 3), padding=(2, 0), dilation=(3, 1)),
            nn.Tanh(),
            nn.Conv2d(4, 4, (4, 1), stride=(2, 1), groups=2, bias=False),
        ),
        nn.Sequential(
            nn.ConvTranspose2d(4, 6, (3, 2), stride=(2, 3), padding=(1, 0), output_padding=(1, 2), groups=2),
            nn.Tanh(),
            nn.ConvTranspose2d(6, 3, (3, 5), padding=(1, 1), dilation=(2, 1)),
        ),
    )


def record(model: Causal, path: Path) -> None:
    """Sets the first variable to 7. The gradient is that of the sum of the output's squares."""
    count = 3 * HEIGHT * WIDTH * 3
    levels = (torch.arange(count) ** 2 % 251).view(3, HEIGHT, WIDTH, 3)
    images = (levels / 255).requires_grad_()
    drawn = model(images.permute(0, 3, 1, 2), torch.tensor([[1.0, 0]] * 3), torch.tensor([[7.0, 0]] * 3))
    (gradient,) = torch.autograd.grad(drawn.square().sum(), images)
    np.save(path, torch.stack([drawn.detach().permute(0, 2, 3, 1), gradient]).contiguous().numpy())


def export(model: Causal, path: Path, dynamo: bool, rows: int | None = None, opset: int | None = None) -> None:
    """With no number of rows, the batch size is left open and the inputs are named."""
    inputs = (torch.rand(rows or 2, 3, HEIGHT, WIDTH), torch.zeros(rows or 2, 2), torch.zeros(rows or 2, 2))
    names = ["images", "set", "value"]
    if rows:
        torch.onnx.export(model, inputs, path, dynamo=dynamo, opset_version=opset)
    elif dynamo:
        shapes = [{0: "n"}] * 3
        torch.onnx.export(model, inputs, path, opset_version=opset, input_names=names, dynamic_shapes=shapes)
    else:
        axes = {name: {0: "n"} for name in names}
        torch.onnx.export(model, inputs, path, dynamo=False, input_names=names, dynamic_axes=axes)
    # The exporter records the paths of the Python source, which a fixture does not need.
    saved = onnx.load(path, load_external_data=False)
    for part in [saved.graph, *saved.graph.node, *saved.graph.value_info, *saved.graph.input, *saved.graph.output]:
        del part.metadata_props[:]
    path.write_bytes(saved.SerializeToString())


def main(folder: Path) -> None:
    torch.manual_seed(0)
    for make in (strided, layers, geometry):
        model, name = make(), make.__name__
        for weights in model.parameters():
            nn.init.normal_(weights, std=0.3)
        model(torch.rand(8, 3, HEIGHT, WIDTH), torch.zeros(8, 2), torch.zeros(8, 2))  # moves batch norm's statistics
        model.eval()
        record(model, folder / f"{name}.npy")
        export(model, folder / f"{name}.dynamo.onnx", dynamo=True)
        export(model, folder / f"{name}.script.onnx", dynamo=False)
        if make is strided:
            export(model, folder / f"{name}.dynamo-1-row.onnx", dynamo=True, rows=1)
            export(model, folder / f"{name}.script-2-rows.onnx", dynamo=False, rows=2)
        if make is layers:
            export(model, folder / f"{name}.dynamo-opset-21.onnx", dynamo=True, opset=21)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
