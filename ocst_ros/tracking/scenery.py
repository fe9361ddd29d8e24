"""A view of what lay around the target, which shows later whether the box has slid onto part of it."""

from functools import cached_property

import numpy as np

from ocst_ros.box import Box
from ocst_ros.features.hog import ranking_hog, smoothed
from ocst_ros.features.region import Region
from ocst_ros.features.sampling import Picture
from ocst_ros.features.windows import correlate, cut_windows, standardise, standardised_lengths

# Windows this near the middle, as a share of the box, show the target; those beyond the second share show scenery.
TARGET_REACH, SCENERY_BEYOND = 0.3, 0.55
SCENERY_WEIGHT = 1.5  # scenery must really match, and not just beat a target that has changed
COLOUR_WEIGHT = 0.5


class Scenery:
    def __init__(self, centred_on_target: Region) -> None:
        self._view = centred_on_target

    @cached_property
    def _maps(self) -> tuple[np.ndarray, np.ndarray]:
        features = _features(self._view)
        return features, standardised_lengths(features, *self._view.grid[:2]) + 0.1

    def claim(self, picture: Picture, box: Box) -> float:
        """How much more the box is like some scenery than like the target: about 1 for scenery, else 0 or less."""
        view, (features, lengths), window = self._view, self._maps, self._view.grid[:2]
        now = Region(picture, view.grid, [view.box.centred_on(box.centre)])
        template = standardise(cut_windows(_features(now), now.own_places, *window), len(features))[0]
        cosines = (correlate(features, template, *window) / lengths)[0]
        like_target = cosines[self._middle(TARGET_REACH)].max()
        cosines[self._middle(SCENERY_BEYOND)] = -1
        place = np.unravel_index(cosines.argmax(), cosines.shape)

        colours_then = cut_windows(view.cell_means, np.array([(0, *place), (0, *view.margin)]), *window)
        off_scenery, off_target = np.abs(colours_then - cut_windows(now.cell_means, now.own_places, *window)).mean(1)
        by_colour = (off_target - off_scenery) / (off_target + off_scenery + 1)
        return float(SCENERY_WEIGHT * cosines[place] - like_target + COLOUR_WEIGHT * by_colour)

    def _middle(self, share: float) -> tuple[slice, ...]:
        reaches = (round(share * cells) for cells in self._view.grid[:2])
        return tuple(slice(at - reach, at + reach + 1) for at, reach in zip(self._view.margin, reaches, strict=True))


def _features(region: Region) -> np.ndarray:
    return ranking_hog(smoothed(region.histograms))
