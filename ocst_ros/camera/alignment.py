"""How the scene moved between two thumbnails: pan, zoom and roll, whatever happened to the light."""

import cmath
from typing import NamedTuple

import cv2
import numpy as np

from ocst_ros.box import Box
from ocst_ros.kernel import kernel

BLOCK = 3  # pixels a side, of which the one with the most gradient is compared
MOST_STEPS, SETTLED = 10, 0.03  # thumbnail pixels
OUTLIER = 0.25  # of the picture's contrast: a pixel that is off by this counts half
SAME_DETAIL = 0.45  # a correlation; unrelated pictures stay under about 0.3
ZOOMS = (1.3, 1.6, 2.0)
SUDDEN_ZOOM, SUDDEN_ROLL = 0.1, 0.07  # in one frame


class Similarity(NamedTuple):
    """Takes the point x + iy to `turn` * point + `shift`. The length of `turn` is the zoom, and its angle the roll."""

    turn: complex = 1
    shift: complex = 0

    def __call__(self, point: complex) -> complex:
        return self.turn * point + self.shift

    def carry(self, box: Box) -> Box:
        """Where a box on the scenery goes."""
        centre, zoom = self(complex(*box.centre)), self.sudden_zoom
        return Box.around(centre.real, centre.imag, zoom * box.width, zoom * box.height)

    @property
    def inverse(self) -> "Similarity":
        return Similarity(1 / self.turn, -self.shift / self.turn)

    @property
    def sudden_zoom(self) -> float:
        """A slow one is as often a camera that drives forwards, which says nothing of the target's size."""
        return abs(self.turn) if abs(abs(self.turn) - 1) > SUDDEN_ZOOM else 1.0

    @property
    def sudden_roll(self) -> float:
        """A slow one is as often a drone that circles, under which the ground turns and a person stays upright."""
        return roll if abs(roll := cmath.phase(self.turn)) > SUDDEN_ROLL else 0.0


class Alignment(NamedTuple):
    motion: Similarity  # about the thumbnail's middle
    correlation: float  # negative if the polarity changed


@kernel("f8[::1](f8[:, ::1])")
def _solve(system: np.ndarray) -> np.ndarray:
    """Gauss-Jordan on a positive definite matrix with its right-hand side as a last column."""
    size = len(system)
    for pivot in range(size):
        for row in range(size):
            if row != pivot:
                share = system[row, pivot] / system[pivot, pivot]
                for column in range(pivot, size + 1):
                    system[row, column] -= share * system[pivot, column]
    solution = np.empty(size)
    for row in range(size):
        solution[row] = system[row, size] / system[row, row]
    return solution


@kernel("f4[:, ::1](f4[:, ::1])")
def _landmarks(image: np.ndarray) -> np.ndarray:
    """The steepest pixel of each block, as columns of x, y, value and the two gradients."""
    rows, columns = (image.shape[0] - 2) // BLOCK, (image.shape[1] - 2) // BLOCK
    marks = np.zeros((5, rows * columns), np.float32)
    for mark in range(rows * columns):
        top, left, steepest = 1 + mark // columns * BLOCK, 1 + mark % columns * BLOCK, np.float32(-1)
        for y in range(top, top + BLOCK):
            for x in range(left, left + BLOCK):
                across, down = image[y, x + 1] - image[y, x - 1], image[y + 1, x] - image[y - 1, x]
                if across * across + down * down > steepest:
                    steepest = across * across + down * down
                    marks[0, mark], marks[1, mark] = x - (image.shape[1] - 1) / 2, y - (image.shape[0] - 1) / 2
                    marks[2, mark], marks[3, mark], marks[4, mark] = image[y, x], across / 2, down / 2
    return marks


@kernel("UniTuple(f8, 5)(f4[::1], f4[::1], f4[::1])")
def _moments(first: np.ndarray, second: np.ndarray, weights: np.ndarray) -> tuple[float, ...]:
    """The two means, the two deviations, and the correlation."""
    total = first_sum = second_sum = first_squares = second_squares = products = 1e-9
    for index in range(len(weights)):
        weight, one, other = np.float64(weights[index]), np.float64(first[index]), np.float64(second[index])
        total, first_sum, second_sum = total + weight, first_sum + weight * one, second_sum + weight * other
        first_squares, second_squares = first_squares + weight * one * one, second_squares + weight * other * other
        products += weight * one * other
    first_mean, second_mean = first_sum / total, second_sum / total
    first_spread = np.sqrt(max(first_squares / total - first_mean**2, 1e-2))
    second_spread = np.sqrt(max(second_squares / total - second_mean**2, 1e-2))
    correlation = (products / total - first_mean * second_mean) / (first_spread * second_spread)
    return first_mean, second_mean, first_spread, second_spread, correlation


@kernel("Tuple((c16, c16, f8))(f4[:, ::1], f4[:, ::1], c16, c16)")
def _lucas_kanade(
    before: np.ndarray, after: np.ndarray, turn: complex, shift: complex
) -> tuple[complex, complex, float]:
    """Inverse compositional, with a gain and an offset fitted at each step, and less weight on what moves by itself."""
    marks, (height, width) = _landmarks(before), after.shape
    count = marks.shape[1]
    seen, weights, inside = np.zeros(count, np.float32), np.ones(count, np.float32), np.zeros(count, np.float32)
    terms = np.empty((5, count), np.float32)
    for mark in range(count):
        x, y, across, down = marks[0, mark], marks[1, mark], marks[3, mark], marks[4, mark]
        terms[0, mark], terms[1, mark] = across * x + down * y, down * x - across * y
        terms[2, mark], terms[3, mark] = across, down
    for _ in range(MOST_STEPS):
        for mark in range(count):
            at = turn * complex(marks[0, mark], marks[1, mark]) + shift + complex(width - 1, height - 1) / 2
            inside[mark] = 0 <= at.real < width - 1 and 0 <= at.imag < height - 1
            weights[mark] *= inside[mark]
            if inside[mark]:
                left, top = int(at.real), int(at.imag)
                upper = after[top, left] + (at.real - left) * (after[top, left + 1] - after[top, left])
                lower = after[top + 1, left] + (at.real - left) * (after[top + 1, left + 1] - after[top + 1, left])
                seen[mark] = upper + (at.imag - top) * (lower - upper)
        if inside.sum() < count / 5:
            return turn, shift, 0.0
        old, new, old_spread, new_spread, correlation = _moments(marks[2], seen, weights)
        gain = old_spread / new_spread * (1 if correlation > 0 else -1)
        for mark in range(count):
            terms[4, mark] = (seen[mark] - new) * gain + old - marks[2, mark]
            weights[mark] = inside[mark] / (1 + (terms[4, mark] / (OUTLIER * old_spread)) ** 2)
        system = np.zeros((4, 5))
        for row in range(4):
            for column in range(5):
                product = np.float32(0)
                for mark in range(count):
                    product += weights[mark] * terms[row, mark] * terms[column, mark]
                system[row, column] = product
            system[row, row] += count * (width**2 / 50 if row < 2 else 0.02)  # a blank picture asks for no step
        step = _solve(system)
        turn /= complex(1 + step[0], step[1])
        shift -= turn * complex(step[2], step[3])
        if np.hypot(step[2], step[3]) + np.hypot(step[0], step[1]) * width / 4 < SETTLED:
            break
    return turn, shift, _moments(marks[2], seen, inside)[4]  # unweighted: some pixels of any two pictures agree


def refine(before: np.ndarray, after: np.ndarray, guess: Similarity) -> Alignment:
    """The best motion within about two pixels of `guess`."""
    turn, shift, correlation = _lucas_kanade(before, after, guess.turn, guess.shift)
    return Alignment(Similarity(turn, shift), correlation)


def aligned(after: np.ndarray, motion: Similarity) -> np.ndarray:
    """The later thumbnail as it would lie on the earlier one, with NaN where it does not reach."""
    height, width = after.shape[:2]
    middle = complex(width - 1, height - 1) / 2
    turn, shift = complex(motion.turn), motion(-middle) + middle
    to_after = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(after, to_after, (width, height), flags=flags, borderValue=(np.nan,) * 3)


def shows_in_detail(before: np.ndarray, after: np.ndarray, motion: Similarity) -> bool:
    """Whether the motion holds for the spots and corners too. Any two horizons can be made to fit."""
    if abs(motion.turn) < 1:  # enlarging a thumbnail gives no detail
        before, after, motion = after, before, motion.inverse
    details = [cv2.Sobel(image, -1, 1, 1).ravel() for image in (before, aligned(after, motion))]
    is_shared = np.isfinite(details[1])
    return (
        abs(_moments(details[0], np.where(is_shared, details[1], np.float32(0)), is_shared.astype(np.float32))[4])
        > SAME_DETAIL
    )


def search(before: np.ndarray, after: np.ndarray) -> Alignment:
    """The best of all pans of up to a third of the picture, and of zooms of up to two times either way."""
    guesses = [_find(before, after, 1)]
    for zoom in ZOOMS:
        guesses.append(_find(before, after, 1 / zoom))
        backwards, correlation = _find(after, before, 1 / zoom)
        guesses.append(Alignment(backwards.inverse, correlation))
    zoomed = max(guesses[1:], key=lambda guess: guess.correlation)
    plain, zoomed = (refine(before, after, guess.motion) for guess in (guesses[0], zoomed))
    # Zooms are rare, and there are many to choose from, so one must halve what a pan leaves unexplained.
    return zoomed if 1 - abs(zoomed.correlation) < (1 - abs(plain.correlation)) / 2 else plain


def _find(source: np.ndarray, scene: np.ndarray, zoom: float) -> Alignment:
    """Where the middle of `source`, shrunk by `zoom`, lies in `scene`."""
    height, width = scene.shape
    rows, columns = height // 2, width * 2 // 5
    to_template = [[zoom, 0, (columns - 1 - zoom * (width - 1)) / 2], [0, zoom, (rows - 1 - zoom * (height - 1)) / 2]]
    template = cv2.warpAffine(source, np.array(to_template), (columns, rows), borderMode=cv2.BORDER_REPLICATE)
    _, correlation, _, (left, top) = cv2.minMaxLoc(np.abs(cv2.matchTemplate(scene, template, cv2.TM_CCOEFF_NORMED)))
    return Alignment(Similarity(zoom, complex(left + (columns - width) / 2, top + (rows - height) / 2)), correlation)
