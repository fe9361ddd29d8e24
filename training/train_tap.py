"""Train the network that finds the object under a tap: python -m training.train_tap DATA WEIGHTS.npz"""

import math
from collections import deque
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from ocst_ros.box import Box
from ocst_ros.matcher.crops import CLOSE_SIDE, crop_area, marked
from training import lighting, solids, subjects
from training.chance import Chance
from training.dataset import Dataset
from training.examples import Answer, Camera
from training.loss import tap_loss
from training.network import TapNetwork
from training.optimiser import Progress, optimise, run_command
from training.scenes import DRAWN, Kind, Scene, any_kind
from training.sprites import Canvas

STEPS = 24_000
SCENES, TAPS = 16, 2  # new scenes in a step, and crops of each
ECHO_DELAY = 200  # steps
MOST_MISS = 0.45  # sizes of the box, from its centre to the tap
KINDS: dict[Kind, float] = {
    subjects.photographed: 0.34,
    subjects.filmed: 0.12,
    subjects.scenery: 0.12,
    subjects.cutout: 0.14,
    subjects.head: 0.08,
    solids.person: 0.13,
    solids.vehicle: 0.04,
    solids.animal: 0.03,
}


def make_taps(data: Dataset, chance: Chance) -> Iterator[tuple[np.ndarray, Answer]]:
    """Crops of one scene, each around a tap on its target. Some are far too wide or too close for that target."""
    scene, camera = Scene(data, chance, any_kind(chance, KINDS)), Camera(chance)
    for _ in range(chance.choice((0, 0, 1, 2)) if scene.kind in DRAWN else 0):
        scene.add_neighbour(distances=(0.6, 1.8))
    if chance.happens(0.08):
        scene.add_cover(is_whole=False)
    target = scene.subject(0)
    box = scene.box_of(target)
    for _ in range(TAPS):
        aim = chance.choice((0.05, 0.15, 0.25))
        right, down = (max(min(chance.spread(aim), MOST_MISS), -MOST_MISS) for _ in range(2))
        side = math.sqrt(box.area) * (chance.between(0.3, 6) if chance.happens(0.55) else chance.factor(0.25))
        stretch = chance.factor(0.08)
        guess = Box.around(*box.moved(right * box.width, down * box.height).centre, side * stretch, side / stretch)
        canvas = Canvas(crop_area(guess, CLOSE_SIDE), CLOSE_SIDE, CLOSE_SIDE)
        visible = scene.draw(canvas, 0, target) * (scene.kind is not subjects.scenery)
        truth = box.within(guess)
        answer = Answer(*truth.centre, truth.width, truth.height, visible, is_first=True)
        yield camera.develop(canvas, lighting.relighting(chance, 0.15)), camera.sees(answer)


def losses(network: TapNetwork, data: Dataset, chance: Chance) -> Iterator[tuple[Tensor, Tensor]]:
    """Each crop comes back once, mirrored, as the matcher's do."""
    waiting: deque[list[tuple[np.ndarray, Answer]]] = deque(maxlen=ECHO_DELAY)
    has_bfloat16 = torch.ops.mkldnn._is_mkldnn_bf16_supported()
    while True:
        waiting.append([tap for _ in range(SCENES) for tap in make_taps(data, chance)])
        taps = waiting[-1] + [(crop[:, ::-1], answer._replace(x=-answer.x)) for crop, answer in waiting[0]]
        crops, answers = (np.array(part, np.float32) for part in zip(*taps, strict=True))
        with torch.autocast("cpu", enabled=has_bfloat16):  # a third faster
            outputs = network(torch.from_numpy(marked(crops)))
        yield tap_loss(outputs.float(), torch.from_numpy(answers))


def train(network: TapNetwork, data: Dataset, seed: int, steps: int) -> Progress:
    return optimise(network, losses(network, data, Chance(seed)), steps)


if __name__ == "__main__":
    run_command(__doc__, TapNetwork, train, STEPS, stored_as=np.float16)
