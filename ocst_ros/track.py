"""One target's track: following it, losing it and finding it again."""

import math
from typing import NamedTuple

from ocst_ros.appearance import DISTANCE_COST, Appearance, Peak
from ocst_ros.box import Box
from ocst_ros.features.sampling import Picture
from ocst_ros.settings import Settings

LOSE, FIND, LEARN = 0.35, 0.55, 0.4
RATE = 0.05
TILE = 26


class Observation(NamedTuple):
    box: Box
    confidence: float
    lost: bool


class Track:
    def __init__(self, settings: Settings, picture: Picture, box: Box) -> None:
        self._settings = settings
        self._appearance = Appearance(settings, picture, box)
        self._box, self._velocity, self._frame, self._tile = box, (0.0, 0.0), 0, 0
        peak = self._appearance.search(picture, box, self._appearance.margin(box), DISTANCE_COST)
        self._floor = float(peak.scores.mean())
        self._typical = self._floor + 0.8 * (peak.score - self._floor)
        self._keepsake = peak.region, box
        self._lesson = None
        self.seen = Observation(box, self._judge(picture, box)[0], False)

    def _judge(self, picture, box):
        vectors = self._appearance.confidence.describe(picture, [box])
        return float(self._appearance.confidence.score(vectors)[0]), vectors

    def _strength(self, peak: Peak) -> float:
        return (peak.score - self._floor) / max(self._typical - self._floor, 0.05)

    def _next_tile(self, picture):
        width, height = (2 * TILE * side for side in self._appearance.grid.cell_size(self._box))
        across, down = math.ceil(picture.width / width), math.ceil(picture.height / height)
        self._tile += 1
        row, column = divmod(self._tile % (across * down), across)
        return Box.around((column + 0.5) * picture.width / across, (row + 0.5) * picture.height / down, *self._box[2:])

    def locate(self, picture: Picture) -> Observation:
        self._frame += 1
        self._lesson = None
        appearance, was_lost = self._appearance, self.seen.lost
        peak = appearance.search(picture, self._box.moved(*self._velocity), appearance.margin(self._box), DISTANCE_COST)
        if was_lost and self._strength(peak) < FIND and self._settings.redetect:
            far = appearance.search(picture, self._next_tile(picture), (TILE, TILE), 0)
            if self._strength(far) > FIND + 0.15:
                peak = appearance.search(picture, far.box, appearance.margin(self._box), DISTANCE_COST)
        x, y = peak.box.centre
        box = Box.around(min(max(x, 0), picture.width), min(max(y, 0), picture.height), *peak.box[2:])
        box = appearance.resized(picture, box)
        confidence, vectors = self._judge(picture, box)
        strength = self._strength(peak)
        lost = confidence < self._settings.lost_threshold or (
            self._settings.redetect and strength < (FIND if was_lost else LOSE)
        )
        if lost or was_lost or not self._settings.predict_motion:
            self._velocity = (0.0, 0.0)
        else:
            self._velocity = tuple(
                0.5 * v + 0.4 * (new - old) for v, new, old in zip(self._velocity, box.centre, self._box.centre)
            )
        if not lost:
            self._box = box
            self._typical += RATE * (peak.score - self._typical)
            self._floor += RATE * (float(peak.scores.mean()) - self._floor)
            due = self._frame < 5 or self._frame % self._settings.learn_interval == 0
            if due and strength > LEARN and confidence >= self._settings.update_threshold:
                self._lesson = picture, peak.region, box, vectors, self._frame
        self.seen = Observation(box, confidence, lost)
        return self.seen

    def learn(self) -> None:
        if self._lesson:
            self._appearance.learn(*self._lesson)
            self._keepsake = self._lesson[1:3]
            self._lesson = None

    def lose(self) -> None:
        self._lesson = None
        self.seen = self.seen._replace(lost=True)

    def reacquire(self, picture: Picture, box: Box) -> bool:
        peak = self._appearance.search(picture, box, (2, 2), 0)
        confidence = self._judge(picture, peak.box)[0]
        if confidence < self._settings.lost_threshold or self._strength(peak) < FIND:
            return False
        self._box, self._velocity, self.seen = box, (0.0, 0.0), Observation(box, confidence, False)
        return True

    def configure(self, settings: Settings) -> None:
        region, box = self._keepsake
        kept = self._box, self.seen
        self.__init__(settings, region.as_picture(), box)
        self._box, self.seen = kept
