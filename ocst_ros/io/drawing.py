"""The track drawn on a frame, the same way in every video and in the node's debug image."""

import cv2
import numpy as np

from ocst_ros.box import Box

TRACKING_COLOUR = (80, 230, 0)
LOST_COLOUR = (80, 80, 255)
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def annotate(bgr: np.ndarray, box: Box | None, confidence: float, lost: bool) -> np.ndarray:
    """A copy of the uint8 BGR image with the state, the confidence and the box. `box` is None with no target.

    While lost no box is drawn, as none is published.
    """
    image = np.array(bgr, order="C")
    scale = max(0.4, min(image.shape[:2]) / 720)
    thickness = max(1, round(1.6 * scale))
    colour = LOST_COLOUR if lost or box is None else TRACKING_COLOUR
    text = "no target" if box is None else f"{'LOST' if lost else 'tracking'} {confidence:.2f}"

    (text_width, text_height), descent = cv2.getTextSize(text, _FONT, scale, thickness)
    margin = round(8 * scale)
    cv2.rectangle(image, (0, 0), (text_width + 2 * margin, text_height + descent + 2 * margin), (0, 0, 0), cv2.FILLED)
    cv2.putText(image, text, (margin, margin + text_height), _FONT, scale, colour, thickness, cv2.LINE_AA)

    if box is not None and not lost:
        corners = (round(box.x), round(box.y)), (round(box.x + box.width) - 1, round(box.y + box.height) - 1)
        cv2.rectangle(image, *corners, colour, thickness + 1)
    return image
