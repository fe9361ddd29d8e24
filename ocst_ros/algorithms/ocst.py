"""OCST (Fu, Gong, Qiao, Yang and Gu, 2013): the target is the window with the highest Eq. (6)."""

from collections.abc import Sequence

import numpy as np

from ocst_ros.algorithms.confidence import EXPONENT_SCALE, Confidence
from ocst_ros.box import Box
from ocst_ros.features.region import Region
from ocst_ros.features.sampling import Picture
from ocst_ros.features.windows import correlate, standardised_lengths
from ocst_ros.settings import Settings

SCORE_SCALE = 0.3  # which makes the target stand about as high as under CoRSVM
_BATCH = 256  # windows scored at once, which bounds the memory


class Ocst:
    def __init__(self, settings: Settings, confidence: Confidence) -> None:
        self.settings, self.grid, self._confidence = settings, confidence.grid, confidence

    def score_windows(self, region: Region) -> np.ndarray:
        """The logarithm of Eq. (6), for Eq. (5): exact on the shortlist, and a close lower bound elsewhere."""
        confidence = self._confidence
        maps = confidence.maps(region)
        scores = self._lower_bound(maps)
        count = min(self.settings.shortlist or scores.size, scores.size)
        shortlist = np.argpartition(scores, -count, axis=None)[-count:]
        for first in range(0, count, _BATCH):
            windows = shortlist[first : first + _BATCH]
            places = np.stack(np.unravel_index(windows, scores.shape), axis=1)
            scores.flat[windows] = confidence.judge(confidence.cut(maps, places)).scores
        return np.log(scores[0]) * np.float32(SCORE_SCALE)

    def _lower_bound(self, maps: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        """Eq. (6) with the mean of the kernels replaced by the kernel of the mean distance, which is never more.

        That takes one correlation for each SVM instead of one for each support vector.
        """
        rows, columns = self.grid.rows - 1, self.grid.columns - 1
        terms = []
        for features, svm, weight in zip(maps, self._confidence.svms, self._confidence.weights, strict=True):
            cosines = correlate(features, svm.centre(), rows, columns) / standardised_lengths(features, rows, columns)
            terms.append(weight * np.exp(EXPONENT_SCALE * (np.exp(2 * svm.gamma * (cosines - 1)) - svm.offset)))
        return (terms[0] + terms[1])[:, :-1, :-1].copy()

    def score_sizes(self, picture: Picture, boxes: Sequence[Box]) -> np.ndarray:
        return np.log(self._confidence.judge(self._confidence.describe(Region(picture, self.grid, boxes))).scores)

    def learn(self, picture: Picture, region: Region, box: Box, frame: int) -> None:
        """Nothing to do: OCST's model is the confidence's pool."""
