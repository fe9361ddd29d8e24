"""Seeded random numbers, in the shapes that making up a scene needs."""

import math
import random
from collections.abc import Callable

import numpy as np


class Chance(random.Random):
    def happens(self, probability: float) -> bool:
        return self.random() < probability

    def spread(self, deviation: float) -> float:
        return self.gauss(0, deviation)

    def factor(self, deviation: float) -> float:
        """Near 1, and as likely to halve as to double."""
        return math.exp(self.gauss(0, deviation))

    def between(self, low: float, high: float) -> float:
        """Every ratio in the range is as likely."""
        return low * (high / low) ** self.random()

    def angle(self) -> float:
        return self.uniform(-math.pi, math.pi)

    def spreads(self, count: int) -> np.ndarray:
        return np.array([self.gauss(0, 1) for _ in range(count)])

    def wander(self, reach: float, pace: float) -> Callable[[float], float]:
        """A smooth function of the frame number that stays within `reach`, and swings by `pace` radians a frame."""
        slow, fast, first, second = (
            pace * self.uniform(0.2, 0.6),
            pace * self.uniform(0.8, 1.6),
            self.angle(),
            self.angle(),
        )
        return lambda time: reach * (0.65 * math.sin(slow * time + first) + 0.35 * math.sin(fast * time + second))

    def colour(self) -> np.ndarray:
        """BGR, and mostly dull, as clothes and cars are."""
        grey = self.choice((self.uniform(10, 70), self.uniform(20, 235), self.uniform(20, 235)))
        return np.clip(grey + self.spreads(3) * self.choice((5, 15, 35, 70)), 0, 255)
