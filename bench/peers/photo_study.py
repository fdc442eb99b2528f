"""A study of a folder of photographs: torch.compile trains and draws, and ONNX Runtime extracts the features."""

import csv
from collections.abc import Iterable
from pathlib import Path

import extractors
import numpy as np
import photo
import quick
import runtime
import torch
from PIL import Image
from torch import Tensor

BATCH, PER_CALL = 32, 10


class Study:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.model, self.images = photo.Model(folder), np.load(folder / "images.npy")
        self.draw = torch.compile(self.model.counterfactuals)
        example = np.zeros(((photo.VARIABLES + 1) * PER_CALL, photo.SIDE, photo.SIDE, 3), np.float32)
        self.extract = runtime.session(extractors.module("resnet18-early", folder), example, threads=1)

    def features(self, images: np.ndarray) -> Tensor:
        """[interventions, images, features], with one call on each core."""

        @torch.no_grad()
        def of_batch(batch: np.ndarray) -> np.ndarray:
            rows = self.extract(self.draw(torch.from_numpy(batch)).numpy())
            return rows.reshape(photo.VARIABLES + 1, PER_CALL, -1).swapaxes(0, 1)

        by_image = runtime.side_by_side(of_batch, images, PER_CALL, runtime.CORES)
        return torch.from_numpy(by_image).transpose(0, 1).double()

    def distances(self, cells: Iterable[np.ndarray]) -> Tensor:
        torch.set_num_threads(1)
        with torch.no_grad():
            self.draw(torch.from_numpy(self.images[:PER_CALL]))  # so that one thread compiles it
        clean = self.features(self.images)
        return torch.stack([quick.frechet(self.features(images), clean) for images in cells])

    def compiled_trainer(self) -> photo.Trainer:
        torch.set_num_threads(runtime.CORES)
        trainer = photo.Trainer(photo.Model(self.folder))
        self.train(trainer, 2)
        return trainer

    def train(self, trainer: photo.Trainer, steps: int) -> None:
        data = self.folder / "photos"
        with (data / "labels.csv").open() as file:
            rows = [row for row in csv.DictReader(file) if row["split"] == "train"]
        images = torch.from_numpy(np.stack([np.asarray(Image.open(data / row["file"]).convert("RGB")) for row in rows]))
        labels = torch.tensor([[float(row["brightness"]), float(row["tilt"])] for row in rows])
        labels = (labels - labels.mean(0)) / labels.std(0)
        each = sum(row["subject"] == rows[0]["subject"] for row in rows)  # a subject's rows follow each other
        for _ in range(steps):
            own = torch.randint(len(rows), (BATCH,))
            others = own // each * each + torch.randint(each, (BATCH,))
            trainer.step(images[own], labels[own], images[others], labels[others])
