"""Reads a data set that `cfrlab data` wrote. It needs only NumPy, so it decodes the PNG files itself."""

import csv
import json
import shlex
import struct
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass
class Data:
    """Training images, with their labels and the causal graph."""

    variables: list[dict]  # as in dataset.json: name, centre, scale, and the words of a binary one or a category
    adjacency: np.ndarray  # [cause, effect] is True for an edge
    labels: np.ndarray  # [n, variables], in the labels' own units; for a category, the position of its word
    images: np.ndarray  # uint8 [n, height, width, 3]


def read(folder: Path, n: int) -> Data:
    """Returns up to n training images, chosen at random with a fixed seed."""
    variables = json.loads((folder / "dataset.json").read_text(encoding="utf-8"))["variables"]
    with open(folder / "labels.csv", encoding="utf-8-sig", newline="") as table:
        rows = [row for row in csv.reader(table) if row[1] == "train"]  # file, split, any subject, and each variable
    rows = [rows[i] for i in np.random.default_rng(0).permutation(len(rows))[:n]]
    return Data(
        variables=variables,
        adjacency=read_graph(folder / "graph.dag", [variable["name"] for variable in variables]),
        labels=np.array([list(map(read_label, variables, row[-len(variables) :])) for row in rows]),
        images=read_images([folder / row[0] for row in rows]),
    )


def is_category(variable: dict) -> bool:
    return bool(variable.get("words")) and not variable.get("binary")


def read_label(variable: dict, cell: str) -> float:
    """Reads a number, or finds a category's word. A word that looks like a formula is written after an apostrophe."""
    if not is_category(variable):
        return float(cell)
    return variable["words"].index(cell if cell in variable["words"] else cell.removeprefix("'"))


def read_graph(path: Path, names: list[str]) -> np.ndarray:
    """Reads the lines `cause -> effect : weight`."""
    adjacency = np.zeros((len(names), len(names)), dtype=bool)
    for line in path.read_text(encoding="utf-8").splitlines():
        words = shlex.split(line, comments=True)
        if len(words) > 2 and words[1] == "->":
            adjacency[names.index(words[0]), names.index(words[2])] = True
    return adjacency


def read_images(paths: list[Path]) -> np.ndarray:
    """Decodes RGB files of one size. With Pillow, this is np.stack([Image.open(path) for path in paths])."""
    rows = np.stack([filtered_rows(path) for path in paths])
    filters = rows[:, :, :1]
    differences = rows[:, :, 1:].reshape(*rows.shape[:2], -1, 3)
    n, height, width, _ = differences.shape

    # PNG stores each pixel as its difference from a prediction by its neighbours, and each row chooses one of five
    # predictions. The pixels of one diagonal do not depend on each other, so they are decoded together.
    pixels = np.zeros((n, height + 1, width + 1, 3), dtype=np.uint8)  # with a black border above and on the left
    for diagonal in range(height + width - 1):
        y = np.arange(max(0, diagonal - width + 1), min(height, diagonal + 1))
        x = diagonal - y
        left = pixels[:, y + 1, x].astype(np.int16)
        above = pixels[:, y, x + 1].astype(np.int16)
        corner = pixels[:, y, x].astype(np.int16)
        predictions = [left, above, (left + above) // 2, paeth(left, above, corner)]
        predicted = np.select([filters[:, y] == number for number in (1, 2, 3, 4)], predictions, default=0)
        pixels[:, y + 1, x + 1] = (differences[:, y, x] + predicted) & 255
    return pixels[:, 1:, 1:]


def paeth(left: np.ndarray, above: np.ndarray, corner: np.ndarray) -> np.ndarray:
    """Returns the neighbour that is nearest to left + above - corner."""
    to_left, to_above, to_corner = (abs(left + above - corner - neighbour) for neighbour in (left, above, corner))
    return np.where(
        (to_left <= to_above) & (to_left <= to_corner), left, np.where(to_above <= to_corner, above, corner)
    )


def filtered_rows(path: Path) -> np.ndarray:
    """Returns the rows of a PNG file. Each is the number of its prediction, and then its differences."""
    content = path.read_bytes()
    _, height, depth, colour_type, _, _, interlaced = struct.unpack_from(">IIBBBBB", content, 16)
    if (depth, colour_type, interlaced) != (8, 2, 0):
        raise ValueError(f"{path} is not a plain RGB PNG file: write the folder with `cfrlab data`")
    compressed = b""
    position = 8  # after the signature
    while position < len(content):
        length, kind = struct.unpack_from(">I4s", content, position)
        if kind == b"IDAT":
            compressed += content[position + 8 : position + 8 + length]
        position += length + 12  # with the length, the kind and the checksum
    return np.frombuffer(zlib.decompress(compressed), dtype=np.uint8).reshape(height, -1)
