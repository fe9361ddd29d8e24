"""People, animals and vehicles made of simple solids, which can be seen from any side, as no cut-out can."""

import itertools
import math
from collections.abc import Callable, Sequence

import cv2
import numpy as np

from training.chance import Chance
from training.dataset import Dataset
from training.sprites import Sprite

Point = tuple[float, float, float]
Limb = tuple[Point, Point, float, np.ndarray]
"""Two ends, a width and a colour."""

SIDE = 64  # of a drawn sprite
_SHIFT = 4  # bits of a drawn point that lie below a pixel
_CORNERS = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)], float)
_FACES = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
_NORMALS = np.array([(-1, 0, 0), (1, 0, 0), (0, -1, 0), (0, 1, 0), (0, 0, -1), (0, 0, 1)], float)


def rotation(yaw: float, pitch: float, roll: float) -> np.ndarray:
    """From a thing's axes to the camera's: x to the right, y down and z away."""
    (cy, sy), (cp, sp), (cr, sr) = ((math.cos(angle), math.sin(angle)) for angle in (yaw, pitch, roll))
    return np.array([[cr, -sr, 0], [sr, cr, 0], [0, 0, 1]]) @ [
        [cy, 0, sy],
        [sp * sy, cp, -sp * cy],
        [-cp * sy, sp, cp * cy],
    ]


def _viewpoint(chance: Chance, pitch: float, roll: float) -> Callable[[float], np.ndarray]:
    pace, heading = chance.between(0.015, 0.08), chance.angle()
    turn, nod = chance.wander(chance.choice((0.4, 1.5, 3)), pace), chance.wander(0.25, pace / 2)
    lean = chance.wander(roll, pace)
    return lambda time: rotation(heading + turn(time), pitch + nod(time), lean(time))


def _grain(data: Dataset, chance: Chance) -> np.ndarray:
    """Folds and dirt, from a photograph, to multiply a flat drawing by."""
    photo = chance.choice(data.photos)
    top, left = (chance.randrange(max(side - SIDE, 1)) for side in photo.shape[:2])
    grey = cv2.resize(photo[top : top + SIDE, left : left + SIDE, 1], (SIDE, SIDE)).astype(np.float32)
    gain = 1 + (grey - cv2.blur(grey, (11, 11))) * chance.uniform(0.002, 0.012)
    return cv2.merge([gain, gain, gain, np.ones_like(gain)])


def _on_sprite(points: np.ndarray) -> np.ndarray:
    return ((points[..., :2] + SIDE / 2) * 2**_SHIFT).astype(np.int32)


def _reach(start: Point, length: float, forward: float, outward: float = 0) -> Point:
    """The end of a limb that hangs from `start`, swung by two angles."""
    x, y, z = start
    flat = length * math.cos(outward)
    return x + length * math.sin(outward), y + flat * math.cos(forward), z - flat * math.sin(forward)


def _draw_limbs(limbs: Sequence[Limb], view: np.ndarray, grain: np.ndarray) -> Sprite:
    """The farthest is drawn first."""
    ends = np.array([limb[:2] for limb in limbs]) @ view.T
    pixels, points = np.zeros((SIDE, SIDE, 4), np.uint8), _on_sprite(ends).tolist()
    for index in np.argsort(-ends[..., 2].sum(1)).tolist():
        width, colour = limbs[index][2:]
        start, end = points[index]
        cv2.line(pixels, start, end, (*colour.tolist(), 255), round(width), cv2.LINE_8, _SHIFT)
    return _finished(pixels, grain)


def _finished(drawing: np.ndarray, grain: np.ndarray) -> Sprite:
    return Sprite.around_opaque(cv2.blur(cv2.convertScaleAbs(drawing * grain), (2, 2)))


def person(data: Dataset, chance: Chance) -> Callable[[float], Sprite]:
    """Someone who stands, walks, runs or tumbles, seen from the ground or from above."""
    shirt, trousers, shoes = chance.colour(), chance.colour() * chance.uniform(0.4, 1), chance.colour()
    skin, hair = chance.uniform(70, 220) * np.array([0.62, 0.75, 1]), chance.uniform(10, 80) * np.array([0.8, 0.9, 1])
    forearm, shin = chance.choice((shirt, skin)), chance.choice((trousers, trousers, skin))
    stripe, bag = (chance.colour() if chance.happens(0.3) else shirt for _ in range(2))
    is_athlete = chance.happens(0.25)
    view = _viewpoint(
        chance, chance.choice((0.1, chance.uniform(0, 1.0))), chance.choice((0.4, 2)) if is_athlete else 0.08
    )
    stride, pace, phase = chance.uniform(0.05, 0.75), chance.uniform(0.15, 0.5), chance.angle()
    raise_arms, crouch = (chance.wander(reach if is_athlete else reach / 8, 0.08) for reach in (2.2, 1.4))
    girth, grain = chance.uniform(0.85, 1.3), _grain(data, chance)

    def at(time: float) -> Sprite:
        bent, lift = abs(crouch(time)), abs(raise_arms(time))
        chest, crown = _reach((0, 0, 0), -14, -bent * 0.6), _reach((0, 0, 0), -22.5, -bent * 0.6)
        waist = _reach((0, 0, 0), -7, -bent * 0.6)
        limbs = [
            (crown, _reach(crown, 1.5, 0.5), 5.5, skin),
            (_reach(crown, -1.2, 0.7), _reach(crown, -1.1, 0.7), 6, hair),
            (_reach(chest, -3, 1.57), _reach(waist, -3, 1.57), 6, bag),
            (_reach(waist, 1.5, 1.57, -1.2), _reach(waist, 1.5, 1.57, 1.2), 3, stripe),
        ]
        for side in (-1, 1):
            cycle = pace * time + phase
            swing = side * stride * math.sin(cycle)
            hip, shoulder = (2.3 * side * girth, 0, 0), (5 * side * girth, chest[1] - 1.5, chest[2])
            knee = _reach(hip, 12, swing + bent, side * lift * 0.15)
            ankle = _reach(knee, 12, swing - bent - stride * (0.6 + 0.6 * side * math.cos(cycle)))
            elbow = _reach(shoulder, 8, -swing, side * (0.12 + lift))
            hand = _reach(elbow, 8, stride * 1.2 - swing, side * lift)
            limbs += [
                ((hip[0], -2, 0), (hip[0], chest[1], chest[2]), 7, shirt * (1 + 0.07 * side)),
                (hip, knee, 5, trousers * (1 + 0.07 * side)),
                (knee, ankle, 3.6, shin),
                (ankle, _reach(ankle, 2.5, 1.4), 2.5, shoes),
                (shoulder, elbow, 3.2, shirt * 0.88),
                (elbow, hand, 2.5, forearm),
            ]
        return _draw_limbs([(*limb[:2], limb[2] * girth, limb[3]) for limb in limbs], view(time), grain)

    return at


def animal(data: Dataset, chance: Chance) -> Callable[[float], Sprite]:
    """A bird that flaps, or a beast that runs."""
    coat, has_wings = chance.colour(), chance.happens(0.5)
    marks = chance.colour() if chance.happens(0.5) else coat * 0.7
    length, girth, limb = chance.uniform(4, 7 if has_wings else 12), chance.uniform(4, 10), chance.uniform(6, 10)
    neck, lift = chance.uniform(3, 12), chance.uniform(1.4, 1.8) if has_wings else chance.uniform(1.7, 3)
    view = _viewpoint(chance, chance.uniform(-0.5 * has_wings, 1), 0.8 if has_wings else 0.1)
    swing, pace, grain = chance.uniform(0.3, 1), chance.uniform(0.15, 0.6), _grain(data, chance)
    front, back = (0, 0, -length), (0, 0, length)
    crown = _reach(front, neck, lift)
    trunk: list[Limb] = [
        (front, back, girth, coat),
        (front, crown, girth / 2, coat),
        (back, _reach(back, 6, -1.8), 2, marks),
    ]
    trunk.append((crown, _reach(crown, 3, 1.3), girth * 0.55, marks))

    def at(time: float) -> Sprite:
        limbs: list[Limb] = list(trunk)
        for side, end in itertools.product((-1, 1), repeat=2):
            if has_wings:
                elbow = _reach((0, 0, end), 1.4 * limb, 0, side * (1.7 + swing * math.sin(pace * time)))
                tip = _reach(elbow, 1.5 * limb, -0.3, side * (1.5 + swing * math.sin(pace * time - 1)))
                limbs += [((0, 0, end), elbow, 3, coat * 0.85), (elbow, tip, 2, marks)]
            else:
                hip, step = (side * girth / 4, 0, end * length), swing * math.sin(pace * time + side + 1.5 * end)
                knee = _reach(hip, limb, 0.7 * step)
                limbs += [(hip, knee, girth * 0.4, coat * 0.85), (knee, _reach(knee, limb, step - 0.3), 2, marks)]
        return _draw_limbs(limbs, view(time), grain)

    return at


def vehicle(data: Dataset, chance: Chance) -> Callable[[float], Sprite]:
    """A car, van, truck or boat: a body with a cabin, wheels and lamps."""
    paint, glass = chance.colour(), np.full(3, chance.uniform(15, 80))
    half = np.array([chance.uniform(6, 9), chance.uniform(2.5, 5), chance.uniform(14, 23)])
    cabin = half * (0.9, chance.uniform(0.6, 1.2), chance.uniform(0.35, 0.85))
    cabin_at = (0, -half[1] - cabin[1], chance.uniform(-0.8, 0.8) * (half[2] - cabin[2]))
    taper = np.where(_CORNERS[:, 1:2] < 0, (0.85, 1, chance.uniform(0.55, 1)), 1)
    roof = paint if chance.happens(0.8) else chance.colour()
    body = _CORNERS * half * np.where(_CORNERS[:, 2:] < 0, (chance.choice((0.3, 0.9, 0.9)), 0.8, 1), 1)
    polygons = [*body[_FACES], *(_CORNERS * cabin * taper + cabin_at)[_FACES]]
    colours = [paint] * 6 + [glass, glass, roof, glass, glass, glass]
    faces = [*range(6), *range(6)]
    for side in (-1, 1):
        for end, lamp in ((-1, (220, 225, 225)), (1, (30, 30, chance.uniform(90, 230)))):
            polygons.append(_CORNERS[_FACES[0]] * (0, 2.6, 2.8) + half * (side, 0.9, 0.6 * end))
            polygons.append(_CORNERS[_FACES[4]] * (1.7, 0.9, 0) + half * (0.65 * side, -0.2, end))
            colours += [np.full(3, 20), np.array(lamp)]
            faces += [(side + 1) // 2, 4 + (end + 1) // 2]
    corners, normals = np.array(polygons), _NORMALS[faces]
    shaded = np.array(colours) * (0.85 + normals @ (chance.spreads(3) * 0.12 - (0, 0.2, 0)))[:, None]
    view, grain = _viewpoint(chance, chance.uniform(0.15, 1.4), chance.choice((0.05, 0.05, 0.5))), _grain(data, chance)

    def at(time: float) -> Sprite:
        turn = view(time).T
        pixels, points = np.zeros((SIDE, SIDE, 4), np.uint8), _on_sprite(corners @ turn)
        for index in np.flatnonzero((normals @ turn)[:, 2] < 0).tolist():
            cv2.fillConvexPoly(pixels, points[index], (*shaded[index].tolist(), 255), cv2.LINE_8, _SHIFT)
        return _finished(pixels, grain)

    return at
