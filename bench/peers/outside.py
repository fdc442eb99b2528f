"""The Python side of `go run ./bench -outside`: outside.py FUNCTION FOLDER prints its figures as JSON."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import causal_vae
import numpy as np
import onnxruntime
import quick
import torch
from torch import Tensor

BATCH = 50


def interventions(folder: Path) -> dict[str, dict[str, float]]:
    """Those of a study: each variable at its centre, which is c = 0, and then none."""
    variables = json.loads((folder / "data" / "dataset.json").read_text())["variables"]
    return {v["name"]: {v["name"]: v["centre"]} for v in variables} | {"none": {}}


@torch.inference_mode()
def grid(folder: Path) -> dict[str, float]:
    """The Fréchet distance of each cell, from the corrupted images that cfrlab saved."""
    model, tuned, dos = causal_vae.load(folder), quick.Network(folder, "tuned", "cpu"), interventions(folder)

    def features(path: Path) -> Tensor:
        drawn = causal_vae.counterfactuals(model, np.load(path), list(dos.values()))
        return torch.stack([tuned.read("", quick.cut(images.contiguous())) for images in drawn]).double()

    clean = features(folder / "images.npy")
    return {
        f"{name} {path.stem}": float(distance)
        for path in (folder / "cells").glob("*.npy")
        for name, distance in zip(dos, quick.frechet(features(path), clean), strict=True)
    }


@torch.inference_mode()
def damage(folder: Path) -> dict[str, float]:
    """How far each perturbed image's reconstruction lies from the clean image's."""
    model, perturbed = causal_vae.load(folder), np.load(folder / "perturbed.npy")
    clean = causal_vae.to_floats(np.load(folder / "images.npy")[: len(perturbed)])
    none = causal_vae.do_inputs({}, len(perturbed))
    moved = model(torch.from_numpy(perturbed).permute(0, 3, 1, 2), *none) - model(clean, *none)
    return {str(i): float(image.norm()) for i, image in enumerate(moved)}


def processor_seconds(work: Callable[[], object]) -> float:
    """The least processor time of five runs, after one to warm up."""
    work()
    times = []
    for _ in range(5):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def speed(folder: Path) -> dict[str, float]:
    """Seconds for a batch, on one thread."""
    model, images = causal_vae.load(folder).requires_grad_(False), np.load(folder / "images.npy")[:BATCH]
    dos = list(interventions(folder).values())
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(str(folder / "vae.onnx"), options)

    def runtime(dos: list[dict[str, float]]) -> None:
        floats = causal_vae.to_floats(images).contiguous().numpy()
        for do in dos:
            chosen, value = causal_vae.do_inputs(do, BATCH)
            session.run(None, {"images": floats, "set": chosen.numpy(), "value": value.numpy()})

    def gradient() -> None:
        floats = causal_vae.to_floats(images).requires_grad_()
        torch.autograd.grad(model(floats, *causal_vae.do_inputs({}, BATCH)).square().sum(), floats)

    return {
        "PyTorch one": processor_seconds(lambda: causal_vae.counterfactuals(model, images, dos[:1])),
        "PyTorch five": processor_seconds(lambda: causal_vae.counterfactuals(model, images, dos)),
        "PyTorch gradient": processor_seconds(gradient),
        "ONNX Runtime one": processor_seconds(lambda: runtime(dos[:1])),
        "ONNX Runtime five": processor_seconds(lambda: runtime(dos)),
    }


if __name__ == "__main__":
    torch.set_num_threads(1)
    json.dump({"parts": globals()[sys.argv[1]](Path(sys.argv[2]))}, sys.stdout)
