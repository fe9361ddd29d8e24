"""Axis-aligned boxes, in pixels, with (0, 0) at the top left corner of the frame."""

import functools
import math
from collections.abc import Iterable
from typing import NamedTuple

MIN_SIDE = 4.0
MAX_SIDE = 8192  # of a frame, and so of any box in one


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @classmethod
    def around(cls, centre_x: float, centre_y: float, width: float, height: float) -> "Box":
        return _box((centre_x - width / 2, centre_y - height / 2, width, height))

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    @property
    def area(self) -> float:
        return self.width * self.height

    def scaled(self, wider: float, taller: float) -> "Box":
        """About the same centre."""
        x, y, width, height = self
        return _box((x - width * (wider - 1) / 2, y - height * (taller - 1) / 2, width * wider, height * taller))

    def turned(self, angle: float) -> "Box":
        """The upright box around an ellipse that filled this one and has rolled."""
        cos, sin, width, height = math.cos(angle), math.sin(angle), self.width, self.height
        return Box.around(*self.centre, math.hypot(cos * width, sin * height), math.hypot(sin * width, cos * height))

    def moved(self, right: float, down: float) -> "Box":
        return _box((self.x + right, self.y + down, self.width, self.height))

    def centred_on(self, centre: tuple[float, float]) -> "Box":
        return Box.around(*centre, self.width, self.height)

    def moved_towards(self, other: "Box", share: float) -> "Box":
        (x, y), (other_x, other_y) = self.centre, other.centre
        return self.moved(share * (other_x - x), share * (other_y - y))

    def resized_towards(self, other: "Box", share: float) -> "Box":
        return self.scaled((other.width / self.width) ** share, (other.height / self.height) ** share)

    def within(self, whole: "Box") -> "Box":
        """Where this box lies if `whole` is UNIT."""
        x, y = whole.centre
        across, down = whole.width, whole.height
        return Box((self.x - x) / across, (self.y - y) / down, self.width / across, self.height / down)

    def part(self, part: "Box") -> "Box":
        """The box that lies in this one as `part` lies in UNIT."""
        (x, y), across, down = self.centre, self.width, self.height
        return Box(x + part.x * across, y + part.y * down, part.width * across, part.height * down)

    def whole(self, part: "Box") -> "Box":
        """The box in which this one lies as `part` lies in UNIT."""
        return self.part(UNIT.within(part))

    def holds(self, point: tuple[float, float]) -> bool:
        return 0 <= point[0] - self.x <= self.width and 0 <= point[1] - self.y <= self.height

    def separation(self, other: "Box") -> float:
        """The distance between the two centres, in sizes of this box."""
        return math.dist(self.centre, other.centre) / math.sqrt(self.area)

    def confined(self, frame_width: float, frame_height: float) -> "Box":
        """With its centre in the frame, and neither larger than the frame nor under MIN_SIDE."""
        x, y = self.centre
        fits = MIN_SIDE <= self.width <= frame_width and MIN_SIDE <= self.height <= frame_height
        if fits and 0 <= x <= frame_width and 0 <= y <= frame_height:
            return self
        width, height = max(min(self.width, frame_width), MIN_SIDE), max(min(self.height, frame_height), MIN_SIDE)
        return Box.around(min(max(x, 0.0), frame_width), min(max(y, 0.0), frame_height), width, height)

    def clipped(self, frame_width: float, frame_height: float) -> "Box":
        """The part inside the frame; a side is 0 if there is none."""
        left, top = min(max(self.x, 0.0), frame_width), min(max(self.y, 0.0), frame_height)
        right, bottom = min(self.x + self.width, frame_width), min(self.y + self.height, frame_height)
        return Box(float(left), float(top), max(right - left, 0.0), max(bottom - top, 0.0))

    def share_in_view(self, frame_width: float, frame_height: float) -> float:
        return self.clipped(frame_width, frame_height).area / self.area

    def overlap(self, other: "Box") -> float:
        """Intersection over union."""
        width = min(self.x + self.width, other.x + other.width) - max(self.x, other.x)
        height = min(self.y + self.height, other.y + other.height) - max(self.y, other.y)
        if width <= 0 or height <= 0:
            return 0.0
        return width * height / (self.area + other.area - width * height)


_box = functools.partial(tuple.__new__, Box)  # takes half the time of Box(), and a frame makes dozens
UNIT = Box.around(0, 0, 1, 1)


def usable_box(values: Iterable[float], frame_width: int, frame_height: int) -> Box:
    """The box clipped to the frame, or a ValueError that says why it cannot be a target."""
    frame = f"the {frame_width}x{frame_height} frame"
    if len(numbers := _numbers(values)) != 4:
        raise ValueError(f"box {values!r} in {frame} is not four numbers: x, y, width, height")
    box = Box(*numbers)
    name = "box ({:g}, {:g}, {:g}, {:g})".format(*box)
    if not all(map(math.isfinite, box)):
        raise ValueError(f"{name} in {frame} is not finite")
    if box.width <= 0 or box.height <= 0:
        raise ValueError(f"{name} in {frame} is empty")
    inside = box.clipped(frame_width, frame_height)
    if inside.area == 0:
        raise ValueError(f"{name} lies outside {frame}")
    if min(inside.width, inside.height) < MIN_SIDE - 1e-9:
        raise ValueError(f"{name} has a side under {MIN_SIDE:g} px inside {frame}")
    return inside


def usable_point(values: Iterable[float], frame_width: int, frame_height: int) -> tuple[float, float]:
    """The point, or a ValueError that says why it cannot be on a target."""
    frame = f"the {frame_width}x{frame_height} frame"
    if len(numbers := _numbers(values)) != 2:
        raise ValueError(f"point {values!r} in {frame} is not two numbers: x, y")
    x, y = numbers
    if not Box(0, 0, frame_width, frame_height).holds((x, y)):
        raise ValueError(f"point ({x:g}, {y:g}) is not inside {frame}")
    return x, y


def _numbers(values: Iterable[float]) -> list[float]:
    """None at all, unless all are numbers."""
    try:
        return [] if isinstance(values, str | bytes) else [*map(float, values)]
    except (TypeError, ValueError, OverflowError):
        return []
