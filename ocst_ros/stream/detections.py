"""A detector's message as boxes in the image's pixels, and which of them are used."""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from ocst_ros.box import Box
from ocst_ros.io.stamps import stamp_of
from ocst_ros.stream.settings import NodeSettings, parse_size


class Detection(NamedTuple):
    """The box is upright, in the image's pixels, and not clipped. `track_id` is the detector's own, or empty."""

    box: Box
    class_id: str
    score: float
    track_id: str


def detections_stamp(message: Any) -> int:
    """Some detectors stamp only the detections, and some only the array."""
    return stamp_of(message) or (stamp_of(message.detections[0]) if message.detections else 0)


def read_detections(
    message: Any, settings: NodeSettings, image_size: tuple[int, int], warn: Callable[[str], None]
) -> list[Detection]:
    """All of a Detection2DArray, whatever their class and score, best first. A malformed one goes to `warn`."""
    detector_size = parse_size(settings.detection_image_size) or image_size
    found = []
    for detection in message.detections:
        try:
            box = _upright_box(detection.bbox)
            class_id, score = _best_hypothesis(detection.results, settings)
        except ValueError as error:
            warn(f"detection refused: {error}")
            continue
        box = _in_image(box, detector_size, image_size, settings.detection_letterbox)
        found.append(Detection(box, class_id, score, detection.id))
    if all(each.track_id == each.class_id for each in found):  # depthai-ros repeats the class there.
        found = [each._replace(track_id="") for each in found]
    return sorted(found, key=lambda detection: -detection.score)


def eligible_detections(detections: Iterable[Detection], settings: NodeSettings) -> list[Detection]:
    """Those that pass the class and score filters."""
    return [
        each
        for each in detections
        if is_wanted_class(each.class_id, settings) and each.score >= settings.detection_min_score
    ]


def is_wanted_class(class_id: str, settings: NodeSettings) -> bool:
    return settings.detection_class.casefold() in ("", class_id.casefold())


def _best_hypothesis(results: Iterable[Any], settings: NodeSettings) -> tuple[str, float]:
    """Of the wanted class if there is one. A detector that gives only boxes has no class and no score."""
    hypotheses = [(result.hypothesis.class_id, result.hypothesis.score) for result in results]
    if any(math.isnan(score) for _, score in hypotheses):
        raise ValueError("its score is nan, but must be a number")
    return max(hypotheses, key=lambda each: (is_wanted_class(each[0], settings), each[1]), default=("", 0.0))


def _upright_box(bbox: Any) -> Box:
    """Around the corners of a BoundingBox2D, which is turned by `theta` radians."""
    centre, width, height, theta = bbox.center.position, bbox.size_x, bbox.size_y, bbox.center.theta
    if not all(map(math.isfinite, (centre.x, centre.y, width, height, theta))) or min(width, height) <= 0:
        raise ValueError(
            f"its box is {width:g}x{height:g} around ({centre.x:g}, {centre.y:g}) with theta {theta:g}, "
            "but must be finite, with a positive size"
        )
    cos, sin = abs(math.cos(theta)), abs(math.sin(theta))
    return Box.around(centre.x, centre.y, cos * width + sin * height, sin * width + cos * height)


def _in_image(box: Box, detector_size: tuple[int, int], image_size: tuple[int, int], is_letterboxed: bool) -> Box:
    """Undo the detector's resizing. A letterbox has the image in its middle, so the two always share their centre."""
    (detector_width, detector_height), (width, height) = detector_size, image_size
    wider, taller = width / detector_width, height / detector_height
    if is_letterboxed:
        wider = taller = max(wider, taller)
    left, top = (detector_width * wider - width) / 2, (detector_height * taller - height) / 2
    return Box(box.x * wider - left, box.y * taller - top, box.width * wider, box.height * taller)
