"""Pulls a box's edges towards the outline of the target's colours.

A model that learns from its own boxes cannot tell when they have become too small or the wrong shape. Colour can:
it spills over an edge that cuts through the target, and is missing along one that has left it.
"""

from ocst_ros.box import Box
from ocst_ros.features.colour import ColourModel
from ocst_ros.features.edges import edge_levels
from ocst_ros.features.region import Region

EG, EREL, ESHR, HI, LO, DZ = 0.35, 0.2, 0.4, 0.38, 0.1, 0.18


class Outline:
    def __init__(self, colour: ColourModel, region: Region, box: Box) -> None:
        self._colour = colour
        # The first box shows how its maker wants the target framed: levels near its own are left alone.
        first_levels = self._measure(region, box)[0]
        self._limits = [(min(LO, level - DZ), max(HI, level + DZ)) for level in first_levels]

    def _measure(self, region: Region, box: Box) -> tuple[tuple[float, ...], float]:
        return edge_levels(self._colour.cell_likelihood(region)[0], *region.in_cells(box))

    def fitted(self, region: Region, box: Box, freedom: float) -> Box:
        levels, distinctness = self._measure(region, box)
        gain = EG * freedom * max(distinctness - EREL, 0)
        left, right, top, bottom = [
            gain * (max(min(level, 1.2) - high, 0) + ESHR * min(max(level, -0.3) - low, 0))
            for level, (low, high) in zip(levels, self._limits, strict=True)
        ]
        moved = box.moved((right - left) / 2 * box.width, (bottom - top) / 2 * box.height)
        return moved.scaled(1 + left + right, 1 + top + bottom)
