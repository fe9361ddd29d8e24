"""One image of a recording, whatever kind of recording it is."""

from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from ocst_ros.frame import Frame, as_frame
from ocst_ros.io.images import decode_file, displayable, read_bgr, read_image

_CAMERA_SUFFIXES = (".jpg", ".jpeg", ".png")
IMAGE_SUFFIXES = (*_CAMERA_SUFFIXES, ".bmp", ".pgm", ".ppm", ".tif", ".tiff", ".webp")


class RecordedImage(NamedTuple):
    """One image, decoded only when asked; that raises ValueError if it is malformed.

    `number` counts from 0. Times are in nanoseconds: `stamp` is the image's own and `recorded` the recorder's.
    `source` is a decoded array, an image file, or the bag's message. None is a gap in a damaged video, which stands
    for `length` frames.
    """

    number: int
    stamp: int
    recorded: int
    source: Any
    length: int = 1

    @property
    def name(self) -> str:
        last = self.number + self.length - 1
        return f"frame {last}" if self.length == 1 else f"frames {self.number} to {last}"

    @property
    def message(self) -> Any:
        """The Image or CompressedImage, as a `rosbags` object, or None outside a bag."""
        return None if isinstance(self.source, (np.ndarray, Path)) else self.source

    def frame(self) -> Frame:
        """For the tracker."""
        return as_frame(self.array()) if self.message is None else read_image(self.source)

    def array(self) -> np.ndarray:
        """As OpenCV would give it: a file keeps its depth, and stays grey if it is."""
        if self.source is None:
            raise ValueError("the video is damaged there")
        if isinstance(self.source, Path):
            return _read_image_file(self.source)
        return self.source if self.message is None else read_bgr(self.source)

    def bgr(self) -> np.ndarray:
        """As a new uint8 BGR array, to draw on."""
        return displayable(self.array()) if self.message is None else read_bgr(self.source)


def _read_image_file(path: Path) -> np.ndarray:
    try:
        data = path.read_bytes()  # OpenCV crashes on a name that is not UTF-8.
        if path.suffix.lower() in _CAMERA_SUFFIXES:
            return decode_file(data)
        image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH)
    except (ValueError, OSError, cv2.error) as error:
        raise ValueError(f"{path}: {error}") from None
    if image is None:
        raise ValueError(f"{path}: OpenCV cannot decode it")
    return image
