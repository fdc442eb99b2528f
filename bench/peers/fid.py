"""InceptionV3 as pytorch-fid runs it, on weights from a file."""

from pathlib import Path
from unittest import mock

import numpy as np
import pytorch_fid.inception as peer
import safetensors.torch
import torch
import torchvision
from pytorch_fid import fid_score


def network(weights: str) -> torch.nn.Module:
    """pytorch-fid's own class, with its downloads answered from the file."""
    if weights.endswith(".pth"):  # only export_random's, in a format that weights_only cannot read
        state = torch.load(weights, weights_only=False)
    else:
        state = safetensors.torch.load_file(weights)
    if len(state["fc.bias"]) == 1008:
        with mock.patch.object(peer, "load_state_dict_from_url", return_value=state):
            return peer.InceptionV3().eval()
    plain = torchvision.models.inception_v3(weights=None, aux_logits=False, init_weights=False)
    plain.load_state_dict(state)
    with mock.patch.object(peer, "_inception_v3", return_value=plain):
        return peer.InceptionV3(use_fid_inception=False).eval()


def export_random(out: str) -> None:
    """Saves pytorch-fid's variant with seeded weights, in the format of its own download."""
    torch.manual_seed(0)
    with (
        mock.patch.object(peer, "load_state_dict_from_url"),
        mock.patch.object(torch.nn.Module, "load_state_dict"),
    ):
        model = peer.fid_inception_v3()
    for module in model.modules():
        if isinstance(module, torch.nn.Conv2d):
            torch.nn.init.kaiming_normal_(module.weight)
        elif isinstance(module, torch.nn.BatchNorm2d):
            for tensor in (module.weight, module.running_var):
                torch.nn.init.uniform_(tensor, 0.8, 1.2)
            for tensor in (module.bias, module.running_mean):
                torch.nn.init.normal_(tensor, std=0.1)
    torch.save(model.state_dict(), out, _use_new_zipfile_serialization=False)


def features(model: torch.nn.Module, folder: Path) -> np.ndarray:
    """One image at a time, since pytorch-fid cannot batch mixed sizes."""
    files = sorted(str(path) for path in folder.iterdir())
    return fid_score.get_activations(files, model, batch_size=1, num_workers=0)


def distance(a: np.ndarray, b: np.ndarray) -> float:
    moments = [moment for rows in (a, b) for moment in (rows.mean(0), np.cov(rows, rowvar=False))]
    return float(fid_score.calculate_frechet_distance(*moments))
