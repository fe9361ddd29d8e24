"""Recent views of the target's surroundings, which show when the box has slid onto one of them."""

from collections import deque

import numpy as np

from ocst_ros.box import Box
from ocst_ros.features.hog import ranking_hog, smoothed
from ocst_ros.features.region import Region
from ocst_ros.features.sampling import Picture
from ocst_ros.features.windows import correlate, cut_windows, standardise, standardised_lengths

VIEWS = 3
NOISE = 160.0
OTHER_BONUS = 0.5
PIX = 0.5


def _features(region: Region) -> np.ndarray:
    return ranking_hog(smoothed(region.histograms), NOISE)


class Scenery:
    def __init__(self) -> None:
        self._views: deque[Region] = deque(maxlen=VIEWS)

    def add(self, region: Region) -> None:
        """`region` is centred on the target."""
        self._views.append(region)

    def claim(self, picture: Picture, box: Box) -> float:
        """By how much the box's content correlates better with what lay around the target than with the target."""
        return max((self._claim(view, picture, box) for view in self._views), default=-1.0)

    def _claim(self, view: Region, picture: Picture, box: Box) -> float:
        grid = view.grid[:2]
        if "scenery" not in view.maps:
            features = _features(view)
            view.maps["scenery"] = features, standardised_lengths(features, *grid) + 0.1
        features, lengths = view.maps["scenery"]
        now = Region(picture, view.grid, [view.box.centred_on(box.centre)])
        template = standardise(cut_windows(_features(now), now.own_places, *grid), len(features))[0]
        cosines = (correlate(features, template, *grid) / lengths)[0]

        def middle(share: float) -> tuple[slice, ...]:
            return tuple(
                slice(margin - round(share * cells), margin + round(share * cells) + 1)
                for margin, cells in zip(view.margin, grid, strict=True)
            )

        with_target = cosines[middle(0.3)].max()
        cosines[middle(0.55)] = -1
        place = np.unravel_index(cosines.argmax(), cosines.shape)
        places = np.array([(0, *place), (0, *view.margin)])
        there, target = np.abs(
            cut_windows(view.cell_means, places, *grid) - cut_windows(now.cell_means, now.own_places, *grid)
        ).mean(axis=1)
        return float(cosines[place] * (1 + OTHER_BONUS) - with_target + PIX * (target - there) / (target + there + 1))
