"""The matcher's examples: a first and a recent view of a target, and crops to search, with the right answers."""

from typing import NamedTuple

import cv2
import numpy as np

from ocst_ros.box import Box
from ocst_ros.features.sampling import BGR_TO_BRIGHTNESS_CHROMA
from ocst_ros.matcher.crops import SEARCH_SIDE, VIEW_SIDE, crop_area, normalised
from training import lighting, subjects
from training.chance import Chance
from training.dataset import Dataset
from training.scenes import DRAWN, Scene, any_kind
from training.sprites import Canvas, Sprite

SEARCHES = 2  # for each pair of views, which spreads the cost of embedding those
MOST_SHIFT = 1.35  # sizes of the box, so that the target's centre stays in the crop

_NOISE = np.random.default_rng(0).normal(0, (1, 0.4, 0.4), (2 * SEARCH_SIDE, 2 * SEARCH_SIDE, 3)).astype(np.float32)


class Answer(NamedTuple):
    """Where the target is, in sizes of the expected box and from its centre."""

    x: float
    y: float
    width: float
    height: float
    visible: float  # the share of it that is in view
    is_first: float  # whether the first view shows it too, or something else


class Example(NamedTuple):
    first: np.ndarray
    recent: np.ndarray
    searches: list[np.ndarray]
    answers: list[Answer]

    def mirrored(self) -> "Example":
        searches, answers = [crop[:, ::-1] for crop in self.searches], [a._replace(x=-a.x) for a in self.answers]
        return Example(self.first[:, ::-1], self.recent[:, ::-1], searches, answers)


class Camera:
    """Turns canvases into the network's crops, with one camera's colours, blur and noise."""

    def __init__(self, chance: Chance) -> None:
        self._chance, self._colours = chance, lighting.any_camera(chance)
        self._blur, self._noise = chance.choice((0.3, 0.3, 0.5, 0.7, 1.1)), chance.between(0.5, 4)
        self._is_on_its_side = chance.happens(0.06)

    def develop(self, canvas: Canvas, light: np.ndarray, softer: float = 1.0) -> np.ndarray:
        chance, side = self._chance, len(canvas.pixels)
        pixels = cv2.cvtColor(canvas.pixels, cv2.COLOR_BGRA2BGR)
        pixels = cv2.transform(pixels, (light @ self._colours)[:3]).clip(0, 255)
        aspect = (canvas.window.height / canvas.window.width) ** 0.3  # the crop stretches a narrow target's blur
        if (blur := self._blur * softer) > 0.35:
            pixels = cv2.GaussianBlur(pixels, (0, 0), blur * aspect, sigmaY=blur / aspect)
        if chance.happens(0.08):
            pixels = cv2.blur(pixels, (chance.choice((1, 3, 5, 7)), chance.choice((1, 3, 5))))
        if chance.happens(0.06):  # the frame ends here, and the tracker repeats its last pixels
            turned, end = np.rot90(pixels, chance.randrange(4)), chance.randint(1, side // 2 - 12)
            turned[:end] = turned[end]
        top, left = chance.randrange(SEARCH_SIDE), chance.randrange(SEARCH_SIDE)
        pixels = cv2.transform(pixels, BGR_TO_BRIGHTNESS_CHROMA)
        pixels = pixels + self._noise * _NOISE[top : top + side, left : left + side]
        return normalised(pixels.transpose(2, 1, 0) if self._is_on_its_side else pixels.transpose(2, 0, 1))

    def sees(self, answer: Answer) -> Answer:
        x, y, width, height, *rest = answer
        return Answer(y, x, height, width, *rest) if self._is_on_its_side else answer


def make_example(data: Dataset, chance: Chance) -> Example:
    is_first = chance.happens(0.85)
    has_slid_off = not is_first and chance.happens(0.35)
    scene, camera = Scene(data, chance, subjects.scenery if has_slid_off else any_kind(chance)), Camera(chance)
    recent_time = -1 - chance.expovariate(1 / chance.choice((2, 2, 6, 20)))
    first_time = recent_time - chance.choice((0, 20, 100, 200)) * chance.random()
    crowd = chance.choice((0, 1, 1, 2, 3) if scene.kind in DRAWN else (0, 0, 0, 1))
    neighbours = [scene.add_neighbour() for _ in range(crowd)]
    if chance.happens(0.08):
        scene.add_overlay(first_time)
    first_light = lighting.sudden_change(chance) if chance.happens(0.06) else np.eye(4)
    recent_light = first_light if chance.happens(0.4) else np.eye(4)

    first = _first_view(data, chance, scene, first_time, is_first)
    if chance.happens(0.3):
        scene.add_cover(is_whole=chance.happens(0.25))

    # The recent box is the tracker's own, so it is off, and the expected box is off in the same way.
    drift = chance.choice((0.05, 0.12, 0.2, 0.3))
    scale = chance.factor(drift * 0.7)
    wider, taller = scale * chance.factor(drift * 0.7), scale * chance.factor(drift * 0.7)
    target = scene.subject(recent_time)
    recent_box = scene.box_of(target)
    if neighbours and is_first and chance.happens(0.15):  # it has begun to follow a passer-by
        passer_by = recent_box.centred_on(neighbours[0].place(recent_time))
        if recent_box.separation(passer_by) < 1.2:
            recent_box = recent_box.moved_towards(passer_by, chance.uniform(0.5, 1))
    recent = _view(scene, recent_time, target, _shifted(recent_box, chance, 0.55 * drift).scaled(wider, taller))

    searches, answers = [], []
    for time in range(SEARCHES):
        target = scene.subject(time)
        box, error = scene.box_of(target), chance.choice((0.03, 0.06, 0.12, 0.25))
        scale = chance.factor(error)
        expected = _shifted(box, chance, chance.choice((0.1, 0.25, 0.6)))
        expected = expected.scaled(*(side * scale * chance.factor(error * 0.6) for side in (wider, taller)))
        canvas = Canvas(crop_area(expected, SEARCH_SIDE), SEARCH_SIDE, SEARCH_SIDE)
        visible = _draw_search(data, chance, scene, canvas, time, target)
        searches.append(camera.develop(canvas, lighting.relighting(chance, 0.04)))
        x, y = ((box.centre[axis] - expected.centre[axis]) / expected[2 + axis] for axis in (0, 1))
        size = box.width / expected.width, box.height / expected.height
        answers.append(camera.sees(Answer(x, y, *size, visible, is_first)))
    return Example(
        camera.develop(first, lighting.relighting(chance, 0.15) @ first_light, chance.factor(0.4)),
        camera.develop(recent, lighting.relighting(chance, 0.04) @ recent_light),
        searches,
        answers,
    )


def _shifted(box: Box, chance: Chance, deviation: float) -> Box:
    right, down = (max(min(chance.spread(deviation), MOST_SHIFT), -MOST_SHIFT) for _ in range(2))
    return box.moved(right * box.width, down * box.height)


def _view(scene: Scene, time: float, target: Sprite, box: Box) -> Canvas:
    canvas = Canvas(crop_area(box, VIEW_SIDE), VIEW_SIDE, VIEW_SIDE)
    scene.draw(canvas, time, target)
    return canvas


def _first_view(data: Dataset, chance: Chance, scene: Scene, time: float, is_first: bool) -> Canvas:
    """Of the target, perhaps before the camera rolled; or of something else, as when a track has gone astray."""
    if is_first:
        target = scene.subject(time)
        if chance.happens(0.05):
            target = target.turned(chance.angle())
    elif scene.kind in DRAWN:
        target = scene.lookalike()(time)
    else:
        scene = Scene(data, chance, any_kind(chance))
        target = scene.subject(time)
    return _view(scene, time, target, _shifted(scene.box_of(target), chance, 0.015))


def _draw_search(data: Dataset, chance: Chance, scene: Scene, canvas: Canvas, time: float, target: Sprite) -> float:
    """Draw the scene, or now and then one without the target. Returns the share of the target that is in view."""
    if chance.happens(0.87):
        return scene.draw(canvas, time, target)
    if scene.kind in DRAWN and chance.happens(0.7):
        scene.draw(canvas, time, scene.lookalike()(time) if chance.happens(0.5) else None)
    else:
        other = Scene(data, chance, chance.choice((subjects.scenery, subjects.photographed)))
        other.draw(canvas, time, other.subject(time))
    return 0.0
