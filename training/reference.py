"""Store what PyTorch makes of some crops, for the tests: python -m training.reference WEIGHTS.npz OUTPUTS.npz"""

import sys

import cv2
import numpy as np
import torch

from ocst_ros.matcher.crops import CLOSE_SIDE, SEARCH_SIDE, VIEW_SIDE
from training.network import Network


def main() -> None:
    weights, outputs = sys.argv[1:]
    network = Network.from_export(np.load(weights))
    blotches = np.random.default_rng(0).normal(size=(16, 16, 3)).astype(np.float32)
    scene = cv2.resize(blotches, (80, 80)).astype(np.float16)

    def crop(corner: int, side: int) -> torch.Tensor:
        return torch.from_numpy(scene[None, corner : corner + side, corner : corner + side]).float()

    first, recent = crop(20, VIEW_SIDE), crop(22, VIEW_SIDE)
    arrays = {"first": first[0].numpy(), "recent": recent[0].numpy()}
    for side in (CLOSE_SIDE, SEARCH_SIDE):
        arrays[f"search_{side}"] = crop(10, side)[0].numpy()
        arrays[f"outputs_{side}"] = network(first, recent, crop(10, side)[None])[0].numpy()
    np.savez_compressed(outputs, **arrays)


if __name__ == "__main__":
    main()
