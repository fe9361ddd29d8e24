"""What the camera itself did between frames, read from a thumbnail so that the resolution does not matter."""

import math
from typing import NamedTuple

import numpy as np

import ocst_ros.lanes as lanes
from ocst_ros.camera import alignment, light
from ocst_ros.camera.alignment import Alignment, Similarity
from ocst_ros.features.sampling import Picture
from ocst_ros.kernel import kernel
from ocst_ros.lanes import WIDTH, load, store

THUMBNAIL_PIXELS, LEAST_SIDE = 1700, 12
SAME_SCENE, WELL_ALIGNED = 0.65, 0.85  # correlations of two thumbnails
SUDDEN_MISFIT = 1.5  # times that of the last pair
MISFIT_RATE = 0.2
RETRY_EVERY = 8  # frames, between searches for a scene that is gone
GREY_CHROMA = 1.5  # grey levels, which a grey picture's chroma stays within
GLARE = 0.9  # a brightening that takes a smaller gain to undo may have burnt the target out
MOST_GAIN, MOST_ZOOM = 32.0, 16.0  # either way, in all


class Thumbnail(NamedTuple):
    planes: np.ndarray  # [brightness and chroma, row, column]
    brightness: np.ndarray  # blurred
    means: list[float]
    is_grey: bool


class Reference(NamedTuple):
    """A frame to align with, and the sum of the camera's sudden changes up to it."""

    thumbnail: Thumbnail
    light: np.ndarray | None = None  # see `light.undoing`
    zoom: float = 1.0
    roll: float = 0.0


@kernel("UniTuple(f8, 4)(f4[:, :, ::1])")
def _statistics(planes: np.ndarray) -> tuple[float, ...]:
    """The mean of each channel, and how many pixels are not grey."""
    count = planes.size // 3
    brightness = blueness = redness = colourful = lanes.repeated(0)
    for pixel in range(0, count, WIDTH):
        blue, red = load(planes, (1, pixel)), load(planes, (2, pixel))
        brightness, blueness, redness = brightness + load(planes, (0, pixel)), blueness + blue, redness + red
        colourful += lanes.where(lanes.maximum(abs(blue), abs(red)) < GREY_CHROMA, 0, 1)
    means = lanes.total(brightness) / count, lanes.total(blueness) / count, lanes.total(redness) / count
    return means[0], means[1], means[2], lanes.total(colourful)


@kernel("f4[:, ::1](f4[:, :, ::1])")
def _blurred(planes: np.ndarray) -> np.ndarray:
    """The brightness as cv2.GaussianBlur gives it for 3x3 pixels, which takes ten times as long to set up."""
    _, rows, columns = planes.shape
    down, blurred = lanes.empty((rows, columns), np.float32), lanes.empty((rows, columns), np.float32)
    for row in range(rows):
        above, below = abs(row - 1), row + 1 if row + 1 < rows else row - 1
        for x in range(0, columns, WIDTH):
            sides = load(planes, (0, above, x)) + load(planes, (0, below, x))
            store(down, (row, x), load(planes, (0, row, x)) / 2 + sides / 4)
    for row in range(rows):
        for x in range(0, columns, WIDTH):
            sides = load(down, (row, x - 1)) + load(down, (row, x + 1))
            is_inner = (lanes.counting(x) > 0) & (lanes.counting(x) < columns - 1)
            store(blurred, (row, x), load(down, (row, x)) / 2 + lanes.where(is_inner, sides / 4, sides / 2))
    return blurred


class Compensation:
    """Measures the camera's motion, and undoes its sudden changes of light."""

    def __init__(self, picture: Picture) -> None:
        self._shape_thumbnails(picture)
        self._newest = self._look(picture)
        self._reference = self._settled = Reference(self._newest)
        self._is_always_grey = self._newest.is_grey  # the models then know no colours, and are shown none
        self._shift, self._failures = 0j, 0
        self._misfit = self._usual_misfit = 0.0
        self.is_dazzled = False  # by the newest frame

    @property
    def scene_change(self) -> float:
        """From 0 to 1: how much worse the newest frame aligned than frames do while the target is in view."""
        return max(self._misfit - self._usual_misfit, 0)

    def corrected(self, picture: Picture) -> Picture:
        _, undoing, zoom, roll = self._reference
        return picture.corrected(undoing, self._newest.is_grey or self._is_always_grey, zoom, roll)

    def update(self, picture: Picture) -> Similarity:
        """Take in the next frame, and return how the scene has moved, in frame pixels.

        After a cut or a covered lens there is no motion until the scene is back, or `settle` accepts the new one.
        """
        before, after = self._reference.thumbnail, self._look(picture)
        (motion, correlation), is_sound = self._align(before.brightness, after.brightness)
        self._newest, self._misfit, self.is_dazzled = after, 1 - abs(correlation), False
        if not is_sound:
            self._reference, self._shift, self._failures = self._settled, 0j, self._failures + 1
            return Similarity()
        _, undoing, zoom, roll = self._reference
        if correlation < 0 or math.dist(after.means, before.means) > light.LEAST_CHANGE / 2:
            undoing = self._relit(undoing, before, after, motion)
        zoom = min(max(zoom * motion.sudden_zoom, 1 / MOST_ZOOM), MOST_ZOOM)
        self._reference = Reference(after, undoing, zoom, roll + motion.sudden_roll)
        self._shift, self._failures = motion.shift, 0
        return Similarity(motion.turn, self._middle * (1 - motion.turn) + self._step * motion.shift)

    def settle(self) -> None:
        """The newest frame shows the target, so its scene is the one to align with."""
        self._reference = self._settled = Reference(self._newest, *self._reference[1:])
        self._usual_misfit += MISFIT_RATE * (self._misfit - self._usual_misfit)
        self._failures = 0

    def restart(self, picture: Picture, keeps_light: bool = True) -> None:
        """Go on from a frame that does not follow the last: an earlier one, or one of another size or type."""
        self._shape_thumbnails(picture)
        self._newest, self._shift = self._look(picture), 0j
        self._reference = self._reference if keeps_light else self._reference._replace(light=None)
        self.settle()

    def _shape_thumbnails(self, picture: Picture) -> None:
        aspect, most = picture.width / picture.height, THUMBNAIL_PIXELS // LEAST_SIDE
        sides = (round(math.sqrt(THUMBNAIL_PIXELS * share)) for share in (1 / aspect, aspect))
        self._shape = rows, columns = [min(max(side, LEAST_SIDE), most) for side in sides]
        self._step = min(picture.height / rows, picture.width / columns)
        self._middle = complex(picture.width, picture.height) / 2
        corner = self._middle - self._step * complex(columns, rows) / 2
        self._area = np.array([(corner.real, corner.imag, self._step * columns, self._step * rows)])

    def _look(self, picture: Picture) -> Thumbnail:
        planes = picture.sample(self._area, *self._shape)[:, 0]
        *means, colourful = _statistics(planes)
        return Thumbnail(planes, _blurred(planes), means, not colourful)

    def _align(self, before: np.ndarray, after: np.ndarray) -> tuple[Alignment, bool]:
        """The best alignment, and whether to believe it. Anything surprising must show in the detail too."""
        found = alignment.refine(before, after, Similarity(1, self._shift))
        # A search is dear, and footage such as water never aligns well, so it takes a sudden misfit to start one.
        is_sudden = 1 - abs(found.correlation) > max(1 - WELL_ALIGNED, SUDDEN_MISFIT * self._misfit)
        is_sudden |= found.motion.sudden_zoom != 1
        if is_sudden or self._failures % RETRY_EVERY == RETRY_EVERY - 1:
            searched = alignment.search(before, after)
            is_better = abs(searched.correlation) > max(abs(found.correlation), SAME_SCENE)
            if is_better and alignment.shows_in_detail(before, after, searched.motion):
                return searched, True
        if abs(found.correlation) < SAME_SCENE:
            return found, False
        is_surprising = is_sudden or self._failures or found.correlation < 0 or found.motion.sudden_roll
        return found, not is_surprising or alignment.shows_in_detail(before, after, found.motion)

    def _relit(
        self, undoing: np.ndarray | None, before: Thumbnail, after: Thumbnail, motion: Similarity
    ) -> np.ndarray | None:
        change = light.undoing(before.planes, after.planes, motion, by_colour=not (before.is_grey or after.is_grey))
        if change is None:
            return undoing
        self.is_dazzled = 0 < change[0, 0] < GLARE
        both = change if undoing is None else undoing @ change
        return both if abs(both[0, 0]) > 1 / MOST_GAIN and np.abs(both[:3, :3]).max() < MOST_GAIN else undoing
