"""The matcher in PyTorch. ocst_ros/matcher/network.py computes the same from the weights that `export` gives."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ocst_ros.matcher.crops import STRIDE, view_values

FINE, COARSE = 32, 48  # channels at 16x16 and at 8x8 cells
OUTPUTS = 8


class Layer(nn.Sequential):
    """Convolution, batch normalisation and ReLU."""

    def __init__(self, inputs: int, outputs: int, side: int = 3, stride: int = 1) -> None:
        convolution = nn.Conv2d(inputs, outputs, side, stride, min(side - 1, 1), bias=False)
        super().__init__(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


class Network(nn.Module):
    values: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.stem, self.reduce, self.refine = Layer(3, 16, 4, 2), Layer(16, FINE, stride=2), Layer(FINE, FINE)
        self.key = nn.Conv2d(FINE, FINE, 1)
        self.log_sharpness = nn.Parameter(torch.tensor(2.5))
        self.register_buffer("values", torch.from_numpy(view_values()))
        self.mix, self.gather = Layer(3 * FINE + 2 * len(self.values.T), FINE, 1), Layer(FINE, FINE)
        self.down = Layer(FINE, COARSE, stride=2)
        self.context, self.wider_context = Layer(COARSE, COARSE), Layer(COARSE, COARSE)
        self.up, self.merge = Layer(COARSE, FINE, 1), Layer(FINE, FINE)
        self.head = nn.Conv2d(FINE, OUTPUTS, 1)
        self.head.weight.data *= 0.2
        self.head.bias.data = torch.tensor([-3.0] + [0.0] * (OUTPUTS - 1))

    def embed(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        """From [crop, row, column, channel]: features, and keys of unit length, each [crop, cell, channel]."""
        features = self.reduce(self.stem(crops.permute(0, 3, 1, 2)))
        features = features + self.refine(features)
        keys = _by_cell(self.key(features))
        return _by_cell(features), keys * (keys.square().sum(-1, keepdim=True) + 1e-6).rsqrt()

    def attend(self, keys: Tensor, view: Tensor) -> list[Tensor]:
        """For each cell: where in the view's box its matches lie, how good they are, and its likeness to the whole."""
        sharpness = self.log_sharpness.exp()
        sums = (keys @ (view * sharpness).transpose(1, 2) - sharpness).exp() @ self.values
        total = sums[..., -1:] + 1e-12
        whole = (view * self.values[:, :1]).sum(1, keepdim=True)
        return [sums[..., :-1] / total, total.log() / 2, keys * whole]

    def forward(self, first: Tensor, recent: Tensor, searches: Tensor) -> Tensor:
        """[search, cell, output]. Searches are [pair of views, search, row, column, channel]."""
        views = self.embed(torch.cat([first, recent]))[1].chunk(2)
        features, keys = self.embed(searches.flatten(0, 1))
        side = searches.shape[2] // STRIDE
        keys = keys.reshape(len(first), -1, FINE)
        evidence = [features.reshape(keys.shape), *self.attend(keys, views[0]), *self.attend(keys, views[1])]
        cells = torch.cat(evidence, -1).reshape(len(features), side, side, -1)
        fine = self.gather(self.mix(cells.permute(0, 3, 1, 2)))
        coarse = self.down(fine)
        coarse = coarse + self.wider_context(self.context(coarse))
        return _by_cell(self.head(self.merge(fine + functional.interpolate(self.up(coarse), scale_factor=2))))

    @torch.no_grad()
    def export(self) -> dict[str, np.ndarray]:
        """Each layer's weights as [row, column, input, output], with its batch normalisation folded in."""
        arrays = {"sharpness": self.log_sharpness.exp().numpy()}
        for name, layer in self.eval().named_children():
            folded = nn.utils.fuse_conv_bn_eval(layer[0], layer[1]) if isinstance(layer, Layer) else layer
            arrays[f"{name}.weights"] = folded.weight.permute(2, 3, 1, 0).numpy().copy()
            arrays[f"{name}.bias"] = folded.bias.numpy().copy()
        return arrays

    @classmethod
    def from_export(cls, arrays: Mapping[str, np.ndarray]) -> "Network":
        """For running only: each batch normalisation is left with nothing to do but add the bias."""
        network = cls().eval().requires_grad_(False)
        network.log_sharpness.fill_(float(np.log(arrays["sharpness"])))
        for name, layer in network.named_children():
            convolution, adder = (layer[0], layer[1]) if isinstance(layer, Layer) else (layer, layer)
            convolution.weight.copy_(torch.from_numpy(arrays[f"{name}.weights"]).permute(3, 2, 0, 1))
            adder.bias.copy_(torch.from_numpy(arrays[f"{name}.bias"]))
            if isinstance(layer, Layer):
                adder.running_var.sub_(adder.eps)
        return network


def _by_cell(maps: Tensor) -> Tensor:
    return maps.permute(0, 2, 3, 1).flatten(1, 2)
