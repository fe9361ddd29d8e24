"""A detector's message as boxes in the image's pixels, and which of them are used."""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from ocst_ros.box import MIN_SIDE, Box
from ocst_ros.io.ros_messages import stamp_of
from ocst_ros.stream.settings import NodeSettings, parse_size

MOST_DETECTIONS = 64  # of one message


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
    """The best of a Detection2DArray that pass the class and score filters, best first. A bad one goes to `warn`."""
    detector_size = parse_size(settings.detection_image_size) or image_size
    found, are_ids_classes = [], True
    for detection in message.detections:
        try:
            class_id, score = _best_hypothesis(detection.results, settings)
            are_ids_classes &= detection.id == class_id  # as depthai-ros has them
            if _is_wanted_class(class_id, settings) and score >= settings.detection_min_score:
                box = _in_image(_upright_box(detection.bbox), detector_size, image_size, settings.detection_letterbox)
                _check_trackable(box, *image_size)
                found.append(Detection(box, class_id, score, detection.id))
        except ValueError as error:
            warn(f"detection refused: {error}")
    best = sorted(found, key=lambda detection: -detection.score)[:MOST_DETECTIONS]
    return [each._replace(track_id="") for each in best] if are_ids_classes else best


def _check_trackable(box: Box, width: int, height: int) -> None:
    if not (min(box.clipped(width, height)[2:]) >= MIN_SIDE and math.isfinite(box.area)):
        raise ValueError(
            "its box ({:g}, {:g}, {:g}, {:g}) ".format(*box)
            + f"lies outside the {width}x{height} frame, or has a side under {MIN_SIDE:g} px inside it"
        )


def _is_wanted_class(class_id: str, settings: NodeSettings) -> bool:
    return settings.detection_class.casefold() in ("", class_id.casefold())


def _best_hypothesis(results: Iterable[Any], settings: NodeSettings) -> tuple[str, float]:
    """Of the wanted class if there is one. A detector that gives only boxes has no class and no score."""
    hypotheses = [(result.hypothesis.class_id, result.hypothesis.score) for result in results]
    if any(math.isnan(score) for _, score in hypotheses):
        raise ValueError("its score is nan, but must be a number")
    return max(hypotheses, key=lambda each: (_is_wanted_class(each[0], settings), each[1]), default=("", 0.0))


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
