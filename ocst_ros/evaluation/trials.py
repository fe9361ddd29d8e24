"""Trials: events that a robot's camera meets, made to happen in a labelled clip.

Each takes the first LENGTH frames of a clip, and its event begins at frame EVENT. trial_names.py describes them.
"""

import itertools
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from ocst_ros.box import Box

LENGTH, EVENT = 90, 40
_SETTLED = 45  # A tracker gets five frames to take in a change,
_FOUND_AGAIN = 70  # and more to find a target that has come back.
_COVERED, _JUMP = range(EVENT, 60), 50
_WALL_CROSSING, _WALL_OVERSHOOT, _WALL_REST, _WALL_RETREAT = 45, 9, 120, 19  # frames


class Clip(NamedTuple):
    """`frames` are LENGTH uint8 BGR images with a box each. `elsewhere` gives images that do not show the target."""

    frames: Iterator[np.ndarray]
    boxes: list[Box]
    elsewhere: Iterator[np.ndarray]

    def labelled(self) -> Iterator[tuple[int, np.ndarray, Box]]:
        return zip(itertools.count(), self.frames, self.boxes, strict=False)


class TrialFrame(NamedTuple):
    """`box` is None while the target is hidden."""

    image: np.ndarray
    box: Box | None
    is_scored: bool


Trial = Callable[[Clip], Iterator[TrialFrame]]
Filter = Callable[[np.ndarray], np.ndarray]


def _unchanged(image: np.ndarray) -> np.ndarray:
    return image


def _grey(image: np.ndarray) -> np.ndarray:
    return cv2.merge([cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)] * 3)


def change_of_light(clip: Clip, then: Filter, at_first: Filter = _unchanged) -> Iterator[TrialFrame]:
    for number, image, box in clip.labelled():
        yield TrialFrame(at_first(image) if number < EVENT else then(image), box, number >= _SETTLED)


def camera_move(clip: Clip, duration: int, roll: float = 0, zoom: float = 1, pan: float = 0) -> Iterator[TrialFrame]:
    """A roll in degrees and a zoom, both about the target, and a pan in widths of the frame, over `duration` frames."""
    for number, image, box in clip.labelled():
        height, width = image.shape[:2]
        sweep = pan * width * _towards_middle(clip.boxes[EVENT], width)
        progress = float(np.clip((number - EVENT + 1) / duration, 0, 1))
        warp = cv2.getRotationMatrix2D(box.centre, roll * progress, zoom**progress)
        warp[0, 2] += sweep * progress
        warped = cv2.warpAffine(image, warp, (width, height))
        if pan and number - EVENT in range(duration):  # The shutter is open for a third of each frame.
            warped = cv2.blur(warped, (max(int(abs(sweep) / duration / 3), 1), 1))
        label = (
            box.turned(np.radians(roll * progress)).scaled(zoom**progress, zoom**progress).moved(sweep * progress, 0)
        )
        x, y, core_width, core_height = label.scaled(0.5, 0.5)
        is_in_view = 0 < x < width - core_width and 0 < y < height - core_height
        yield TrialFrame(warped, label, is_in_view and number >= max(_SETTLED, EVENT + duration))


def reticle(clip: Clip) -> Iterator[TrialFrame]:
    """A gimbal's cross, drawn into every frame where the operator first put it."""
    x, y = clip.boxes[0].centre
    for number, image, box in clip.labelled():
        cv2.drawMarker(image, (int(x), int(y)), color=(0, 255, 0), markerSize=40, thickness=2)
        yield TrialFrame(image, box, number >= _SETTLED)


def cover(clip: Clip, jumps: bool = False) -> Iterator[TrialFrame]:
    """Background from half a frame away is pasted over the target. Meanwhile the scene may jump sideways."""
    for number, image, box in clip.labelled():
        width = image.shape[1]
        if number in _COVERED:
            left, right = (max(int(box.x + share * box.width), 0) for share in (-0.2, 1.2))
            top, bottom = (max(int(box.y + share * box.height), 0) for share in (-0.2, 1.2))
            columns = np.arange(width)[left:right]
            image[top:bottom, columns] = image[top:bottom, columns - width // 2]
        shift = width // 3 * _towards_middle(clip.boxes[_FOUND_AGAIN], width) if jumps and number >= _JUMP else 0
        label = None if number in _COVERED else box.moved(shift, 0)
        yield TrialFrame(np.roll(image, shift, axis=1), label, label is None or number >= _FOUND_AGAIN)


def wall(clip: Clip) -> Iterator[TrialFrame]:
    """The scene stands still, but for noise. Another one slides over it from the left, rests, and draws back."""
    yield from _lead_in(clip)
    still, box = next(clip.frames), clip.boxes[EVENT]
    height, width = still.shape[:2]
    bricks = cv2.resize(next(clip.elsewhere), (width, height))
    noise = itertools.cycle(np.random.default_rng(0).integers(4, size=(5, height, width, 3), dtype=np.uint8))
    furthest = _WALL_CROSSING + _WALL_OVERSHOOT
    for step in [*range(furthest), *[furthest] * _WALL_REST, *range(furthest, -_WALL_RETREAT - 1, -1)]:
        edge = int(min(max(box.x + step / _WALL_CROSSING * box.width, 0), width))
        image, is_hidden = still.copy(), step >= _WALL_CROSSING
        image[:, :edge] = bricks[:, width - edge :]
        yield TrialFrame(cv2.add(image, next(noise)), None if is_hidden else box, is_hidden or step < 0)


def look_away(clip: Clip) -> Iterator[TrialFrame]:
    for number, image, box in clip.labelled():
        if number == EVENT:
            yield from (TrialFrame(cv2.resize(other, image.shape[1::-1]), None, True) for other in clip.elsewhere)
        yield TrialFrame(image, box, number >= _FOUND_AGAIN)


def _lead_in(clip: Clip) -> Iterator[TrialFrame]:
    return (TrialFrame(image, box, False) for _, image, box in itertools.islice(clip.labelled(), EVENT))


def _towards_middle(box: Box, width: int) -> int:
    """The direction in which the target stays in the frame."""
    return 1 if box.centre[0] < width / 2 else -1


TRIALS: dict[str, Trial] = {
    "calm": partial(change_of_light, then=_unchanged),
    "dark": partial(change_of_light, then=lambda image: image >> 2),
    "bright": partial(change_of_light, then=lambda image: cv2.convertScaleAbs(image, alpha=2)),
    "tint": partial(change_of_light, then=lambda image: cv2.transform(image, np.diag([0.7, 1.0, 1.3]))),
    "night": partial(change_of_light, then=_grey),
    "polarity": partial(change_of_light, then=lambda image: ~_grey(image), at_first=_grey),
    "roll": partial(camera_move, duration=10, roll=90),
    "zoom": partial(camera_move, duration=1, zoom=2),
    "whip": partial(camera_move, duration=3, pan=0.3),
    "reticle": reticle,
    "cover": cover,
    "jump": partial(cover, jumps=True),
    "wall": wall,
    "away": look_away,
}
