"""Things to track that are made from pictures. Each is a function from a frame number to a sprite."""

import math
from collections.abc import Callable

import cv2
import numpy as np

from training.chance import Chance
from training.dataset import CUTOUT_SIDE, TARGET_SIZE, Dataset
from training.solids import SIDE, rotation
from training.sprites import Edge, Sprite

Subject = Callable[[float], Sprite]

_KNOTS = 8
_KNOT_PLACES = (np.stack(np.meshgrid(*[np.arange(_KNOTS)] * 2), -1).reshape(-1, 2) + 0.5) * SIDE / _KNOTS - SIDE / 2


def filmed(data: Dataset, chance: Chance) -> Subject:
    """A labelled clip, played back and forth from any frame."""
    (frames,) = chance.choices(data.clips, [len(clip) ** 0.4 for clip in data.clips])
    start, speed = chance.uniform(0, 2 * len(frames)), chance.choice((-2, -1, 1, 2))
    tilt, zoom = chance.spread(0.1), (chance.factor(0.1), chance.factor(0.1))
    roll = chance.wander(chance.choice((0.05, 0.1, 0.4)), 0.03)

    def at(time: float) -> Sprite:
        index = int(abs((start + speed * time) % (2 * len(frames)) - len(frames)))
        return frames[min(index, len(frames) - 1)].turned(tilt + roll(time)).scaled(*zoom)

    return at


def photographed(data: Dataset, chance: Chance) -> Subject:
    return _swaying(chance.choice(chance.choice(data.things)), chance)


def scenery(data: Dataset, chance: Chance) -> Subject:
    """Any part of a photograph."""
    photo, size, aspect = chance.choice(data.photos), chance.between(16, 1.3 * TARGET_SIZE), chance.factor(0.25)
    anchor = chance.uniform(0.2, 0.8) * photo.shape[1], chance.uniform(0.2, 0.8) * photo.shape[0]
    return _swaying(Sprite(photo, anchor, size * aspect, size / aspect, edge=Edge.MIRROR), chance)


def _swaying(sprite: Sprite, chance: Chance) -> Subject:
    roll, stretch = chance.wander(chance.choice((0.1, 0.3, 0.7)), 0.04), chance.wander(0.3, 0.05)
    return lambda time: sprite.turned(roll(time)).scaled(math.exp(stretch(time)), 1)


def cutout(data: Dataset, chance: Chance, pixels: np.ndarray | None = None) -> Subject:
    """A cut-out that bends, rolls and turns about."""
    source = chance.choice(data.cutouts) if pixels is None else pixels
    tint = np.diag([*np.exp(0.12 * chance.spreads(3)) * chance.uniform(0.5, 1.05), 1])
    source = cv2.transform(source, tint)
    middle = np.array(source.shape[1::-1]) / 2 - 0.5
    pace, thickness = chance.between(0.02, 0.15), chance.uniform(0.45, 0.95)
    tilt = chance.choice((0, 0, 0, chance.angle()))
    roll, yaw = (
        chance.wander(chance.choice((0.1, 0.4, 1, 3)), pace / 2),
        chance.wander(chance.choice((0.4, 1.2, 3)), pace / 2),
    )
    softness = chance.choice((0.2, 1.2, 2.5, 3.5))
    waves, phases = chance.spreads(8).reshape(2, 4) * 0.09, chance.spreads(4) * 3
    paces = chance.spreads(4) * pace * 2

    def at(time: float) -> Sprite:
        cos, sin, turn = math.cos(tilt + roll(time)), math.sin(tilt + roll(time)), yaw(time)
        places = _KNOT_PLACES @ [[cos, -sin], [sin, cos]]
        places[:, 0] /= math.copysign(math.hypot(math.cos(turn), thickness * math.sin(turn)), math.cos(turn))
        # The middle of a round thing that turns slides farther than its rim.
        places[:, 0] += 0.4 * middle[0] * math.sin(turn) * np.maximum(1 - (places[:, 0] / middle[0]) ** 2, 0)
        bends = softness * np.sin(places @ waves + phases + paces * time)
        knots = (places + bends[:, :2] + bends[:, 2:] + middle).astype(np.float32).reshape(_KNOTS, _KNOTS, 2)
        return Sprite.around_opaque(cv2.remap(source, cv2.resize(knots, (SIDE, SIDE)), None, cv2.INTER_LINEAR))

    return at


def _ball(side: int) -> tuple[np.ndarray, np.ndarray]:
    """The direction of each pixel of a ball from its centre, and how much of the pixel the ball covers."""
    x, y = np.meshgrid(*[np.linspace(-1, 1, side, dtype=np.float32)] * 2)
    depth = np.sqrt(np.maximum(1 - x * x - y * y, 0))
    return np.dstack([x, y, -depth]), np.clip((1 - np.hypot(x, y)) * side / 2 + 0.7, 0, 1)


_BALL_SIDE = 30
_BALL_DIRECTIONS, _BALL_ALPHA = _ball(_BALL_SIDE)


def head(data: Dataset, chance: Chance) -> Subject:
    """A face on a ball that turns until only hair is seen, above shoulders that are not in the box. Or a plain ball."""
    is_face = chance.happens(0.7)
    hair = np.clip(chance.uniform(10, 110) * np.array([0.7, 0.85, 1]), 0, 255) if is_face else chance.colour()
    front = cv2.resize(chance.choice(data.faces if is_face else data.cutouts), (CUTOUT_SIDE, CUTOUT_SIDE))
    front = front[..., :3] * chance.uniform(0.5, 1.05) + (1 - front[..., 3:] / 255) * hair
    skin = front[28:34, 18:28].mean((0, 1))
    front = np.dstack([front, np.full(front.shape[:2], 255)]).astype(np.uint8)
    body = np.zeros((96, 96, 4), np.uint8)
    if is_face:
        cv2.ellipse(body, (48, 70), (chance.randint(30, 46), 30), 0, 0, 360, (*chance.colour(), 255), -1, cv2.LINE_AA)
        body[70:, 10:86] = body[60, 48]
        cv2.line(body, (48, 30), (48, 42), (*skin * 0.8, 255), 15, cv2.LINE_AA)
    pace, light = chance.between(0.02, 0.1), chance.spreads(3) * 0.15
    yaw, pitch = chance.wander(chance.choice((0.6, 1.5, 3.5)), pace), chance.wander(0.6 if is_face else 3, pace)
    roll = chance.wander(0.4 if is_face else 3, pace)
    narrow, framing = chance.uniform(0.72, 0.92) if is_face else 1, chance.uniform(0.8, 1.05) if is_face else 1
    shade = (0.9 + _BALL_DIRECTIONS @ light).astype(np.float32)

    def at(time: float) -> Sprite:
        x, y, depth = cv2.split(cv2.transform(_BALL_DIRECTIONS, rotation(yaw(time), pitch(time), roll(time)).T))
        x[depth > 0.15] = -9  # the back shows hair
        half = CUTOUT_SIDE / 2
        ball = cv2.remap(front, x * half + half, y * half + half, cv2.INTER_LINEAR, borderValue=(*hair, 255))
        ball = cv2.convertScaleAbs(ball * cv2.merge([shade, shade, shade, np.ones_like(shade)]))
        pixels = body.copy()
        place = pixels[8 : 8 + _BALL_SIDE, 33 : 33 + _BALL_SIDE]
        place[:] = cv2.blendLinear(ball, place, _BALL_ALPHA, 1 - _BALL_ALPHA)
        side = _BALL_SIDE * framing
        return Sprite(pixels, (48, 8 + _BALL_SIDE - side / 2), side * (1 + framing) / 2 / framing, side).scaled(
            narrow, 1
        )

    return at
