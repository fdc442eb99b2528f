"""The smallest program: it returns its input under every intervention.

    cfrlab study --program echo='python examples/echo.py' --out echo

With the argument `float32` it answers in floats. Use it to time cfrlab's own share of a study.
"""

import json
import sys

import numpy as np

for line in sys.stdin:
    request = json.loads(line)
    images = np.load(request["images"])
    if "float32" in sys.argv:
        images = images / np.float32(255)
    np.save(request["out"], np.stack([images for _ in request["do"]]))
    print("done", flush=True)
