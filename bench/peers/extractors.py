"""The pretrained extractors, as modules from 8-bit images to features."""

from pathlib import Path

import fid
import runtime
import torch


def normalised(images: torch.Tensor) -> torch.Tensor:
    mean, deviation = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])
    return (images - mean[:, None, None]) / deviation[:, None, None]


def module(name: str, folder: Path) -> runtime.Features:
    """name is cfrlab's."""
    if name.startswith("inception"):
        inception = fid.network((folder / "weights").read_text())

        def pooled(images: torch.Tensor) -> torch.Tensor:
            precision = next(inception.parameters()).dtype  # the caller may have changed it
            return inception(images.to(precision))[0].float()

        return runtime.Features(inception, pooled)
    if name == "dinov2":
        import transformers

        dinov2 = transformers.AutoModel.from_pretrained("facebook/dinov2-small")
        return runtime.Features(dinov2, lambda x: dinov2(normalised(x)).pooler_output)
    import timm

    resnet = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=0)
    if name == "resnet18":
        return runtime.Features(resnet, lambda x: resnet(normalised(x)))
    early = torch.nn.Sequential(resnet.conv1, resnet.bn1, resnet.act1, resnet.maxpool, resnet.layer1)
    return runtime.Features(early, lambda x: early(normalised(x)).mean((2, 3)))
