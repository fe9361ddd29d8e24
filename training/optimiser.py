"""How a network is trained, whatever it is for: the optimisers, their schedule, and the command line."""

import argparse
import itertools
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from training import dataset

MUON_RATE, ADAM_RATE, WEIGHT_DECAY, MOMENTUM = 0.012, 0.004, 0.02, 0.93
WARM_UP, COOL_DOWN = 0.01, 0.7  # shares of the steps
REPORT_EVERY = 500

Progress = Iterator[tuple[float, float]]  # each step's loss and mean overlap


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


def optimise(network: torch.nn.Module, losses: Iterator[tuple[Tensor, Tensor]], steps: int) -> Progress:
    """`losses` runs the network on the next batch whenever it is asked, and gives the loss and the mean overlap."""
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
    for error, overlap in itertools.islice(losses, steps):
        network.zero_grad()
        error.backward()
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            schedule.step()
        yield error.item(), overlap.item()


def run_command(
    description: str, make_network: type, train: Callable[..., Progress], steps: int, stored_as: type = np.float32
) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("weights", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=steps)
    options = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    torch.manual_seed(options.seed)
    network, figures = make_network(), []
    for step, latest in enumerate(train(network, dataset.load(options.data), options.seed, options.steps), 1):
        figures.append(latest)
        if step % REPORT_EVERY == 0 or step == options.steps:
            print("step {}: loss {:.3f}, overlap {:.3f}".format(step, *np.mean(figures, axis=0)), flush=True)
            figures.clear()
    np.savez(options.weights, **{name: array.astype(stored_as) for name, array in network.export().items()})
