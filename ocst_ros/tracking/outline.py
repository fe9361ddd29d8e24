"""Pulls a box's edges towards the outline of the target's colours.

A model that learns from its own boxes cannot tell when they have become too small or the wrong shape. Colour can:
it spills over an edge that cuts through the target, and is missing along one that has left it.
"""

from ocst_ros.box import Box
from ocst_ros.features.colour import ColourModel
from ocst_ros.features.edges import edge_levels
from ocst_ros.features.region import Region

EMPTY_LEVEL, SPILLING_LEVEL = 0.1, 0.38
TOLERANCE = 0.18
GROWTH_GAIN, SHRINK_GAIN = 0.35, 0.14  # a cover also empties an edge, so shrinking is the riskier move
LEAST_DISTINCTNESS = 0.2


class Outline:
    def __init__(self, colour: ColourModel, region: Region, box: Box) -> None:
        self._colour = colour
        # The first box shows how its maker wants the target framed: levels near its own are left alone.
        levels, _ = self._measure(region, box)
        self._limits = [(min(EMPTY_LEVEL, at - TOLERANCE), max(SPILLING_LEVEL, at + TOLERANCE)) for at in levels]

    def _measure(self, region: Region, box: Box) -> tuple[tuple[float, ...], float]:
        return edge_levels(self._colour.cell_likelihood(region)[0], *region.in_cells(box))

    def fitted(self, region: Region, box: Box, freedom: float) -> Box:
        levels, distinctness = self._measure(region, box)
        trust = freedom * max(distinctness - LEAST_DISTINCTNESS, 0)
        left, right, top, bottom = [
            trust * (GROWTH_GAIN * max(min(level, 1.2) - high, 0) - SHRINK_GAIN * max(low - max(level, -0.3), 0))
            for level, (low, high) in zip(levels, self._limits, strict=True)
        ]
        moved = box.moved((right - left) / 2 * box.width, (bottom - top) / 2 * box.height)
        return moved.scaled(1 + left + right, 1 + top + bottom)
