"""A frame as views of its colour planes, so that only the pixels that are searched are ever converted."""

from typing import NamedTuple

import numpy as np

from ocst_ros.box import MAX_SIDE


class Plane(NamedTuple):
    """One channel, perhaps subsampled: `pixels[row, column]` is centred on the frame's pixel
    (`origin_x + column * step_x`, `origin_y + row * step_y`). Any strides and byte order."""

    pixels: np.ndarray
    step_x: float = 1.0
    step_y: float = 1.0
    origin_x: float = 0.0
    origin_y: float = 0.0


class Frame(NamedTuple):
    """One grey plane, or three planes that are blue, green and red unless `to_bgr` is given.

    `to_bgr` is a 3x4 matrix that takes (first, second, third plane, 1) to blue, green and red.
    """

    width: int
    height: int
    planes: tuple[Plane, ...]
    to_bgr: np.ndarray | None = None

    @property
    def pixel_type(self) -> str:
        """Frames of one pixel type are taken to use the same range of values."""
        dtype = self.planes[0].pixels.dtype
        return "float" if dtype.kind == "f" else "uint8" if dtype.itemsize == 1 else "uint16"


def as_frame(image: np.ndarray | Frame) -> Frame:
    """View an OpenCV image (BGR, BGRA or one channel; uint8, uint16 or float) as a Frame."""
    if isinstance(image, Frame):
        return image
    if not isinstance(image, np.ndarray):
        raise ValueError(f"a frame must be a NumPy array, not {type(image).__name__}")
    if image.dtype.kind != "f" and (image.dtype.kind != "u" or image.itemsize > 2):
        raise ValueError(f"a frame must be uint8, uint16 or float, not {image.dtype}")
    if image.ndim not in (2, 3) or image.shape[2:] not in ((), (1,), (3,), (4,)) or image.size == 0:
        raise ValueError(f"a frame must be height x width with 1, 3 or 4 channels, not of shape {image.shape}")
    height, width = image.shape[:2]
    if max(height, width) > MAX_SIDE:
        raise ValueError(f"the {width}x{height} frame is over the limit of {MAX_SIDE} px a side")
    if image.ndim == 2:
        return Frame(width, height, (Plane(image),))
    if image.shape[2] == 1:
        return Frame(width, height, (Plane(image[..., 0]),))
    return Frame(width, height, (Plane(image[..., 0]), Plane(image[..., 1]), Plane(image[..., 2])))
