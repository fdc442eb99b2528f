"""The photo SCM-VAE in PyTorch, on weights that cfrlab has saved: for colour, pairs, and two variables with no edge."""

import functools
import math
from pathlib import Path

import quick
import torch
from torch import Tensor
from torch.nn import functional

SIDE, PATCH, VARIABLES, FREE, CODE = 96, 4, 2, 16, 24
GRID, SQUARE = SIDE // PATCH, 3 * PATCH * PATCH
STRETCH, MID_LEVEL, RESIDUAL_GAIN = 32, 0.6, 8
# The normal draws for each image: the latents, their misreading, the warp, and the noise of the codes.
DRAWS = (VARIABLES + FREE, VARIABLES + FREE, 5, GRID * GRID * CODE)


def cut(images: Tensor) -> Tensor:
    return images.reshape(-1, PATCH, GRID, 3 * PATCH).transpose(1, 2).reshape(-1, GRID, GRID, SQUARE)


def join(squares: Tensor) -> Tensor:
    return squares.reshape(-1, GRID, PATCH, 3 * PATCH).transpose(1, 2).reshape(-1, SIDE, SIDE, 3)


def levels_of(images: Tensor) -> Tensor:
    return torch.log(1 + STRETCH / 255 * cut(images)) / math.log1p(STRETCH)


def pixels_of(levels: Tensor) -> Tensor:
    return (torch.exp(levels * math.log1p(STRETCH)) - 1) / STRETCH


def centred(levels: Tensor) -> Tensor:
    return 4 * (levels - MID_LEVEL)


def detail(levels: Tensor) -> Tensor:
    pixels = levels.unflatten(3, (PATCH * PATCH, 3))
    return (pixels - pixels.mean(3, keepdim=True)).flatten(3)


def row_mean(x: Tensor) -> Tensor:
    return x.flatten(1).mean(1, keepdim=True)


def each(factors: Tensor) -> Tensor:
    return factors.reshape(-1, 1, 1, 1)


def triangle(inputs: int, outputs: int) -> Tensor:
    """Pillow's bilinear filter as a matrix. A product with it is faster than PyTorch's antialiased scaling."""
    identity = torch.eye(inputs)[None, None]
    return functional.interpolate(identity, (outputs, inputs), mode="bilinear", antialias=True)[0, 0]


FILTERS = {sides: triangle(*sides) for sides in ((96, 48), (96, 12), (12, 96), (48, 12), (12, 48))}


def resized(images: Tensor, side: int) -> Tensor:
    matrix = FILTERS[images.shape[1], side]
    return (matrix @ images.permute(0, 3, 1, 2) @ matrix.T).permute(0, 2, 3, 1)


def blurred(images: Tensor, by: int) -> Tensor:
    return resized(resized(images, images.shape[1] // by), images.shape[1])


def band(levels: Tensor) -> Tensor:
    half = resized(join(levels), SIDE // 2)
    return (half - blurred(half, 4)).flatten(1)


def warped(levels: Tensor, draws: Tensor) -> Tensor:
    line, centre = torch.arange(SIDE, dtype=torch.float32), (SIDE - 1) / 2

    def resampling(k: int) -> Tensor:
        source = (line - centre) * (1 + 0.03 * draws[:, k, None]) + centre + 0.012 * SIDE * draws[:, k + 1, None]
        return (1 - (source.clamp(0, SIDE - 1)[:, :, None] - line).abs()).clamp(min=0)

    images = torch.einsum("bij,bjwc->biwc", resampling(0), join(levels))
    images = torch.einsum("bij,bhjc->bhic", resampling(2), images)
    return cut((images + each(0.03 * draws[:, 4])).clamp(max=1))


def kl(mean: Tensor, log_variance: Tensor) -> Tensor:
    return (mean.square() + log_variance.expm1() - log_variance).mean() / 2


class Model(quick.Network):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder, "model", "cpu")
        for name, matrix in self.weights.items():
            if name.endswith(("convolution.weights", "wide.weights")):
                kernel = matrix.view(3, 3, -1, matrix.shape[1]).permute(3, 2, 0, 1)
                self.weights[name] = kernel.contiguous(memory_format=torch.channels_last)

    def dense(self, name: str, x: Tensor) -> Tensor:
        bias = self.weights.get(name + ".bias")
        return functional.linear(x, self.weights[name + ".weights"].T, bias)

    def conv(self, name: str, x: Tensor) -> Tensor:
        kernel, bias = self.weights[name + ".weights"], self.weights.get(name + ".bias")
        return functional.conv2d(x.permute(0, 3, 1, 2), kernel, bias, padding=1).permute(0, 2, 3, 1)

    def posterior(self, levels: Tensor) -> tuple[Tensor, Tensor]:
        x = centred(levels).reshape(-1, 2, GRID // 2, 2 * SQUARE).transpose(1, 2)
        x = functional.silu(self.dense("encoder.patch", x.reshape(-1, GRID // 2, GRID // 2, 4 * SQUARE)))
        x = functional.silu(self.conv("encoder.convolution", x))
        hidden = self.hidden("encoder.", functional.silu(self.dense("encoder.kept", x)).flatten(1))
        return self.dense("encoder.mean", hidden), self.dense("encoder.variance", hidden) - 4

    def waves(self, z: Tensor) -> Tensor:
        columns = z[:, :VARIABLES].split(1, 1)
        return torch.cat([part for x in columns for part in (x, torch.sin(x * self.rates + self.phases))], 1)

    def templates(self, z: Tensor) -> tuple[Tensor, Tensor]:
        """The mean template and the personal one."""
        waves = self.waves(z)
        mean = self.dense("mean.output", self.hidden("mean.", waves)) + MID_LEVEL
        personal = self.dense("personal.output", self.hidden("personal.", torch.cat([waves, z[:, VARIABLES:]], 1)))
        return mean.view(-1, GRID, GRID, SQUARE), personal.view(-1, GRID, GRID, SQUARE)

    def template(self, z: Tensor, trust: Tensor) -> Tensor:
        mean, personal = self.templates(z)
        return mean + personal * each(trust)

    def decode(self, code: Tensor, z: Tensor, to: Tensor, trust: Tensor, before: Tensor, after: Tensor) -> Tensor:
        """Draws the code of an image with the latents z and the template before, at the latents to."""
        variables, change = self.waves(to), after - before
        condition = self.dense("decoder.condition", torch.cat([variables, trust], 1))
        condition = functional.silu(condition + self.dense("decoder.variables' change", variables - self.waves(z)))
        x = self.dense("decoder.input", torch.cat([code, centred(after)], 3))
        x = x + self.dense("decoder.template's change", 4 * change) + self.weights["decoder.position"]
        for block in ("decoder.block0.", "decoder.block1."):
            scale, shift = (self.dense(block + name, condition)[:, None, None] for name in ("scale", "shift"))
            x = x + self.dense(block + "narrow", functional.silu(self.conv(block + "wide", x) * (1 + scale) + shift))

        kernel = self.weights["decoder.residual.weights"].view(3, 3, CODE, SQUARE).permute(3, 2, 0, 1)
        residual = functional.conv2d(code.permute(0, 3, 1, 2), kernel, padding=1).permute(0, 2, 3, 1)
        images = join(residual)
        lost = cut(0.3 * blurred(images, 8) - 0.21 * images.mean((1, 2), keepdim=True)) + 0.18 * residual
        residual = residual - lost * each(torch.tanh(row_mean(change.abs()) / 0.1))
        residual = residual * (1 + self.dense("decoder.gate", x)) + self.dense("decoder.correction", x)
        return after + residual / RESIDUAL_GAIN

    def paired_loss(self, images: Tensor, labels: Tensor, partners: Tensor, theirs: Tensor, draws: Tensor) -> Tensor:
        """The ten terms, in cfrlab's order. theirs has the partners' labels."""
        noise, misreading, warp, code_noise = draws.split(DRAWS, 1)
        levels, wanted = levels_of(images), levels_of(partners)
        mean, log_variance = self.posterior(levels)
        shares = torch.tensor([math.sqrt(0.001)] * VARIABLES + [1.0] * FREE)
        z = mean + shares * torch.exp(log_variance / 2) * noise
        typical, personal = self.templates(torch.cat([theirs, z[:, VARIABLES:]], 1))
        # The personal template's term does not train the mean template.
        left = wanted - typical.detach() - personal
        shared = [
            100 * (wanted - typical).abs().mean(),
            100 * left.abs().mean(),
            100 * (z[:, :VARIABLES] - labels).square().sum() / len(z),
            0.01 * kl(mean, log_variance),
            0.01 * FREE * kl(mean[:, VARIABLES:], log_variance[:, VARIABLES:]),
        ]

        # The decoder trains on half of the batch, and its terms train nothing else.
        half = len(z) // 2
        own = (half + 7) // 8
        z = (z.detach() + 0.04 * misreading)[:half]
        to = torch.cat([z[:own], torch.cat([theirs[own:half], z[own:, VARIABLES:]], 1)])
        trust = (torch.arange(half) % 4 == 1).float()[:, None]
        warp = warp[:half] * (1 - trust)
        levels, wanted = warped(levels[:half], warp), warped(torch.cat([levels[:own], wanted[own:half]]), warp)
        with torch.no_grad():
            before, after = self.template(z, trust), self.template(to, trust)
        code = self.dense("decoder.code", RESIDUAL_GAIN * (levels - before))
        code_variance = self.weights["decoder.log_variance"] - 4
        sampled = code + code_noise[:half].view(code.shape) * torch.exp(code_variance / 2)
        drawn = self.decode(sampled, z, to, trust, before, after)

        miss, pixel_miss = drawn - wanted, pixels_of(drawn.clamp(max=1.2)) - pixels_of(wanted)
        ours, actual = band(drawn - after), band(wanted - after)
        cosine = row_mean(ours * actual) * torch.rsqrt(row_mean(ours.square()) * row_mean(actual.square()) + 1e-12)
        decoder = [
            10 * miss.abs().mean() + 90 * pixel_miss.abs().mean(),
            100 * detail(miss).abs().mean(),
            0.05 * (code.square().mean() + (code_variance.expm1() - code_variance).mean()),
            20 * ((1 - cosine) * (1 - trust)).mean(),
            35 * ((row_mean(actual.abs()) - row_mean(ours.abs())) * (1 - trust)).abs().mean(),
        ]
        return torch.stack(decoder + shared)

    def counterfactuals(self, images: Tensor) -> Tensor:
        """Sets each variable to 0, and then none. Returns the three batches as one, in whole levels from 0 to 255."""
        levels = levels_of(images)
        z = self.posterior(levels)[0]
        typical, personal = self.templates(z)
        unexplained = row_mean(detail(levels - typical - personal).square())
        explained = 1 - unexplained / (row_mean(detail(levels - typical).square()) + 1e-8)
        trust = ((explained - 0.35) / 0.15).clamp(0, 1)
        before = typical + personal * each(trust)
        code = self.dense("decoder.code", RESIDUAL_GAIN * (levels - before))
        drawn = []
        for do in range(VARIABLES + 1):
            to = z * (torch.arange(z.shape[1]) != do) if do < VARIABLES else z
            drawn.append(self.decode(code, z, to, trust, before, self.template(to, trust)))
        return (255 * join(pixels_of(torch.cat(drawn).clamp(0, 1)))).round()


class Trainer:
    """Steps of fused Adam on a compiled loss."""

    def __init__(self, model: Model) -> None:
        self.loss = torch.compile(model.paired_loss)
        weights = [weight.requires_grad_() for weight in model.weights.values()]
        self.adam = torch.optim.Adam(weights, lr=0.003, betas=(0.9, 0.99), fused=True)

    @functools.cached_property
    def pool(self) -> Tensor:
        """The draws are cut from a fixed pool, as cfrlab's are."""
        return torch.randn(2 * 32 * sum(DRAWS))

    def step(self, images: Tensor, labels: Tensor, partners: Tensor, theirs: Tensor) -> None:
        size = len(images) * sum(DRAWS)
        start = int(torch.randint(size, ()))
        draws = self.pool[start : start + size].view(len(images), -1).clone()
        self.adam.zero_grad()
        self.loss(images, labels, partners, theirs, draws).sum().backward()
        self.adam.step()
