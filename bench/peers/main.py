"""The peers' side of each benchmark: main.py FUNCTION FOLDER DEVICE prints its outputs and its time as JSON.

Each function imports only what it needs, so that its peak memory is its own.
"""

import functools
import json
import multiprocessing
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Outcome = dict[str, Any]
SEVERITIES = range(1, 6)
FIXED = ("defocus_blur", "zoom_blur", "brightness", "contrast", "pixelate")  # these draw nothing at random


def timed(work: Callable[[], object]) -> float:
    """The median time of work, over at least three runs or five seconds."""
    times: list[float] = []
    start = time.perf_counter()
    while (spent := time.perf_counter() - start) < 5 and (len(times) < 3 or spent < 1):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def corruptor() -> tuple[Callable[..., np.ndarray], list[str]]:
    """imagecorruptions on one core and with its glass blur compiled, and the papers' 16 names."""
    import cv2
    from imagecorruptions import corrupt, get_corruption_names

    cv2.setNumThreads(1)
    corrupt(np.zeros((32, 32, 3), np.uint8), 1, "glass_blur")
    return corrupt, get_corruption_names("all")[:16]


def moved(a: np.ndarray, b: np.ndarray) -> float:
    return float(np.abs(a.astype(int) - b).mean())


def corruptions(folder: Path, _: str) -> Outcome:
    (corrupt, names), images = corruptor(), np.load(folder / "images.npy")
    values, parts = [], {}
    for name in names:
        cells = [(image, severity, name) for severity in SEVERITIES for image in images]
        values.append(statistics.median_low(moved(cell[0], corrupt(*cell)) for cell in cells))
        start = time.perf_counter()
        for cell in cells:
            corrupt(*cell)
        parts[name] = (time.perf_counter() - start) / len(images)
    return {"values": values, "parts": parts, "seconds": sum(parts.values())}


def corrupt_file(path: Path, folder: Path) -> None:
    from PIL import Image

    corrupt, names = corruptor()
    image = np.asarray(Image.open(path).convert("RGB"))
    for name in names:
        for severity in SEVERITIES:
            out = folder / name / str(severity)
            out.mkdir(parents=True, exist_ok=True)
            Image.fromarray(corrupt(image, severity, name)).save(out / path.name, compress_level=1)


def corrupt_files(folder: Path, _: str) -> Outcome:
    from PIL import Image

    names, paths = corruptor()[1], list((folder / "in").glob("[!.]*"))
    with multiprocessing.Pool() as pool:

        def into(out: Path) -> None:
            pool.starmap(corrupt_file, [(path, out) for path in paths])

        into(folder / "theirs")
        values = [
            statistics.mean(
                moved(np.asarray(Image.open(p)), np.asarray(Image.open(folder / "theirs" / name / "3" / p.name)))
                for p in paths
            )
            for name in names
        ]
        return {"values": values, "seconds": timed(lambda: into(Path(tempfile.mkdtemp(dir=folder))))}


def torchmetrics_distance(folder: Path, _: str) -> Outcome:
    import torch
    from torchmetrics.image.fid import _compute_fid

    sets = [torch.from_numpy(np.load(folder / name)) for name in ("a.npy", "b.npy")]

    def distance() -> float:
        return float(_compute_fid(*[moment for x in sets for moment in (x.mean(0), x.T.cov())]))

    return {"values": [distance()], "seconds": timed(distance)}


def numpy_distance(folder: Path, _: str) -> Outcome:
    """The fastest way known in Python. It fails on a singular covariance, as the other peers and cfrlab do not."""

    def distance() -> float:
        a, b = (np.load(folder / name) for name in ("a.npy", "b.npy"))
        first, second = np.cov(a, rowvar=False), np.cov(b, rowvar=False)
        root = np.linalg.cholesky(first)
        eigenvalues = np.linalg.eigvalsh(root.T @ second @ root)
        gap = a.mean(0, np.float64) - b.mean(0, np.float64)
        return float(gap @ gap + first.trace() + second.trace() - 2 * np.sqrt(eigenvalues.clip(0)).sum())

    return {"values": [distance()], "seconds": timed(distance)}


def pytorch_fid_distance(folder: Path, _: str) -> Outcome:
    import fid

    start = time.perf_counter()  # it is too slow to run twice
    value = fid.distance(np.load(folder / "a.npy"), np.load(folder / "b.npy"))
    return {"values": [value], "seconds": time.perf_counter() - start}


def inception(folder: Path, device: str) -> Outcome:
    """pytorch-fid as it comes."""
    import fid
    import torch

    model = fid.network((folder / "weights").read_text()).to(device)
    images = torch.from_numpy(np.load(folder / "images.npy")).permute(0, 3, 1, 2)

    @torch.inference_mode()
    def features() -> torch.Tensor:
        return torch.cat([model((batch.to(device) / 255).contiguous())[0].cpu() for batch in images.split(8)])

    return {"values": features()[:4].flatten().tolist(), "seconds": timed(features) / len(images)}


def in_fastest_arrangement(folder: Path, build: Callable[[np.ndarray, int], Any]) -> Outcome:
    """Tries a call of one image and of several on each core, and a call on all the cores.

    build takes an example batch and a number of threads, and returns the network.
    """
    import runtime

    images = np.load(folder / "images.npy")
    outcomes = []
    for per_call, threads in ((1, 1), (4, 1), (4, runtime.CORES)):
        network = build(images[:per_call], threads)
        features = functools.partial(runtime.side_by_side, network, images, per_call, runtime.CORES // threads)
        outcomes.append({"values": features()[:4].flatten().tolist(), "seconds": timed(features) / len(images)})
    return min(outcomes, key=lambda outcome: outcome["seconds"])


def onnx_runtime(folder: Path, _: str) -> Outcome:
    import extractors
    import runtime

    module = extractors.module((folder / "extractor").read_text(), folder)
    return in_fastest_arrangement(folder, functools.partial(runtime.session, module))


def bfloat16(folder: Path, _: str) -> Outcome:
    """PyTorch with the channels last, and with each batch norm folded into its convolution."""
    import extractors
    import torch

    module = extractors.module((folder / "extractor").read_text(), folder)
    for layer in list(module.modules()):
        if hasattr(layer, "conv") and hasattr(layer, "bn"):
            layer.conv = torch.nn.utils.fuse_conv_bn_eval(layer.conv, layer.bn)
            layer.bn = torch.nn.Identity()
    module.to(torch.bfloat16, memory_format=torch.channels_last)

    def build(_: np.ndarray, threads: int) -> Callable[[np.ndarray], np.ndarray]:
        torch.set_num_threads(threads)
        return torch.inference_mode()(lambda batch: module(torch.from_numpy(batch)).numpy())

    return in_fastest_arrangement(folder, build)


def training_step(folder: Path, device: str, compiled: bool = False) -> Outcome:
    import quick
    import torch

    model = quick.Network(folder, "model", device)
    images, labels = (torch.from_numpy(np.load(folder / name)).to(device) for name in ("images.npy", "labels.npy"))
    values = model.loss(images, labels, torch.ones_like(labels)).tolist()
    weights = [weight.requires_grad_() for weight in model.weights.values()]
    adam, count = torch.optim.Adam(weights, lr=0.004, betas=(0.9, 0.99), fused=True), 4000 // len(images)
    terms = torch.compile(model.loss) if compiled else model.loss

    def steps() -> None:
        for _ in range(count):
            chosen = torch.randperm(len(images))
            loss = terms(images[chosen], labels[chosen], torch.randn_like(labels)).sum()
            adam.zero_grad()
            loss.backward()
            adam.step()
        loss.item()

    steps()
    return {"values": values, "seconds": timed(steps) / count}


def compiled_training_step(folder: Path, device: str) -> Outcome:
    return training_step(folder, device, compiled=True)


def photo_step(folder: Path, _: str) -> Outcome:
    import photo
    import torch

    model = photo.Model(folder)
    images, labels = (torch.from_numpy(np.load(folder / name)) for name in ("images.npy", "labels.npy"))
    values = model.paired_loss(images, labels, images, labels, torch.ones(len(images), sum(photo.DRAWS))).tolist()
    trainer, count = photo.Trainer(model), 30

    def steps() -> None:
        for _ in range(count):
            own, others = torch.randperm(len(images)), torch.randperm(len(images))
            trainer.step(images[own], labels[own], images[others], labels[others])

    steps()
    return {"values": values, "seconds": timed(steps) / count}


def photo_study(folder: Path, _: str) -> Outcome:
    """Reads the files, trains and measures the grid. It is not charged for compiling, and makes no card or report."""
    names = corruptor()[1]
    with multiprocessing.Pool() as pool:  # before PyTorch starts its threads
        import photo_study

        study = photo_study.Study(folder)
        fixed = [(folder, name, 3) for name in FIXED]
        values = study.distances(pool.imap(corrupt_cell, fixed)).T.flatten().tolist()
        trainer = study.compiled_trainer()
        start = time.perf_counter()
        study.train(trainer, int((folder / "steps").read_text()))
        study.distances(pool.imap(corrupt_cell, [(folder, name, level) for name in names for level in SEVERITIES]))
        return {"values": values, "seconds": time.perf_counter() - start}


def seeded_inception(folder: Path, _: str) -> Outcome:
    import paper

    paper.save_seeded_inception(folder / "inception.pth")
    return {}


def in_faster_layout(run: Callable[[Any], Outcome]) -> Outcome:
    """Which layout is the faster depends on the card and the precision."""
    import torch

    outcomes = [run(layout) for layout in (torch.contiguous_format, torch.channels_last)]
    return min(outcomes, key=lambda outcome: outcome["seconds"])


def bare_inception(folder: Path, device: str) -> Outcome:
    import paper
    import torch

    images = torch.from_numpy(np.load(folder / "images.npy"))

    def run(layout: torch.memory_format) -> Outcome:
        network = paper.load_inception((folder / "weights").read_text(), device, layout)

        @torch.inference_mode()
        def features() -> torch.Tensor:
            return torch.cat([network.features(b.to(device) / 255, layout) for b in images.split(250)]).cpu()

        return {"values": features()[:4].flatten().tolist(), "seconds": timed(features) / len(images)}

    return in_faster_layout(run)


def paper_grid(folder: Path, device: str) -> Outcome:
    """The corrupted images are given, so their cost is in cfrlab's time and not in this one."""
    import paper
    import quick
    import torch

    model = paper.Model(folder, "model", device)
    sets = [torch.from_numpy(np.load(path)) for path in (folder / "images.npy", *sorted(folder.glob("cell*.npy")))]

    def run(layout: torch.memory_format) -> Outcome:
        network = paper.load_inception((folder / "weights").read_text(), device, layout)

        def features(images: torch.Tensor) -> torch.Tensor:
            return paper.counterfactual_features(model, network, images.to(device), layout)

        features(sets[0]).cpu()  # so that cuDNN has chosen its kernels
        start = time.perf_counter()
        clean = features(sets[0])
        distances = torch.stack([quick.frechet(features(images), clean) for images in sets[1:]]).cpu()
        return {"values": distances.T.flatten().tolist(), "seconds": time.perf_counter() - start}

    return in_faster_layout(run)


def corrupt_cell(cell: tuple[Path, str, int]) -> np.ndarray:
    corrupt = corruptor()[0]
    return np.stack([corrupt(image, cell[2], cell[1]) for image in np.load(cell[0] / "images.npy")])


def grid(folder: Path, device: str) -> Outcome:
    names = corruptor()[1]
    with multiprocessing.Pool() as pool:  # before PyTorch starts its threads
        import quick
        import torch

        torch.set_num_threads(1)  # the workers have the cores, and more threads would only spin
        model, tuned = quick.Network(folder, "model", device), quick.Network(folder, "tuned", device)

        def features(images: np.ndarray) -> torch.Tensor:
            return quick.counterfactual_features(model, tuned, torch.from_numpy(images).to(device))

        def distances(cells: list[tuple[Path, str, int]]) -> torch.Tensor:
            clean = features(np.load(folder / "images.npy"))
            return torch.stack([quick.frechet(features(images), clean) for images in pool.imap(corrupt_cell, cells)])

        values = distances([(folder, name, 3) for name in FIXED]).T.flatten().tolist()
        cells = [(folder, name, severity) for name in names for severity in SEVERITIES]
        return {"values": values, "seconds": timed(lambda: distances(cells).cpu())}


def render(folder: Path, _: str, reuse: bool = False) -> Outcome:
    """Makes a figure for each image, as the published generator does, but writes no file."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure
    from matplotlib.patches import Circle, Polygon

    def blank() -> tuple[Any, Any]:
        canvas = FigureCanvasAgg(Figure(figsize=(1, 1), dpi=96))
        axes = canvas.figure.add_subplot(xlim=(0, 20), ylim=(-1, 21))
        axes.set_axis_off()
        return canvas, axes

    kept, labels = blank(), np.load(folder / "labels.npy")

    def draw(angle: float, light: float, length: float, position: float) -> np.ndarray:
        canvas, axes = kept if reuse else blank()
        ball = (10 + 8 * np.sin(angle * np.pi / 200), 10.5 - 8 * np.cos(angle * np.pi / 200))
        shapes = [
            Polygon([(10, 10.5), ball], color="black", linewidth=3),
            Circle(ball, 1.5, color="firebrick"),
            Circle((10 + 10 / np.tan(light * np.pi / 200), 20.5), 3, color="orange"),
            Polygon([(position - length / 2, -0.5), (position + length / 2, -0.5)], color="black", linewidth=3),
        ]
        for shape in shapes:
            axes.add_artist(shape)
        canvas.draw()
        for shape in shapes:
            shape.remove()
        return np.array(canvas.buffer_rgba())[..., :3]

    values = draw(*labels[0]).flatten().tolist()
    return {"values": values, "seconds": timed(lambda: [draw(*row) for row in labels]) / len(labels)}


def render_on_one_figure(folder: Path, device: str) -> Outcome:
    return render(folder, device, reuse=True)


def parity(folder: Path, _: str) -> Outcome:
    """pytorch-fid on the folders a and b: the features of a, and last the FID."""
    import fid

    weights = (folder / "weights").read_text()
    if not Path(weights).exists():
        fid.export_random(weights)
    model = fid.network(weights)
    a, b = fid.features(model, folder / "a"), fid.features(model, folder / "b")
    return {"values": [*a.flatten().tolist(), fid.distance(a, b)]}


def set_up(device: str) -> str:
    """Gives PyTorch the precision of cfrlab's backend of that name, and returns its own name for the device."""
    if device == "cpu":
        return device
    import torch

    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = device == "cuda-tf32"
    torch.backends.cudnn.benchmark = True
    return "cuda"


if __name__ == "__main__":
    stdout, sys.stdout = sys.stdout, sys.stderr  # pytorch-fid prints its warnings
    json.dump(globals()[sys.argv[1]](Path(sys.argv[2]), set_up(sys.argv[3])), stdout)
