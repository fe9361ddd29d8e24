"""Which detections may start a track."""

from typing import Any, NamedTuple

from ocst_ros.box import Box
from ocst_ros.stream.settings import NodeSettings


class Detection(NamedTuple):
    box: Box
    class_id: str
    score: float


def eligible_detections(message: Any, settings: NodeSettings) -> list[Detection]:
    """Those in a Detection2DArray that pass the class and score filters, best first."""
    found = []
    for detection in message.detections:
        centre = detection.bbox.center.position
        box = Box.around(centre.x, centre.y, detection.bbox.size_x, detection.bbox.size_y)
        # A detector that gives only boxes has no class and no score.
        labels = [(result.hypothesis.score, result.hypothesis.class_id) for result in detection.results] or [(0.0, "")]
        passing = [
            (score, class_id)
            for score, class_id in labels
            if score >= settings.detection_min_score
            and settings.detection_class.casefold() in ("", class_id.casefold())
        ]
        if passing:
            score, class_id = max(passing)
            found.append(Detection(box, class_id, score))
    return sorted(found, key=lambda detection: -detection.score)
