"""Networks of PyTorch, run by ONNX Runtime."""

import io
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime
import torch

CORES = len(os.sched_getaffinity(0))
Network = Callable[[np.ndarray], np.ndarray]


def session(module: torch.nn.Module, example: np.ndarray, threads: int) -> Network:
    """The module for batches of the example's shape."""
    file = io.BytesIO()
    torch.onnx.export(module, (torch.from_numpy(example),), file, input_names=["images"], dynamo=False)  # type: ignore[arg-type]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    loaded = onnxruntime.InferenceSession(file.getvalue(), options)
    return lambda batch: loaded.run(None, {"images": batch})[0]


def side_by_side(network: Network, images: np.ndarray, per_call: int, calls: int) -> np.ndarray:
    """Runs a network on all the images, with some calls at once."""
    with ThreadPoolExecutor(calls) as pool:
        return np.concatenate(list(pool.map(network, np.split(images, len(images) // per_call))))


class Features(torch.nn.Module):
    """A network as a function from [batch, H, W, 3] levels from 0 to 255 to a row of features for each image."""

    def __init__(self, network: torch.nn.Module, read: Callable[[torch.Tensor], torch.Tensor]) -> None:
        super().__init__()
        self.network, self.read = network, read
        self.eval()

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return self.read(images.permute(0, 3, 1, 2) / 255).flatten(1)
