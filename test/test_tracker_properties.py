"""No frame, box or setting crashes a kernel or yields a value that is not finite."""

import numpy as np
import pytest
from footage import ALGORITHMS

from ocst_ros import Tracker
from ocst_ros.settings import SETTINGS

EXTREMES = [np.nan, np.inf, -np.inf, 3e38, -3e38, 1e14, 1e-40, 0]


def random_frame(random, size):
    shape = (*size, *[(), (1,), (3,), (4,)][random.integers(4)])
    kind = random.choice(["u1", "u1", "u2", ">u2", "f2", "f4", "f8"])
    image = (random.uniform(size=shape) * random.choice([0, 1, 255])).astype(kind)
    if image.dtype.kind == "f":
        with np.errstate(over="ignore"):
            image[random.uniform(size=shape) < random.choice([0, 0.02, 0.5, 1])] = random.choice(EXTREMES)
    return image[:: random.choice([1, -1]), :: random.choice([1, -1])]


def random_size(random, least):
    return tuple(int(side) for side in np.exp(random.uniform(np.log(least), np.log(300), 2)) + 0.5)


def random_box(random, size):
    height, width = (random.uniform(4, side) for side in size)
    return random.uniform(4 - width, size[1] - 4), random.uniform(4 - height, size[0] - 4), width, height


def random_settings(random):
    settings = {}
    for name, setting in SETTINGS.items():
        if random.uniform() < 0.2:
            choices = setting.limits or setting.choices or (True, False)
            settings[name] = choices[random.integers(2)]
    return settings


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("seed", range(40))
def test_every_answer_is_finite(algorithm, seed):
    random = np.random.default_rng(seed)
    size = random_size(random, 4)
    tracker, image = Tracker(**{**random_settings(random), "algorithm": algorithm}), random_frame(random, size)
    seen = tracker.init(image, random_box(random, size))
    for _ in range(25):
        assert np.isfinite([*seen.box, seen.confidence]).all()
        assert min(seen.box.width, seen.box.height, seen.confidence) > 0
        assert 0 <= seen.presence <= 1
        assert seen.lost or seen.confidence >= tracker.settings.lost_threshold
        event = random.integers(12)
        if event == 0:
            size = random_size(random, 1)
        if event == 1:
            tracker.configure(**random_settings(random))
        if event == 2 and min(image.shape[:2]) >= 4:
            tracker.reacquire(image, random_box(random, image.shape[:2]))
        image = random_frame(random, size) if event in (0, 3, 4) else np.roll(image, 1, axis=1)
        seen = tracker.update(image)
