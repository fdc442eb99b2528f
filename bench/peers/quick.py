"""The quick SCM-VAE and the tuned extractor in PyTorch, on weights that cfrlab has saved."""

import math
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

GRID, SIDE = 12, 8


def cut(images: Tensor) -> Tensor:
    return images.view(-1, SIDE, GRID, 3 * SIDE).transpose(1, 2).reshape(-1, 3 * SIDE * SIDE)


class Network:
    """Layers by their path in cfrlab."""

    def __init__(self, folder: Path, prefix: str, device: str) -> None:
        self.weights = {
            path.stem.removeprefix(prefix + "."): torch.from_numpy(np.load(path)).to(device)
            for path in folder.glob(prefix + ".*.npy")
        }
        self.background = float(self.weights.pop("background"))
        self.rates = (1.5 * torch.arange(1, 9, device=device)).repeat_interleave(2)
        self.phases = torch.tensor([0, math.pi / 2], device=device).repeat(8)

    def dense(self, name: str, x: Tensor) -> Tensor:
        return torch.addmm(self.weights[name + ".bias"], x, self.weights[name + ".weights"])

    def hidden(self, scope: str, x: Tensor) -> Tensor:
        for i in range(2):
            x = functional.silu(self.dense(f"{scope}hidden{i}", x))
        return x

    def read(self, scope: str, squares: Tensor) -> Tensor:
        codes = functional.silu(self.dense(scope + "patch", squares - self.background))
        return self.hidden(scope, codes.view(-1, GRID * GRID * 16))

    def explained(self, causes: Tensor) -> Tensor:
        scopes = [f"causal.equation{i}." for i in (2, 3)]
        return torch.cat([self.dense(scope + "output", self.hidden(scope, causes)) for scope in scopes], 1)

    def solve(self, eta: Tensor, do: int | None = None) -> Tensor:
        """do sets that variable to 0."""
        keep = torch.tensor([float(i != do) for i in range(4)], device=eta.device)
        causes = eta[:, :2] * keep[:2]
        return torch.cat([causes, (self.explained(causes) + eta[:, 2:]) * keep[2:]], 1)

    def paint(self, z: Tensor) -> Tensor:
        parts = [
            self.hidden(f"decoder.latent{i}.", torch.cat([x, torch.sin(x * self.rates + self.phases)], 1))
            for i, x in enumerate(z.split(1, 1))
        ]
        codes = torch.addmm(self.weights["decoder.still"], torch.cat(parts, 1), self.weights["decoder.place"])
        squares = functional.relu(self.dense("decoder.patch", codes.view(-1, 16)))
        bias = self.weights["decoder.output.bias"] + self.background
        return torch.addmm(bias, squares, self.weights["decoder.output.weights"])

    def loss(self, images: Tensor, labels: Tensor, draws: Tensor) -> Tensor:
        """The five terms, in cfrlab's order."""
        target = cut(images) / 255
        hidden = self.read("encoder.", target)
        mean, log_variance = self.dense("encoder.mean", hidden), self.dense("encoder.variance", hidden)
        z = self.solve(mean + math.sqrt(0.001) * torch.exp(log_variance / 2) * draws)
        levels = self.paint(z)
        clipped = levels.detach().clamp(0, 1)
        miss = clipped - target
        energy = self.weights["decoder.place"].square().view(4, 64, -1, 16).sum((1, 3))
        return torch.stack(
            [
                100 * (miss * torch.add(miss, levels - clipped, alpha=2)).mean(),
                0.01 * (energy + 1e-8).sqrt().sum() / (GRID * GRID),
                10 * (z - labels).square().sum() / len(z),
                20 * (self.explained(labels[:, :2]) - labels[:, 2:]).square().sum() / len(z),
                0.005 * (mean.square() + log_variance.expm1() - log_variance).mean(),
            ]
        )


@torch.inference_mode()
def counterfactual_features(model: Network, tuned: Network, images: Tensor) -> Tensor:
    """Encodes each image once, and returns its features under the four interventions and none."""
    batches = []
    for batch in images.split(50):
        eta = model.dense("encoder.mean", model.read("encoder.", cut(batch) / 255))
        drawn = (model.paint(model.solve(eta, do)).clamp_(0, 1) for do in (0, 1, 2, 3, None))
        batches.append(torch.stack([tuned.read("", squares) for squares in drawn]))
    return torch.cat(batches, 1).double()


def frechet(a: Tensor, b: Tensor) -> Tensor:
    """The distance of each of a stack of sets from its partner."""
    roots = [torch.linalg.qr(x - x.mean(1, keepdim=True), mode="r").R / math.sqrt(x.shape[1] - 1) for x in (a, b)]
    spread = roots[0].square().sum((1, 2)) + roots[1].square().sum((1, 2))
    return (a.mean(1) - b.mean(1)).square().sum(1) + spread - 2 * torch.linalg.svdvals(roots[0] @ roots[1].mT).sum(1)
