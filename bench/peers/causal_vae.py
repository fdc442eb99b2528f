"""A convolutional causal VAE for Pendulum, as an example of a model that is not cfrlab's.

causal_vae.py train DATA FOLDER   trains on the folder that `cfrlab data pendulum DATA` wrote, and exports to ONNX
causal_vae.py serve FOLDER        answers cfrlab's requests, as a program
"""

import csv
import json
import sys
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

VARIABLES = ["angle", "light", "shadow_length", "shadow_position"]
CAUSES = 2  # the first two variables cause the other two
SIDE = 96
STEPS, BATCH = 1500, 32


class CausalVAE(nn.Module):
    """The encoder gives each variable's noise. The causal layer turns that into the variables, which are decoded."""

    centre: Tensor
    scale: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.Sequential(
            *[layer for pair in [(3, 8), (8, 16), (16, 32), (32, 32)] for layer in down(*pair)],
            nn.Flatten(),
            nn.Linear(32 * 6 * 6, 128),
            nn.ELU(),
            nn.Linear(128, 2 * len(VARIABLES)),
        )
        self.mechanism = nn.Sequential(nn.Linear(CAUSES, 64), nn.ELU(), nn.Linear(64, len(VARIABLES) - CAUSES))
        self.decoder = nn.Sequential(
            nn.Linear(len(VARIABLES), 128),
            nn.ELU(),
            nn.Linear(128, 32 * 6 * 6),
            nn.ELU(),
            nn.Unflatten(1, (32, 6, 6)),
            *[layer for pair in [(32, 32), (32, 16), (16, 8)] for layer in up(*pair)],
            nn.ConvTranspose2d(8, 3, 4, stride=2, padding=1),
        )
        # These turn the labels' own units into the latents'.
        self.register_buffer("centre", torch.zeros(len(VARIABLES)))
        self.register_buffer("scale", torch.ones(len(VARIABLES)))

    def encode(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and the log variance of the noise. Taking the images from 1 makes the white background 0."""
        mean, log_variance = self.encoder(1 - images).chunk(2, 1)
        return mean, log_variance

    def solve(self, noise: Tensor, set: Tensor, value: Tensor) -> Tensor:
        """The variables under an intervention. Effects follow the causes that were set, and keep their own noise."""
        chosen, target = set > 0, (value - self.centre) / self.scale
        causes = torch.where(chosen[:, :CAUSES], target[:, :CAUSES], noise[:, :CAUSES])
        effects = torch.where(chosen[:, CAUSES:], target[:, CAUSES:], self.mechanism(causes) + noise[:, CAUSES:])
        return torch.cat([causes, effects], 1)

    def draw(self, noise: Tensor, set: Tensor, value: Tensor) -> Tensor:
        return torch.sigmoid(self.decoder(self.solve(noise, set, value)))

    def forward(self, images: Tensor, set: Tensor, value: Tensor) -> Tensor:
        return self.draw(self.encode(images)[0], set, value)

    def loss(self, images: Tensor, labels: Tensor) -> Tensor:
        mean, log_variance = self.encode(images)
        noise = mean + 0.02 * torch.exp(log_variance / 2) * torch.randn_like(mean)
        latents = self.solve(noise, torch.zeros_like(labels), labels)
        target = (labels - self.centre) / self.scale
        reconstruction = nn.functional.binary_cross_entropy_with_logits(self.decoder(latents), images)
        supervision = (latents - target).square().mean()
        mechanism = (self.mechanism(target[:, :CAUSES]) - target[:, CAUSES:]).square().mean()
        divergence = (mean.square() + log_variance.expm1() - log_variance).mean() / 2
        return 10 * reconstruction + supervision + mechanism + 0.001 * divergence


def down(inputs: int, outputs: int) -> list[nn.Module]:
    return [nn.Conv2d(inputs, outputs, 4, stride=2, padding=1), nn.LeakyReLU(0.2)]


def up(inputs: int, outputs: int) -> list[nn.Module]:
    return [nn.ConvTranspose2d(inputs, outputs, 4, stride=2, padding=1), nn.BatchNorm2d(outputs), nn.ReLU()]


def to_floats(images: np.ndarray) -> Tensor:
    """From uint8 [n, height, width, 3] to [n, 3, height, width] from 0 to 1."""
    return torch.from_numpy(images).permute(0, 3, 1, 2) / 255


def do_inputs(do: dict[str, float], rows: int) -> tuple[Tensor, Tensor]:
    chosen = torch.tensor([float(name in do) for name in VARIABLES])
    value = torch.tensor([float(do.get(name, 0)) for name in VARIABLES])
    return chosen.repeat(rows, 1), value.repeat(rows, 1)


@torch.inference_mode()
def counterfactuals(model: CausalVAE, images: np.ndarray, dos: list[dict[str, float]]) -> Tensor:
    """Encodes once, and returns [len(dos), n, height, width, 3]."""
    noise = model.encode(to_floats(images))[0]
    return torch.stack([model.draw(noise, *do_inputs(do, len(images))).permute(0, 2, 3, 1) for do in dos])


def train(data: Path) -> CausalVAE:
    with (data / "labels.csv").open(encoding="utf-8-sig") as table:
        rows = [row for row in csv.DictReader(table) if row["split"] == "train"]
    images = np.stack([np.asarray(Image.open(data / row["file"]).convert("RGB")) for row in rows])
    labels = torch.tensor([[float(row[name]) for name in VARIABLES] for row in rows])

    torch.manual_seed(0)
    model = CausalVAE()
    model.centre, model.scale = labels.mean(0), labels.std(0)
    adam = torch.optim.Adam(model.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(adam, max_lr=0.01, total_steps=STEPS, pct_start=0.1)
    for _ in range(STEPS):
        chosen = torch.randint(len(rows), (BATCH,))
        adam.zero_grad()
        model.loss(to_floats(images[chosen.numpy()]), labels[chosen]).backward()
        adam.step()
        schedule.step()
    return model.eval()


def export(model: CausalVAE, path: Path) -> None:
    example = (torch.rand(2, 3, SIDE, SIDE), torch.zeros(2, len(VARIABLES)), torch.zeros(2, len(VARIABLES)))
    torch.onnx.export(model, example, path, input_names=["images", "set", "value"], dynamic_shapes=[{0: "n"}] * 3)


def load(folder: Path) -> CausalVAE:
    model = CausalVAE()
    model.load_state_dict(torch.load(folder / "vae.pt"))
    return model.eval()


def serve(model: CausalVAE) -> None:
    for line in sys.stdin:
        request = json.loads(line)
        np.save(request["out"], counterfactuals(model, np.load(request["images"]), request["do"]).numpy())
        print("done", flush=True)


if __name__ == "__main__":
    if sys.argv[1] == "train":
        trained = train(Path(sys.argv[2]))
        torch.save(trained.state_dict(), Path(sys.argv[3]) / "vae.pt")
        export(trained, Path(sys.argv[3]) / "vae.onnx")
    else:
        serve(load(Path(sys.argv[2])))
