"""A made-up scene: a target at the origin, and scenery, other things and covers that move past it."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ocst_ros.box import Box
from training import obstacles, solids, subjects
from training.chance import Chance
from training.dataset import Dataset
from training.sprites import Canvas, Edge, Sprite
from training.subjects import Subject

Kind = Callable[[Dataset, Chance], Subject]

DRAWN: dict[Kind, float] = {
    subjects.cutout: 0.21,
    solids.person: 0.2,
    solids.vehicle: 0.07,
    solids.animal: 0.05,
    subjects.head: 0.06,
}
WITH_SCENERY: dict[Kind, float] = {subjects.filmed: 0.25, subjects.photographed: 0.15, subjects.scenery: 0.01}


def any_kind(chance: Chance, shares: dict[Kind, float] = DRAWN | WITH_SCENERY) -> Kind:
    return chance.choices(list(shares), list(shares.values()))[0]


class Actor(NamedTuple):
    subject: Subject
    start: tuple[float, float]
    velocity: tuple[float, float]
    opacity: float = 1.0

    def place(self, time: float) -> tuple[float, float]:
        return self.start[0] + self.velocity[0] * time, self.start[1] + self.velocity[1] * time

    def lay_on(self, canvas: Canvas, time: float) -> None:
        x, y = self.place(time)
        if abs(x) < 3 * canvas.window.width and abs(y) < 3 * canvas.window.height:
            canvas.lay(self.subject(time), (x, y), opacity=self.opacity)


class Scene:
    """Whatever crosses the target does so at about frame 0."""

    def __init__(self, data: Dataset, chance: Chance, kind: Kind) -> None:
        self._data, self._chance, self.kind = data, chance, kind
        if kind is subjects.cutout:  # so that its look-alikes can be of the same cut-out, or its neighbour in a class
            index = chance.randrange(len(data.cutouts))
            kind = partial(kind, pixels=data.cutouts[index])
            self._lookalike: Kind = partial(kind, pixels=data.cutouts[index - chance.choice((1, 1, 1, 2))])
        else:
            self._lookalike = kind if kind in DRAWN else any_kind(chance, DRAWN)
        self.subject = kind(data, chance)
        target = self.subject(0)
        self._width, self._height, self.size = target.width, target.height, math.sqrt(target.width * target.height)
        self._framing = self._choose_framing()
        self._light = chance.wander(chance.choice((0.05, 0.2, 0.5)), 0.05)
        self.photo = self.any_photo()
        self._ground = self._choose_ground() if self.kind in DRAWN else None
        self._shadow = (chance.angle(), chance.uniform(0.2, 0.7)) if self._ground and chance.happens(0.3) else None
        self.behind: list[Actor] = []
        self.in_front: list[Actor] = []

    def _choose_framing(self) -> Box:
        """The box as shares of the thing's own: people draw them loose or tight, or around a part."""
        chance = self._chance
        if self.kind in (subjects.cutout, solids.person, subjects.photographed) and chance.happens(0.07):
            height = chance.uniform(0.45, 0.7)
            return Box.around(0, (height - 1) / 2, chance.uniform(0.75, 1), height)
        loose = chance.factor(0.04)
        narrow = chance.factor(0.04) * (0.94 if self.kind is solids.person else 1)  # a swinging hand is left out
        return Box.around(chance.spread(0.015), chance.spread(0.015), loose * narrow, loose)

    def _choose_ground(self) -> Actor:
        chance, photo = self._chance, self.photo
        zoom = self.size / chance.between(7, 70)
        anchor = chance.uniform(0, photo.shape[1]), chance.uniform(0, photo.shape[0])
        ground = Sprite(photo, anchor, 1, 1, (zoom, zoom), chance.choice((0, 0, chance.angle())), Edge.MIRROR)
        return Actor(lambda _: ground, (0, 0), self._velocity(chance.choice((0.01, 0.05, 0.15))))

    def any_photo(self) -> np.ndarray:
        return self._chance.choice(self._data.photos)

    def _velocity(self, sizes_a_frame: float) -> tuple[float, float]:
        return self._chance.spread(sizes_a_frame * self.size), self._chance.spread(sizes_a_frame * self.size / 2)

    def lookalike(self) -> Subject:
        return self._lookalike(self._data, self._chance)

    def add_neighbour(self, distances: tuple[float, float] = (0.1, 1.6), fastest: float = 0.15) -> Actor:
        """Another thing, mostly of the same kind, that keeps company with the target or crosses it."""
        chance = self._chance
        other = self.lookalike() if chance.happens(0.75) else any_kind(chance, DRAWN)(self._data, chance)
        now, is_in_front = other(0), not self._ground or chance.happens(0.5)
        scale = self.size / math.sqrt(now.width * now.height) * chance.factor(0.2) * (1.1 if is_in_front else 0.95)
        angle, distance = chance.angle(), chance.uniform(*distances)
        start = distance * math.cos(angle) * self._width, distance * math.sin(angle) * min(self._height, self.size)
        velocity = self._velocity(chance.between(fastest / 15, fastest))
        actor = Actor(lambda time: other(time).scaled(scale, scale), start, velocity)
        (self.in_front if is_in_front else self.behind).append(actor)
        return actor

    def dress_alike(self) -> None:
        """From now on a look-alike is the target's twin in another pose, as in a herd or a crowd in dark coats."""
        subject = self.subject

        def twin(_: Dataset, chance: Chance) -> Subject:
            later = chance.uniform(50, 1000)
            return lambda time: subject(time + later)

        self._lookalike = twin

    def morph(self, share: Callable[[float], float]) -> None:
        """The target turns into a look-alike bit by bit, as a real one does that turns or walks into shade."""
        before, after = self.subject, self.lookalike()
        self.subject = lambda time: before(time).blended(after(time), share(time))

    def add_cover(self, is_whole: bool) -> None:
        """A slab that slides over the target, slowly or at once; `is_whole` hides all of it at frame 0."""
        chance = self._chance
        photo = self.photo if chance.happens(0.5) else self.any_photo()
        wider, taller = (chance.between(1.2 if is_whole else 0.3, 5) for _ in range(2))
        slab = obstacles.cover(photo, chance, is_whole).scaled(wider * self._width, taller * self._height)
        slack = (side - 1 if is_whole else side + 0.6 for side in (wider, taller))
        x, y = (chance.uniform(-0.5, 0.5) * room for room in slack)
        slab = slab._replace(angle=chance.choice((0, chance.spread(0.3))))
        velocity = self._velocity(chance.choice((0.02, 0.05, 0.15, 5)))
        opacity = chance.uniform(0.3, 0.9) if chance.happens(0.08) else 1
        self.in_front.append(Actor(lambda _: slab, (x * self._width, y * self._height), velocity, opacity))

    def add_overlay(self, centred_at: float) -> None:
        """Lines drawn on the picture, which lie on the target at one frame."""
        size = self.size * self._chance.between(0.5, 3)
        lines = obstacles.overlay(self._chance).scaled(size, size)
        right, down = self._velocity(self._chance.between(0.3, 1.5) / max(abs(centred_at), 1))
        self.in_front.append(Actor(lambda _: lines, (-right * centred_at, -down * centred_at), (right, down)))

    def box_of(self, target: Sprite) -> Box:
        x, y, width, height = self._framing
        return Box(x * target.width, y * target.height, width * target.width, height * target.height)

    def draw(self, canvas: Canvas, time: float, target: Sprite | None, covers: Sequence[Actor] = ()) -> float:
        """`target` is the subject at that time, or whatever stands in for it. Returns the share of it that shows."""
        for actor in (self._ground, *self.behind) if self._ground else ():
            actor.lay_on(canvas, time)
        box = self.box_of(target) if target else Box(0, 0, 0, 0)
        if target and self._shadow:
            angle, depth = self._shadow
            reach = 0.5 * target.height if self.kind is solids.person else 0.15 * target.height
            at = reach * math.sin(angle), reach * (1 - 0.6 * math.cos(angle))
            shadow = target._replace(angle=angle).scaled(1, 0.6) if self.kind is solids.person else target
            canvas.lay(shadow, at, gain=0, opacity=depth)
        canvas.take_alpha(box)
        if target:
            canvas.lay(target, (0, 0), gain=math.exp(self._light(time)) if self._ground else 1)
        outline = canvas.take_alpha(box)
        for actor in (*self.in_front, *covers):
            actor.lay_on(canvas, time)
        return float((outline * (1 - canvas.take_alpha(box))).sum() / max(outline.sum(), 1))
