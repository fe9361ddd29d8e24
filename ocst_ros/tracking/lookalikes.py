"""Things that resemble the target but were seen beside it, and so are not it."""

from ocst_ros.box import Box
from ocst_ros.features.sampling import Picture
from ocst_ros.tracking.appearance import Appearance
from ocst_ros.tracking.response import Response

MOST = 3
RIVAL, RIVAL_KEEP, RIVAL_MATCH = 0.55, 0.4, 0.6
FOLLOW_MARGIN = (5, 5)


def find_lookalikes(model: Appearance, picture: Picture, response: Response) -> list[Box]:
    found: list[Box] = []
    while len(found) < MOST and model.strength(peak := response.sharpest()) > RIVAL:
        if model.judge(picture, peak, peak.box).match < RIVAL_MATCH:
            break
        found.append(peak.box)
        response.exclude(peak.box)
    return found


def follow_lookalikes(model: Appearance, picture: Picture, lookalikes: list[Box], target: Box) -> list[Box]:
    """Where they are now. One that fades, or that merges with the target and cannot be told from it, is dropped."""
    peaks = [model.search(picture, box, FOLLOW_MARGIN).nearest() for box in lookalikes]
    return [peak.box for peak in peaks if model.strength(peak) > RIVAL_KEEP and peak.box.overlap(target) < 0.25]
