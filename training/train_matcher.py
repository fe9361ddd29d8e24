"""Train the matcher from a seed: python -m training.train_matcher DATA WEIGHTS.npz"""

from collections import deque
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from ocst_ros.matcher.crops import CLOSE_SIDE, SEARCH_SIDE
from training import dataset
from training.chance import Chance
from training.examples import Example, make_example
from training.loss import loss
from training.network import Network
from training.optimiser import Progress, optimise, run_command

STEPS = 40_000
NEW_EXAMPLES = 8  # in a step
ECHO_DELAY = 300  # steps


def batches(data: dataset.Dataset, chance: Chance) -> Iterator[list[Tensor]]:
    """Making an example costs over half as much as learning it, so each comes back once, mirrored."""
    waiting: deque[list[Example]] = deque(maxlen=ECHO_DELAY)
    while True:
        waiting.append([make_example(data, chance) for _ in range(NEW_EXAMPLES)])
        examples = waiting[-1] + [example.mirrored() for example in waiting[0]]
        first, recent, searches, answers = (np.array(part, np.float32) for part in zip(*examples, strict=True))
        if chance.happens(0.5):
            border = (SEARCH_SIDE - CLOSE_SIDE) // 2
            searches = searches[:, :, border:-border, border:-border]
        yield [torch.from_numpy(part) for part in (first, recent, searches, answers)]


def train(network: Network, data: dataset.Dataset, seed: int, steps: int) -> Progress:
    losses = (loss(network(*crops), answers.flatten(0, 1)) for *crops, answers in batches(data, Chance(seed)))
    return optimise(network, losses, steps)


if __name__ == "__main__":
    run_command(__doc__, Network, train, STEPS)
