"""Short made-up films, in which things happen to a target and to the camera, for the judge to learn from."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from ocst_ros.box import Box
from training import lighting, obstacles, subjects
from training.chance import Chance
from training.dataset import Dataset
from training.scenes import DRAWN, Actor, Scene, any_kind
from training.sprites import Canvas

FIRST, LAST = -35, 70  # frames; whatever crosses the target does so at about 0
KINDS = {kind: share * 0.7 for kind, share in DRAWN.items()} | {subjects.filmed: 0.5, subjects.photographed: 0.08}
ELSEWHERE = DRAWN | {subjects.photographed: 0.5}  # no clip, which might show the target itself
LAMP = np.array([0.6, 1, 1.3], np.float32)


class LabelledFrame(NamedTuple):
    image: np.ndarray
    box: Box
    visible: float  # the share of the target that is neither covered nor outside the frame


def _ramp(chance: Chance, start: float, frames: tuple[float, ...]) -> Callable[[float], float]:
    """From 0 to 1, over one of these numbers of frames."""
    length = chance.choice(frames)
    return lambda time: min(max((time - start) / length, 0), 1)


class Episode:
    def __init__(self, data: Dataset, chance: Chance) -> None:
        self._chance, self._scene = chance, Scene(data, chance, any_kind(chance, KINDS))
        self._elsewhere = [
            Scene(
                data,
                chance,
                self._scene.kind if self._scene.kind in DRAWN and chance.happens(0.5) else any_kind(chance, ELSEWHERE),
            )
            for _ in range(4)
        ]
        self._pace = chance.choice((0.5, 1, 2, 3))  # of the subject's own changes
        self._is_still = chance.happens(0.15)
        self._start, self._end = chance.uniform(-10, 5), chance.uniform(8, 45)
        self._event = chance.choice(
            ("none", "none", "none", "pass", "stay", "stay", "blink", "blink", "vanish", "cut", "cut", "fade", "leave")
        )
        self._hurry = 0 if self._is_still or self._event in ("pass", "stay") else chance.choice((0, 30, 80))
        self._fade = _ramp(chance, self._start - 20, (20, 45))
        self._stage(data)
        self._aim()
        self._colours, self._relighting = lighting.any_camera(chance), lighting.sudden_change(chance)
        self._relit = _ramp(chance, chance.uniform(FIRST, LAST) if chance.happens(0.25) else LAST, (0.01, 0.01, 4, 15))
        self._lamp = _ramp(chance, chance.uniform(FIRST, LAST) if chance.happens(0.1) else LAST, (1, 5))
        self._overlay = obstacles.overlay(chance) if chance.happens(0.04) else None

    def _stage(self, data: Dataset) -> None:
        chance, scene = self._chance, self._scene
        for _ in range(chance.choice((0, 0, 1, 1, 2) if scene.kind in DRAWN else (0, 0, 0, 1))):
            scene.add_neighbour()
        target = scene.subject(0)
        wider, taller = chance.between(1.2, 6), chance.between(1.2, 6) if chance.happens(0.85) else 0.6
        if is_sideways := chance.happens(0.7):
            wider, taller = wider * target.width, taller * target.height
        else:
            wider, taller = taller * target.width, wider * target.height
        self._cover = obstacles.cover(
            chance.choice((scene.photo, chance.choice(data.photos))), chance, chance.happens(0.9)
        ).scaled(wider, taller)
        self._cover_way = chance.choice((-1, 1)) * (target.width if is_sideways else 1j * target.height)
        self._cover_length = wider / target.width if is_sideways else taller / target.height
        self._cover_speed, self._cover_stop = chance.between(1 / 70, 1 / 5), chance.uniform(1.05, 1.2)

    def _covers(self, time: int) -> list[Actor]:
        """One that passes; one that stays on the target until the event ends; or one that is there all at once."""
        depth = self._cover_speed * (time - FIRST - 12)  # how far its edge is into the target, in sizes of that
        if self._event == "stay":
            depth = min(depth, self._cover_stop - 0.1 * max(time - self._end - 25, 0))
        elif self._event == "blink" and self._start <= time < self._end:
            depth = (1 + self._cover_length) / 2
        elif self._event != "pass":
            return []
        at = self._cover_way * (depth - (1 + self._cover_length) / 2)
        return [Actor(lambda _: self._cover, (at.real, at.imag), (0, 0))]

    def _aim(self) -> None:
        chance, size = self._chance, self._scene.size
        self._pixels = chance.between(14, 48) / size  # to a unit of the scene
        width = min(max(chance.uniform(5, 9) * size, 120 / self._pixels), 300 / self._pixels)
        self._frame = 2 * round(width * self._pixels / 2), 2 * round(width * self._pixels * 0.375)
        shake = chance.between(0.02, 0.4)
        self._sway = [
            chance.wander(reach * size, shake) for reach in (chance.uniform(0.1, 1.5), chance.uniform(0.1, 0.8))
        ]
        self._zoom = chance.wander(chance.choice((0.05, 0.3, 0.6)), 0.02)
        self._jerk = _ramp(chance, chance.uniform(FIRST + 10, 40) if chance.happens(0.2) else LAST, (0.01, 3))
        self._jerk_by = (
            chance.uniform(-0.3, 0.3) * width,
            chance.uniform(-0.1, 0.1) * width,
            chance.choice((0, 0, chance.spread(0.4))),
        )
        self._exit = chance.angle()

    def _window(self, time: float) -> Box:
        right, down, zoom = (self._jerk(time) * amount for amount in self._jerk_by)
        moving = 0 if self._is_still else time
        width, height = (side / self._pixels * math.exp(self._zoom(moving) + zoom) for side in self._frame)
        away = (self._event == "leave") * max(min(time - self._start + 15, self._end + 15 - time, 15), 0) / 15 * 0.9
        x = self._sway[0](moving) + right + away * width * math.cos(self._exit)
        return Box.around(x, self._sway[1](moving) + down + away * height * math.sin(self._exit), width, height)

    def __iter__(self) -> Iterator[LabelledFrame]:
        return map(self._film, range(FIRST, LAST))

    def _film(self, time: int) -> LabelledFrame:
        scene, window, is_during = self._scene, self._window(time), self._start <= time < self._end
        canvas, scene_time = Canvas(window, *self._frame), 0 if self._is_still else time
        # A real target changes more than these do while it is out of sight.
        hurry = self._hurry * min(max((time - self._start) / (self._end - self._start), 0), 1)
        target = scene.subject(scene_time * self._pace + hurry)
        is_gone = is_during and self._event == "vanish" and scene.kind in DRAWN
        visible = scene.draw(canvas, scene_time, None if is_gone else target, self._covers(time))
        other_share = (
            (time < self._end) * self._fade(time) if self._event == "fade" else is_during * (self._event == "cut")
        )
        if other_share:
            other, other_canvas = self._elsewhere[(self._event == "cut") * time // 10 % 4], Canvas(window, *self._frame)
            other.draw(other_canvas, time, other.subject(time))
            canvas.pixels = cv2.addWeighted(canvas.pixels, 1 - other_share, other_canvas.pixels, other_share, 0)
        if self._overlay:  # it stays where the target first was in the picture
            first, size = self._window(FIRST), 1.2 * scene.size * window.width / self._window(FIRST).width
            at = window.x - first.x * window.width / first.width, window.y - first.y * window.height / first.height
            canvas.lay(self._overlay.scaled(size, size), at)
        x, y, width, height = scene.box_of(target)
        scale = self._frame[0] / window.width
        box = Box((x - window.x) * scale, (y - window.y) * scale, width * scale, height * scale)
        visible *= (1 - other_share) * box.clipped(*self._frame).area / box.area
        return LabelledFrame(self._develop(canvas, box, time), box, visible)

    def _develop(self, canvas: Canvas, box: Box, time: int) -> np.ndarray:
        light = np.eye(4) + self._relit(time) * (self._relighting - np.eye(4))
        pixels = cv2.transform(cv2.cvtColor(canvas.pixels, cv2.COLOR_BGRA2BGR), (light @ self._colours)[:3])
        if lamp := self._lamp(time):
            across = np.arange(pixels.shape[1], dtype=np.float32)[:, None]
            pixels = pixels * (1 + lamp * LAMP * np.exp(-np.square((across - box.x) / box.width)))
        image = cv2.convertScaleAbs(np.maximum(pixels, 0))
        smear = abs(self._window(time).centre[0] - self._window(time - 1).centre[0]) * self._pixels / 3
        if 2 < smear < 12:
            image = cv2.blur(image, (int(smear), 1))
        quality = [cv2.IMWRITE_JPEG_QUALITY, self._chance.randint(70, 90)]
        return np.asarray(cv2.imdecode(cv2.imencode(".jpg", image, quality)[1], cv2.IMREAD_COLOR))


def make_episode(data: Dataset, chance: Chance) -> list[LabelledFrame]:
    """One that starts on a target in plain view, as a user would."""
    while True:
        frames = iter(Episode(data, chance))
        if (first := next(frames)).visible > 0.9 and min(first.box[2:]) > 6:
            return [first, *frames]
