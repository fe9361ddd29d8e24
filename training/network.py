"""The networks in PyTorch. ocst_ros/matcher/network.py computes the same from the weights that `export` gives."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ocst_ros.matcher.crops import STRIDE, view_values

FINE, COARSE = 32, 48  # channels at 16x16 and at 8x8 cells
OUTPUTS = 8
TAP_CHANNELS, TAP_COARSE, TAP_OUTPUTS = 4, 64, 5


class Layer(nn.Sequential):
    """Convolution, batch normalisation and ReLU."""

    def __init__(self, inputs: int, outputs: int, side: int = 3, stride: int = 1) -> None:
        convolution = nn.Conv2d(inputs, outputs, side, stride, min(side - 1, 1), bias=False)
        super().__init__(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


class Backbone(nn.Module):
    """The layers that the matcher and the tap's network both have."""

    def add_encoder(self, channels: int) -> None:
        self.stem, self.reduce, self.refine = Layer(channels, 16, 4, 2), Layer(16, FINE, stride=2), Layer(FINE, FINE)

    def add_decoder(self, coarse: int, outputs: int) -> None:
        self.down = Layer(FINE, coarse, stride=2)
        self.context, self.wider_context = Layer(coarse, coarse), Layer(coarse, coarse)
        self.up, self.merge = Layer(coarse, FINE, 1), Layer(FINE, FINE)
        self.head = nn.Conv2d(FINE, outputs, 1)
        self.head.weight.data *= 0.2
        self.head.bias.data = torch.tensor([-3.0] + [0.0] * (outputs - 1))

    def encode(self, crops: Tensor) -> Tensor:
        """[crop, row, column, channel] to [crop, channel, row, column]."""
        features = self.reduce(self.stem(crops.permute(0, 3, 1, 2)))
        return features + self.refine(features)

    def decode(self, fine: Tensor) -> Tensor:
        """[crop, cell, output]"""
        coarse = self.down(fine)
        coarse = coarse + self.wider_context(self.context(coarse))
        return _by_cell(self.head(self.merge(fine + functional.interpolate(self.up(coarse), scale_factor=2))))

    @torch.no_grad()
    def export(self) -> dict[str, np.ndarray]:
        """Each layer's weights as [row, column, input, output], with its batch normalisation folded in."""
        arrays = {}
        for name, layer in self.eval().named_children():
            folded = nn.utils.fuse_conv_bn_eval(layer[0], layer[1]) if isinstance(layer, Layer) else layer
            arrays[f"{name}.weights"] = folded.weight.permute(2, 3, 1, 0).numpy().copy()
            arrays[f"{name}.bias"] = folded.bias.numpy().copy()
        return arrays

    def adopt(self, arrays: Mapping[str, np.ndarray]) -> None:
        """Take exported weights, for running only: each batch normalisation is left to do nothing but add the bias."""
        for name, layer in self.eval().requires_grad_(False).named_children():
            convolution, adder = (layer[0], layer[1]) if isinstance(layer, Layer) else (layer, layer)
            convolution.weight.copy_(torch.from_numpy(arrays[f"{name}.weights"]).permute(3, 2, 0, 1))
            adder.bias.copy_(torch.from_numpy(arrays[f"{name}.bias"]))
            if isinstance(layer, Layer):
                adder.running_var.sub_(adder.eps)


class Network(Backbone):
    values: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.add_encoder(3)
        self.key = nn.Conv2d(FINE, FINE, 1)
        self.log_sharpness = nn.Parameter(torch.tensor(2.5))
        self.register_buffer("values", torch.from_numpy(view_values()))
        self.mix, self.gather = Layer(3 * FINE + 2 * len(self.values.T), FINE, 1), Layer(FINE, FINE)
        self.add_decoder(COARSE, OUTPUTS)

    def embed(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        """From [crop, row, column, channel]: features, and keys of unit length, each [crop, cell, channel]."""
        features = self.encode(crops)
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
        return self.decode(self.gather(self.mix(cells.permute(0, 3, 1, 2))))

    def export(self) -> dict[str, np.ndarray]:
        return {"sharpness": self.log_sharpness.detach().exp().numpy(), **super().export()}

    def adopt(self, arrays: Mapping[str, np.ndarray]) -> None:
        super().adopt(arrays)
        self.log_sharpness.fill_(float(np.log(arrays["sharpness"])))


class TapNetwork(Backbone):
    """Finds the object under a crop's middle. training/loss.py says what the outputs are."""

    def __init__(self) -> None:
        super().__init__()
        self.add_encoder(TAP_CHANNELS)
        self.add_decoder(TAP_COARSE, TAP_OUTPUTS)

    def forward(self, crops: Tensor) -> Tensor:
        return self.decode(self.encode(crops))


def _by_cell(maps: Tensor) -> Tensor:
    return maps.permute(0, 2, 3, 1).flatten(1, 2)
