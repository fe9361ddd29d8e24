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
# A cover passes, stays for a while, or blinks on and off; the target vanishes; the picture cuts or fades to other
# scenes; or the camera leaves the target.
EVENTS = (
    "none",
    "none",
    "none",
    "pass",
    "stay",
    "stay",
    "stay",
    "blink",
    "blink",
    "vanish",
    "cut",
    "cut",
    "fade",
    "leave",
)
LEAST_CONTRAST = 14  # grey levels, of a target that a user could pick out
LAMP = np.array([0.6, 1, 1.3], np.float32)


class LabelledFrame(NamedTuple):
    image: np.ndarray
    box: Box
    visible: float  # the share of the target that is neither covered nor outside the frame


def _ramp(chance: Chance, start: float, frames: tuple[float, ...]) -> Callable[[float], float]:
    """From 0 to 1, over one of these numbers of frames."""
    length = chance.choice(frames)
    return lambda time: min(max((time - start) / length, 0), 1)


class Cover:
    """A slab whose edge moves across the target."""

    def __init__(self, chance: Chance, scene: Scene) -> None:
        target = scene.subject(0)
        self.length = chance.between(1.2, 6)  # in sizes of the target, as its depth and speed are
        breadth = chance.between(1.2, 6) if chance.happens(0.85) else 0.6
        way = chance.choices((1 + 0j, -1 + 0j, 1j, -1j), (7, 7, 2, 4))[0]
        wider, taller = (self.length, breadth) if way.real else (breadth, self.length)
        slab = obstacles.cover(chance.choice((scene.photo, scene.any_photo())), chance, is_solid=chance.happens(0.9))
        self._slab = slab.scaled(wider * target.width, taller * target.height)
        self._step = way * (target.width if way.real else target.height)
        self.speed, self.stop = chance.between(1 / 70, 1 / 8), chance.uniform(1.05, 1.2)

    def at(self, depth: float) -> Actor:
        """With its edge this far into the target."""
        centre = self._step * (depth - (1 + self.length) / 2)
        return Actor(lambda _: self._slab, (centre.real, centre.imag), (0, 0))


class CameraPath:
    """A camera that sways and zooms, may jerk once, and can look away."""

    def __init__(self, chance: Chance, target_size: float, is_still: bool) -> None:
        self.scale = chance.between(14, 48) / target_size  # pixels to a unit of the scene
        width = min(max(chance.uniform(5, 9) * target_size, 120 / self.scale), 300 / self.scale)
        self.frame_size = 2 * round(width * self.scale / 2), 2 * round(width * self.scale * 0.375)
        shake, reaches = chance.between(0.02, 0.4), (chance.uniform(0.1, 1.5), chance.uniform(0.1, 0.8))
        self._sway = [chance.wander(reach * target_size, shake) for reach in reaches]
        self._zoom = chance.wander(chance.choice((0.05, 0.3, 0.6)), 0.02)
        self._jerk = _ramp(chance, chance.uniform(FIRST + 10, 40) if chance.happens(0.2) else LAST, (0.01, 3))
        pan = chance.uniform(-0.3, 0.3) * width, chance.uniform(-0.1, 0.1) * width
        self._jerk_by = *pan, chance.choice((0, 0, chance.spread(0.4)))
        self._exit, self._is_still = chance.angle(), is_still

    def window(self, time: float, away: float) -> Box:
        """What it sees when it looks `away` frames to one side."""
        right, down, zoom = (self._jerk(time) * amount for amount in self._jerk_by)
        time = 0 if self._is_still else time
        width, height = (side / self.scale * math.exp(self._zoom(time) + zoom) for side in self.frame_size)
        x = self._sway[0](time) + right + away * width * math.cos(self._exit)
        return Box.around(x, self._sway[1](time) + down + away * height * math.sin(self._exit), width, height)


class Episode:
    def __init__(self, data: Dataset, chance: Chance) -> None:
        self._chance = chance
        self._scene = scene = Scene(data, chance, any_kind(chance, KINDS))
        kinds = (
            scene.kind if scene.kind in DRAWN and chance.happens(0.5) else any_kind(chance, ELSEWHERE) for _ in range(4)
        )
        self._elsewhere = [Scene(data, chance, kind) for kind in kinds]
        self._offset = chance.spread(1.5 * scene.size), chance.spread(scene.size)  # of the other scenes
        self._pace = chance.choice((0.5, 1, 2, 3))  # of the subject's own changes
        self._is_still = chance.happens(0.25)
        self._start, self._end, self._event = chance.uniform(-10, 5), chance.uniform(8, 45), chance.choice(EVENTS)
        # A real target changes more than these do while it is out of sight, so its clock skips this many frames.
        self._skip = 0 if self._is_still or self._event in ("pass", "stay") else chance.choice((0, 30, 80))
        self._fade = _ramp(chance, self._start - 20, (20, 45))
        is_herd = scene.kind in DRAWN and chance.happens(0.3)
        if is_herd:
            scene.dress_alike()
        for _ in range(chance.choice((0, 0, 1, 1, 2) if scene.kind in DRAWN else (0, 0, 0, 1))):
            scene.add_neighbour()
        for _ in range(4 if is_herd else chance.choice((0, 0, 0, 1, 3) if scene.kind in DRAWN else (0, 0, 0, 1))):
            scene.add_neighbour(distances=(1, 3.5), fastest=0.03)
        if scene.kind in DRAWN and not (self._is_still or is_herd) and chance.happens(0.45):
            scene.morph(_ramp(chance, chance.uniform(FIRST, 10) * self._pace, (25 * self._pace, 60 * self._pace)))
        self._cover, self._camera = Cover(chance, scene), CameraPath(chance, scene.size, self._is_still)
        self._colours, self._relighting = lighting.any_camera(chance), lighting.sudden_change(chance)
        self._relit = _ramp(chance, chance.uniform(FIRST, LAST) if chance.happens(0.25) else LAST, (0.01, 0.01, 4, 15))
        self._lamp = _ramp(chance, chance.uniform(FIRST, LAST) if chance.happens(0.1) else LAST, (1, 5))

    def __iter__(self) -> Iterator[LabelledFrame]:
        return map(self._film, range(FIRST, LAST))

    def _is(self, event: str, time: int) -> bool:
        return self._event == event and self._start <= time < self._end

    def _window(self, time: int) -> Box:
        away = max(min(time - self._start + 15, self._end + 15 - time, 15), 0) / 15 * 0.9
        return self._camera.window(time, away if self._event == "leave" else 0)

    def _covers(self, time: int) -> list[Actor]:
        cover = self._cover
        depth = cover.speed * (time - FIRST - 12)
        if self._event == "pass":
            return [cover.at(depth)]
        if self._event == "stay":
            return [cover.at(min(depth, cover.stop - 0.1 * max(time - self._end - 25, 0)))]
        return [cover.at((1 + cover.length) / 2)] if self._is("blink", time) else []

    def _film(self, time: int) -> LabelledFrame:
        scene, window, frame_size = self._scene, self._window(time), self._camera.frame_size
        canvas, scene_time = Canvas(window, *frame_size), 0 if self._is_still else time
        skipped = self._skip * min(max((time - self._start) / (self._end - self._start), 0), 1)
        target = scene.subject(scene_time * self._pace + skipped)
        is_gone = self._is("vanish", time) and scene.kind in DRAWN
        visible = scene.draw(canvas, scene_time, None if is_gone else target, self._covers(time))
        visible *= 1 - self._mix_in_elsewhere(canvas, time)
        (x, y, width, height), scale = scene.box_of(target), frame_size[0] / window.width
        box = Box((x - window.x) * scale, (y - window.y) * scale, width * scale, height * scale)
        return LabelledFrame(self._develop(canvas, box, time), box, visible * box.clipped(*frame_size).area / box.area)

    def _mix_in_elsewhere(self, canvas: Canvas, time: int) -> float:
        """Fade to one other scene, or cut between several. Returns their share of the picture."""
        share = self._fade(time) if self._event == "fade" and time < self._end else float(self._is("cut", time))
        if share:
            other = self._elsewhere[time // 10 % 4 if self._event == "cut" else 0]
            other_canvas = Canvas(canvas.window.moved(*self._offset), *self._camera.frame_size)
            other.draw(other_canvas, time, other.subject(time))
            canvas.pixels = cv2.addWeighted(canvas.pixels, 1 - share, other_canvas.pixels, share, 0)
        return share

    def _develop(self, canvas: Canvas, box: Box, time: int) -> np.ndarray:
        light = np.eye(4) + self._relit(time) * (self._relighting - np.eye(4))
        pixels = cv2.transform(cv2.cvtColor(canvas.pixels, cv2.COLOR_BGRA2BGR), (light @ self._colours)[:3])
        if lamp := self._lamp(time):
            across = np.arange(pixels.shape[1], dtype=np.float32)[:, None]
            pixels = pixels * (1 + lamp * LAMP * np.exp(-np.square((across - box.x) / box.width)))
        image = cv2.convertScaleAbs(np.maximum(pixels, 0))
        smear = abs(self._window(time).centre[0] - self._window(time - 1).centre[0]) * self._camera.scale / 3
        if 2 < smear < 12:
            image = cv2.blur(image, (int(smear), 1))
        quality = [cv2.IMWRITE_JPEG_QUALITY, self._chance.randint(70, 90)]
        return np.asarray(cv2.imdecode(cv2.imencode(".jpg", image, quality)[1], cv2.IMREAD_COLOR))


def _contrast(frame: LabelledFrame) -> float:
    left, top, width, height = map(int, frame.box.clipped(*frame.image.shape[1::-1]))
    return float(frame.image[top : top + height, left : left + width].std((0, 1)).max())


def make_episode(data: Dataset, chance: Chance) -> list[LabelledFrame]:
    """One that starts on a target in plain view, as a user would."""
    while True:
        frames = iter(Episode(data, chance))
        if (first := next(frames)).visible > 0.9 and min(first.box[2:]) > 6 and _contrast(first) > LEAST_CONTRAST:
            return [first, *frames]
