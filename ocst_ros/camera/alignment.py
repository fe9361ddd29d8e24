"""How the scene moved between two thumbnails: pan, zoom and roll, whatever happened to the light."""

import cmath
from typing import NamedTuple

import cv2
import numpy as np

import ocst_ros.lanes as lanes
from ocst_ros.box import Box
from ocst_ros.kernel import inlined, kernel
from ocst_ros.lanes import WIDTH, item, load, store

BLOCK = 3  # pixels a side, of which the one with the most gradient is compared
MOST_STEPS, SETTLED = 10, 0.03  # thumbnail pixels
OUTLIER = 0.25  # of the picture's contrast: a pixel that is off by this counts half
SAME_DETAIL = 0.45  # a correlation; unrelated pictures stay under about 0.3
ZOOMS = (1.3, 1.6, 2.0)
SUDDEN_ZOOM, SUDDEN_ROLL = 0.1, 0.07  # in one frame
_X, _Y, _VALUE, _ACROSS, _DOWN = range(5)  # of a landmark: its place from the middle, brightness and gradient
_SEEN, _INSIDE, _WEIGHT = range(5, 8)  # and the brightness where it lands, whether that is in the picture, and its say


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


@kernel("f4[:, ::1](f4[:, ::1])")
def _landmarks(image: np.ndarray) -> np.ndarray:
    """The steepest pixel of each block, as a column."""
    height, width = image.shape
    rows, columns = (height - 2) // BLOCK, (width - 2) // BLOCK
    marks, places = lanes.zeros((8, rows * columns), np.float32), lanes.empty(width, np.int32)
    for row in range(rows):
        for x in range(0, width, WIDTH):  # a block at every x costs less than the branches of a scalar search
            steepest, place = lanes.repeated(-1), lanes.repeated(0)
            for pixel in range(BLOCK * BLOCK):
                at = (1 + row * BLOCK + pixel // BLOCK) * width + 1 + x + pixel % BLOCK
                across, down = (
                    load(image, at + 1) - load(image, at - 1),
                    load(image, at + width) - load(image, at - width),
                )
                slope = across * across + down * down
                steepest, place = lanes.maximum(slope, steepest), lanes.where(slope > steepest, pixel, place)
            store(places, x, lanes.to_words(place))
        for column in range(columns):
            mark, best = row * columns + column, item(places, column * BLOCK)
            x, y = 1 + column * BLOCK + best % BLOCK, 1 + row * BLOCK + best // BLOCK
            marks[_X, mark], marks[_Y, mark] = x - (width - 1) / 2, y - (height - 1) / 2
            marks[_VALUE, mark], marks[_WEIGHT, mark] = item(image, (y, x)), 1
            marks[_ACROSS, mark] = (item(image, (y, x + 1)) - item(image, (y, x - 1))) / 2
            marks[_DOWN, mark] = (item(image, (y + 1, x)) - item(image, (y - 1, x))) / 2
    return marks


@inlined
def _look_up(marks: np.ndarray, image: np.ndarray, turn: complex, shift: complex) -> int:
    """Note what is seen where this motion takes each landmark. Return how many land inside the image."""
    (height, width), count = image.shape, 0
    for mark in range(marks.shape[1]):
        x = turn.real * marks[_X, mark] - turn.imag * marks[_Y, mark] + shift.real + (width - 1) / 2
        y = turn.imag * marks[_X, mark] + turn.real * marks[_Y, mark] + shift.imag + (height - 1) / 2
        if 0 <= x < width - 1 and 0 <= y < height - 1:
            left, top = np.int64(x), np.int64(y)
            upper = item(image, (top, left)) * (left + 1 - x) + item(image, (top, left + 1)) * (x - left)
            lower = item(image, (top + 1, left)) * (left + 1 - x) + item(image, (top + 1, left + 1)) * (x - left)
            marks[_SEEN, mark], marks[_INSIDE, mark], count = upper + (y - top) * (lower - upper), 1, count + 1
        else:
            marks[_INSIDE, mark] = marks[_WEIGHT, mark] = 0
    return count


@kernel("UniTuple(f8, 5)(f4[::1], f4[::1], f4[::1])")
def _moments(first: np.ndarray, second: np.ndarray, weights: np.ndarray) -> tuple[float, ...]:
    """The two means, the two deviations, and the correlation."""
    totals = first_sums = second_sums = first_squares = second_squares = products = lanes.repeated(0)
    for index in range(0, len(weights), WIDTH):
        weight = load(weights, index)
        totals += weight
        first_sums, second_sums = first_sums + weight * load(first, index), second_sums + weight * load(second, index)
    total = lanes.total(totals) + 1e-9
    first_mean, second_mean = lanes.total(first_sums) / total, lanes.total(second_sums) / total
    for index in range(0, len(weights), WIDTH):
        weight, one, other = load(weights, index), load(first, index) - first_mean, load(second, index) - second_mean
        first_squares, second_squares = first_squares + weight * one * one, second_squares + weight * other * other
        products += weight * one * other
    first_spread = np.sqrt(max(lanes.total(first_squares) / total, 1e-2))
    second_spread = np.sqrt(max(lanes.total(second_squares) / total, 1e-2))
    correlation = lanes.total(products) / (total * first_spread * second_spread)
    return first_mean, second_mean, first_spread, second_spread, correlation


@inlined
def _solve(system: np.ndarray) -> None:
    """Gauss-Jordan on a positive definite matrix, whose last column is the right-hand side and becomes the result."""
    for pivot in range(len(system)):
        store(system, (pivot, 0), load(system, (pivot, 0)) / item(system, (pivot, pivot)))
        for row in range(len(system)):
            if row != pivot:
                store(system, (row, 0), load(system, (row, 0)) - item(system, (row, pivot)) * load(system, (pivot, 0)))


@kernel("Tuple((b1, c16, c16))(f4[:, ::1], f4[:, ::1], c16, c16)")
def _gauss_newton_step(
    marks: np.ndarray, image: np.ndarray, turn: complex, shift: complex
) -> tuple[bool, complex, complex]:
    """Whether enough landmarks are in view; and the turn and shift left over, once a gain and an offset are fitted."""
    count, width = marks.shape[1], image.shape[1]
    is_in_view = _look_up(marks, image, turn, shift) >= count / 5
    old, new, old_spread, new_spread, correlation = _moments(marks[_VALUE], marks[_SEEN], marks[_WEIGHT])
    gain = old_spread / new_spread * (1 if correlation > 0 else -1)
    terms, system = lanes.empty((5, count), np.float32), lanes.empty((4, 5), np.float32)
    for mark in range(0, count, WIDTH):
        x, y = load(marks, (_X, mark)), load(marks, (_Y, mark))
        across, down = load(marks, (_ACROSS, mark)), load(marks, (_DOWN, mark))
        error = (load(marks, (_SEEN, mark)) - new) * gain + old - load(marks, (_VALUE, mark))
        store(terms, (0, mark), across * x + down * y)
        store(terms, (1, mark), down * x - across * y)
        store(terms, (2, mark), across)
        store(terms, (3, mark), down)
        store(terms, (4, mark), error)
        misfit = error / (OUTLIER * old_spread)
        store(marks, (_WEIGHT, mark), load(marks, (_INSIDE, mark)) / (1 + misfit * misfit))
    for row in range(len(system)):
        for column in range(len(terms)):
            products = lanes.repeated(0)
            for mark in range(0, count, WIDTH):
                products += load(marks, (_WEIGHT, mark)) * load(terms, (row, mark)) * load(terms, (column, mark))
            system[row, column] = lanes.total(products)
        system[row, row] += count * (width * width / 50 if row < 2 else 0.02)  # a blank picture asks for no step
    _solve(system)
    return is_in_view, complex(system[0, 4], system[1, 4]), complex(system[2, 4], system[3, 4])


def refine(before: np.ndarray, after: np.ndarray, guess: Similarity) -> Alignment:
    """The best motion within about two pixels of `guess`.

    Inverse compositional Lucas-Kanade, with less weight on what moves by itself.
    """
    marks, turn, shift = _landmarks(before), complex(guess.turn), complex(guess.shift)
    for _ in range(MOST_STEPS):
        is_in_view, turn_step, shift_step = _gauss_newton_step(marks, after, turn, shift)
        if not is_in_view:
            return Alignment(Similarity(turn, shift), 0.0)
        turn /= 1 + turn_step
        shift -= turn * shift_step
        if abs(shift_step) + abs(turn_step) * after.shape[1] / 4 < SETTLED:
            break
    # Unweighted, since some pixels of any two pictures agree.
    correlation = _moments(marks[_VALUE], marks[_SEEN], marks[_INSIDE])[4]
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
