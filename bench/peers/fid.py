"""The feature extractors as Python runs them: InceptionV3 in pytorch-fid, DINOv2 and ResNet-18."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from unittest import mock

import numpy as np
import pytorch_fid.inception as peer
import safetensors.torch
import torch
import torchvision
from PIL import Image
from pytorch_fid import fid_score
from torchvision.transforms import functional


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


def image_files(folder: Path) -> list[Path]:
    """Leaves out the hidden file in which cfrlab records what it wrote."""
    return sorted(folder.glob("[!.]*"))


def features(model: torch.nn.Module, folder: Path) -> np.ndarray:
    """One image at a time, since pytorch-fid cannot batch mixed sizes."""
    files = [str(path) for path in image_files(folder)]
    return fid_score.get_activations(files, model, batch_size=1, num_workers=0)


def distance(a: np.ndarray, b: np.ndarray) -> float:
    moments = [moment for rows in (a, b) for moment in (rows.mean(0), np.cov(rows, rowvar=False))]
    return float(fid_score.calculate_frechet_distance(*moments))


def prepared(image: Image.Image, size: tuple[int, int]) -> torch.Tensor:
    """A batch of one image, prepared as dgm-eval does it for DINOv2. size is the width and the height."""
    scaled = image.convert("RGB").resize(size, Image.Resampling.BICUBIC)
    tensor = functional.normalize(functional.to_tensor(scaled), (0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
    return tensor[None]


def pretrained(name: str) -> Callable[[torch.Tensor], torch.Tensor]:
    """DINOv2 as transformers runs it, or ResNet-18 as timm does."""
    if name == "dinov2":
        import transformers

        model = transformers.AutoModel.from_pretrained("facebook/dinov2-small").eval()
        return lambda batch: model(batch).pooler_output
    import timm

    return timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=0).eval()


def pretrained_features(name: str, folder: Path) -> np.ndarray:
    model = pretrained(name)
    with torch.no_grad():
        rows = [model(prepared(Image.open(path), (224, 224))) for path in image_files(folder)]
    return torch.cat(rows).double().numpy()


def main(name: str, folder: Path) -> None:
    """Prints, as JSON, the features of the folder a and last its Fréchet distance from the folder b."""
    stdout, sys.stdout = sys.stdout, sys.stderr  # the libraries print their warnings
    a, b = pretrained_features(name, folder / "a"), pretrained_features(name, folder / "b")
    json.dump({"values": [*a.flatten().tolist(), distance(a, b)]}, stdout)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
