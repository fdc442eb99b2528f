"""Writes severities.csv: what the Python package does to the image that severity_test.go draws.

Run it in this folder. The file was made with imagecorruptions-imaug 1.1.3.
"""

import csv
import functools

import cv2
import imagecorruptions
import numpy as np

SIDE = 48
RUNS = 1000
NOT_RANDOM = {
    "defocus_blur",
    "zoom_blur",
    "brightness",
    "contrast",
    "pixelate",
    "jpeg_compression",
    "gaussian_blur",
    "saturate",
}

cv2.imread = functools.cache(cv2.imread)  # frost reads its photograph on every call

y, x = np.mgrid[:SIDE, :SIDE]
grey = 20 + 60 * ((x // 3 + y // 5) % 2) + 40 * ((x // 11 + y // 13) % 2)
image = np.stack([grey + x, grey + y, grey + x * y % 23], axis=-1).astype(np.uint8)


def measure(output):
    output, centred = output.astype(float), image - image.mean()
    return [
        output.mean(),
        np.abs(output - image).mean(),
        np.abs(np.diff(output, axis=1)).mean(),
        np.abs(np.diff(output, axis=0)).mean(),
        100 * (output * centred).sum() / (centred * centred).sum(),
    ]


np.random.seed(0)
with open("severities.csv", "w") as file:
    table = csv.writer(file, lineterminator="\n")
    measures = ["level", "change", "across", "down", "gain"]
    table.writerow(["corruption", "severity", "runs"] + [m + end for m in measures for end in ("", "_sd")])
    for name in imagecorruptions.get_corruption_names("all"):
        runs = 1 if name in NOT_RANDOM else RUNS
        for severity in range(1, 6):
            outputs = (imagecorruptions.corrupt(image, severity, name) for _ in range(runs))
            # When spatter forms no drop, the package returns black by mistake. The image itself is meant.
            values = np.array([measure(output if output.any() else image) for output in outputs])
            figures = [f"{f(column):.3f}" for column in values.T for f in (np.mean, np.std)]
            table.writerow([name, severity, runs] + figures)
