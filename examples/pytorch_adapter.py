"""The whole adapter for a PyTorch model. Copy it, and replace the lines that load and call the model.

    cfrlab study --program mine='python pytorch_adapter.py model.pt' --out mine

Here model.pt is a whole module from torch.save, with the methods encode(images) and decode(latents, do).
Its images are floats from 0 to 1, with the channels first.
"""

import json
import sys

import numpy as np
import torch

model = torch.load(sys.argv[1], weights_only=False).eval()
torch.set_grad_enabled(False)

for line in sys.stdin:
    request = json.loads(line)
    latents = model.encode(torch.from_numpy(np.load(request["images"])).permute(0, 3, 1, 2) / 255)
    drawn = torch.stack([model.decode(latents, do) for do in request["do"]])
    np.save(request["out"], drawn.permute(0, 1, 3, 4, 2).numpy())
    print("done", flush=True)
