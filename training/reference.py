"""Store what PyTorch makes of some crops, for the tests: python -m training.reference WEIGHTS.npz OUTPUTS.npz

The weights are the matcher's or the tap's.
"""

import sys
from collections.abc import Mapping
from typing import Any

import cv2
import numpy as np
import torch

from ocst_ros.matcher.crops import CLOSE_SIDE, SEARCH_SIDE, VIEW_SIDE, marked
from training.network import Network, TapNetwork

_SCENE = cv2.resize(np.random.default_rng(0).normal(size=(16, 16, 3)).astype(np.float32), (80, 80)).astype(np.float16)


def _crop(corner: int, side: int) -> torch.Tensor:
    return torch.from_numpy(_SCENE[None, corner : corner + side, corner : corner + side]).float()


def _of_matcher(weights: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    network = Network()
    network.adopt(weights)
    first, recent = _crop(20, VIEW_SIDE), _crop(22, VIEW_SIDE)
    arrays = {"first": first[0].numpy(), "recent": recent[0].numpy()}
    for side in (CLOSE_SIDE, SEARCH_SIDE):
        arrays[f"search_{side}"] = _crop(10, side)[0].numpy()
        arrays[f"outputs_{side}"] = network(first, recent, _crop(10, side)[None])[0].numpy()
    return arrays


def _of_tap(weights: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    network, crops = TapNetwork(), _crop(10, CLOSE_SIDE).numpy()
    network.adopt(weights)
    return {"crops": crops, "outputs": network(torch.from_numpy(marked(crops))).numpy()}


def main() -> None:
    weights, outputs = np.load(sys.argv[1]), sys.argv[2]
    arrays: dict[str, Any] = _of_matcher(weights) if "sharpness" in weights else _of_tap(weights)
    np.savez_compressed(outputs, **arrays)


if __name__ == "__main__":
    main()
