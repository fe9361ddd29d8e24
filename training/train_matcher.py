"""Train the matcher from a seed: python -m training.train_matcher DATA WEIGHTS.npz"""

import argparse
import itertools
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from ocst_ros.matcher.crops import CLOSE_SIDE, SEARCH_SIDE
from training import dataset
from training.chance import Chance
from training.examples import Example, make_example
from training.loss import loss
from training.network import Network

STEPS = 40_000
NEW_EXAMPLES = 8  # in a step
ECHO_DELAY = 300  # steps
MUON_RATE, ADAM_RATE, WEIGHT_DECAY, MOMENTUM = 0.012, 0.004, 0.02, 0.93
WARM_UP, COOL_DOWN = 0.01, 0.7  # shares of the steps
REPORT_EVERY = 500


class Muon(torch.optim.Optimizer):
    """Momentum whose step has equal singular values. PyTorch's own takes no convolutions."""

    def __init__(self, weights: list[Tensor]) -> None:
        super().__init__(weights, {"lr": MUON_RATE})

    @torch.no_grad()
    def step(self) -> None:
        (group,) = self.param_groups
        for weights in group["params"]:
            momentum = self.state[weights].setdefault("momentum", torch.zeros_like(weights))
            direction = weights.grad.lerp(momentum.lerp_(weights.grad, 1 - MOMENTUM), MOMENTUM).flatten(1)
            squares, axes = torch.linalg.eigh(direction @ direction.T)
            whitening = axes * (squares.clamp(min=0) + 1e-5 * squares[-1] + 1e-20).rsqrt() @ axes.T
            weights.mul_(1 - group["lr"] * WEIGHT_DECAY)
            weights.sub_((whitening @ direction).view(weights.shape), alpha=group["lr"])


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


def train(network: Network, data: dataset.Dataset, seed: int, steps: int) -> Iterator[tuple[float, float]]:
    """Yields each step's loss and mean overlap."""
    torch.set_flush_denormal(True)
    network.to(memory_format=torch.channels_last)
    named = dict(network.named_parameters())
    hidden = [name for name, weights in named.items() if weights.ndim == 4 and not name.startswith("head")]
    optimisers = [
        Muon([named.pop(name) for name in hidden]),
        torch.optim.AdamW(named.values(), ADAM_RATE, weight_decay=0, fused=True),
    ]

    def rate(step: int) -> float:
        return min((step + 1) / (WARM_UP * steps), 1, (steps - step) / (COOL_DOWN * steps))

    schedules = [torch.optim.lr_scheduler.LambdaLR(optimiser, rate) for optimiser in optimisers]
    for *crops, answers in itertools.islice(batches(data, Chance(seed)), steps):
        error, overlap = loss(network(*crops), answers.flatten(0, 1))
        network.zero_grad()
        error.backward()
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            schedule.step()
        yield error.item(), overlap.item()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("weights", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=STEPS)
    options = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    torch.manual_seed(options.seed)
    network, figures = Network(), []
    for step, latest in enumerate(train(network, dataset.load(options.data), options.seed, options.steps), 1):
        figures.append(latest)
        if step % REPORT_EVERY == 0 or step == options.steps:
            print("step {}: loss {:.3f}, overlap {:.3f}".format(step, *np.mean(figures, axis=0)), flush=True)
            figures.clear()
    np.savez(options.weights, **network.export())


if __name__ == "__main__":
    main()
