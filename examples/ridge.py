"""A small causal generative model that needs only NumPy, and trains in seconds.

    cfrlab data pendulum pendulum-images
    python examples/ridge.py train pendulum-images weights.npz
    cfrlab study --program ridge='python examples/ridge.py serve weights.npz' --out ridge

It has three parts, and each is a ridge regression:

    encoder      pixels -> variables
    mechanisms   a polynomial of a variable's parents -> that variable
    decoder      variables -> pixels

A number is one column of the latents z. A category is a column for each word, with 1 for its own and -1 for the rest.
It keeps nothing of an image but its variables, so it suits drawn worlds and not photographs.
"""

import argparse
import itertools
import json
import sys
from pathlib import Path

import numpy as np

import exported

POOLED_SIDE = 24  # the encoder sees an image shrunk to about this size
DEGREE = 3  # of the mechanisms
KNOTS = 20  # the decoder learns an image for this many values of each variable, and blends them
REACH = 1.5  # the knots lie from -REACH to REACH, in normalised units


def ridge(inputs: np.ndarray, targets: np.ndarray, penalty: float) -> np.ndarray:
    """Returns the w that minimises mean |inputs @ w - targets|² + penalty |w|²."""
    gram = inputs.T.astype(float) @ inputs + penalty * len(inputs) * np.eye(inputs.shape[1])
    return np.linalg.solve(gram, inputs.T.astype(float)) @ targets


def pooled(images: np.ndarray) -> np.ndarray:
    """The encoder's inputs: the mean colour of each block of pixels, and a constant."""
    n, height, width, _ = images.shape
    block = max(1, min(height, width) // POOLED_SIDE)
    cropped = images[:, : height - height % block, : width - width % block]
    sums = np.zeros(cropped[:, ::block, ::block].shape, dtype=np.float32)
    for y, x in itertools.product(range(block), repeat=2):
        sums += cropped[:, y::block, x::block]
    return np.column_stack([1 - sums.reshape(n, -1) / (255 * block**2), np.ones(n)])


def monomials(parents: np.ndarray) -> np.ndarray:
    """Returns every product of up to DEGREE parents."""
    factors = [np.ones(len(parents)), *parents.T]
    return np.column_stack([np.prod(term, axis=0) for term in itertools.combinations_with_replacement(factors, DEGREE)])


def nearness(z: np.ndarray) -> np.ndarray:
    """The decoder's inputs: how near each variable is to each knot, from 0 to 1."""
    knots, spacing = np.linspace(-REACH, REACH, KNOTS, retstep=True)
    distances = abs(z.clip(-REACH, REACH)[:, :, None] - knots) / spacing
    return np.maximum(0, 1 - distances).reshape(len(z), -1).astype(np.float32)


def normalise(variable: dict, value: float | str) -> np.ndarray:
    """Converts a label or a word to the variable's columns of z, which lie from about -1 to 1."""
    if exported.is_category(variable):
        position = variable["words"].index(value) if isinstance(value, str) else value
        return np.where(np.arange(len(variable["words"])) == position, 1.0, -1.0)
    if isinstance(value, str):
        return np.array([2.0 * variable["words"].index(value) - 1])
    return np.array([(value - variable["centre"]) / variable["scale"]])


def owners(variables: list[dict]) -> np.ndarray:
    """Returns the number of the variable that each column of z belongs to."""
    widths = [len(variable["words"]) if exported.is_category(variable) else 1 for variable in variables]
    return np.repeat(np.arange(len(variables)), widths)


def causes(z: np.ndarray, variables: list[dict], parents: np.ndarray) -> np.ndarray:
    """A mechanism's inputs: a polynomial of the parents that are numbers, and the columns of the others."""
    categories = np.array([exported.is_category(variable) for variable in variables])
    owner = owners(variables)
    return np.column_stack([monomials(z[:, (parents & ~categories)[owner]]), z[:, (parents & categories)[owner]]])


def train(data: exported.Data, penalty: float) -> dict:
    """Returns the weights of a Model."""
    z = np.array([np.concatenate(list(map(normalise, data.variables, labels))) for labels in data.labels])
    pixels = data.images.reshape(len(z), -1)
    mean = pixels.mean(axis=0)
    weights = {
        "variables": json.dumps(data.variables),
        "adjacency": data.adjacency,
        "encoder": ridge(pooled(data.images), z, penalty),
        "mean": mean.reshape(data.images.shape[1:]).astype(np.float32),
        "decoder": ridge(nearness(z), pixels - mean, 1e-4).astype(np.float32),
    }
    owner = owners(data.variables)
    for v, parents in enumerate(data.adjacency.T):
        weights[f"mechanism{v}"] = ridge(causes(z, data.variables, parents), z[:, owner == v], 1e-6)
    return weights


class Model:
    """Draws counterfactuals, in the three steps of abduction, action and prediction."""

    def __init__(self, path: Path) -> None:
        self.weights = dict(np.load(path))
        self.variables = json.loads(str(self.weights["variables"]))
        self.owner = owners(self.variables)

    def encode(self, images: np.ndarray) -> np.ndarray:
        return pooled(images) @ self.weights["encoder"]

    def mechanisms(self, z: np.ndarray) -> np.ndarray:
        """Returns what each variable's parents predict for it."""
        predictions = []
        for v, parents in enumerate(self.weights["adjacency"].T):
            predictions.append(causes(z, self.variables, parents) @ self.weights[f"mechanism{v}"])
        return np.column_stack(predictions)

    def intervene(self, z: np.ndarray, do: dict) -> np.ndarray:
        noise = z - self.mechanisms(z)  # abduction
        for _ in self.variables:  # each round carries the change one edge further
            z = self.mechanisms(z) + noise  # prediction
            for v, variable in enumerate(self.variables):
                if variable["name"] in do:
                    z[:, self.owner == v] = normalise(variable, do[variable["name"]])  # action
        return z

    def rounded(self, z: np.ndarray) -> np.ndarray:
        """Moves each category and binary variable to its nearest value, since the decoder has seen no others."""
        z = z.copy()
        for v, variable in enumerate(self.variables):
            own = z[:, self.owner == v]
            if exported.is_category(variable):
                z[:, self.owner == v] = np.where(own == own.max(axis=1, keepdims=True), 1, -1)
            elif variable.get("binary"):
                z[:, self.owner == v] = np.where(own > 0, 1, -1)
        return z

    def decode(self, z: np.ndarray) -> np.ndarray:
        mean = self.weights["mean"]
        levels = (nearness(self.rounded(z)) @ self.weights["decoder"]).reshape(len(z), *mean.shape)
        levels += mean + 0.5  # astype rounds down
        return levels.clip(0, 255, out=levels).astype(np.uint8)


def serve(model: Model) -> None:
    """The adapter: this is all that cfrlab asks of a model."""
    for line in sys.stdin:
        request = json.loads(line)
        z = model.encode(np.load(request["images"]))
        np.save(request["out"], np.stack([model.decode(model.intervene(z, do)) for do in request["do"]]))
        print("done", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    training = commands.add_parser("train", help="fit the model to a folder that `cfrlab data` wrote")
    training.add_argument("folder", type=Path)
    training.add_argument("weights", type=Path)
    training.add_argument("--images", type=int, default=1500, help="how many training images to use")
    training.add_argument("--penalty", type=float, default=0.01, help="the encoder's ridge penalty")
    commands.add_parser("serve", help="answer cfrlab's requests").add_argument("weights", type=Path)
    args = parser.parse_args()

    if args.command == "serve":
        serve(Model(args.weights))
        return
    weights = train(exported.read(args.folder, args.images), args.penalty)
    with open(args.weights, "wb") as file:
        np.savez(file, **weights)
    print(f"wrote {args.weights}")


if __name__ == "__main__":
    main()
