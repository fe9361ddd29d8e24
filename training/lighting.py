"""Changes of light and of camera, each a 4x4 matrix on (blue, green, red, 1)."""

import numpy as np

from training.chance import Chance

GREY = np.array([[0.114, 0.587, 0.299, 0]] * 3 + [[0, 0, 0, 1]])
INVERTED = np.array([[-1, 0, 0, 255], [0, -1, 0, 255], [0, 0, -1, 255], [0, 0, 0, 1]]) @ GREY


def relighting(chance: Chance, strength: float) -> np.ndarray:
    """Gain, white balance and haze; `strength` is the deviation of the gain's logarithm."""
    gain = chance.factor(strength)
    matrix = np.diag([*gain * np.exp(0.25 * strength * chance.spreads(3)), 1])
    matrix[:3, 3] = (1 - gain) * chance.uniform(0, 110) + chance.spread(30 * strength)
    return matrix


def any_camera(chance: Chance) -> np.ndarray:
    """Other hues and contrast, or a grey or thermal camera."""
    hues = np.eye(4)[[*chance.sample(range(3), 3), 3]] if chance.happens(0.3) else np.eye(4)
    saturation = chance.uniform(0.4, 1.3)
    colours = (saturation * np.eye(4) + (1 - saturation) * GREY) @ hues
    contrast = chance.uniform(0.45, 1.15)
    tone = np.diag([contrast] * 3 + [1])
    tone[:3, 3] = (1 - contrast) * chance.uniform(20, 200)
    return chance.choices((np.eye(4), GREY, INVERTED), (0.83, 0.12, 0.05))[0] @ tone @ colours


def sudden_change(chance: Chance) -> np.ndarray:
    """What a camera does in one frame: a step of exposure, night mode, or the other thermal polarity."""
    return chance.choices((relighting(chance, 0.7), GREY, INVERTED), (0.6, 0.27, 0.13))[0]
