"""The ray through a point of the image, from a CameraInfo."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

Point = tuple[float, float]
_FISHEYE_MODELS = ("equidistant", "fisheye")
_PINHOLE_MODELS = ("plumb_bob", "rational_polynomial")


def bearing(info: Any, point: Point, frame_size: tuple[int, int], rectified: bool) -> tuple[float, float, float]:
    """The unit ray in the camera's optical frame, or a ValueError that says why `info` cannot give one."""
    matrix = info.p if rectified else info.k
    row = len(matrix) // 3
    focal_x, skew, centre_x, focal_y, centre_y = (float(matrix[index]) for index in (0, 1, 2, row + 1, row + 2))
    if not (0 < focal_x < math.inf and 0 < focal_y < math.inf):
        raise ValueError("the camera is not calibrated")
    column, line = _on_sensor(info, point, frame_size)
    y = (line - centre_y) / focal_y
    x = (column - centre_x - skew * y) / focal_x
    ray = _unrectified(info, x, y) if rectified else _undistorted(info, x, y)
    length = math.hypot(*ray)
    if not 0 < length < math.inf:
        raise ValueError("the calibration is not finite")
    return ray[0] / length, ray[1] / length, ray[2] / length


def _on_sensor(info: Any, point: Point, frame_size: tuple[int, int]) -> Point:
    """The point in the calibration's pixels: unbinned, uncropped, and with the first pixel's centre at 0."""
    binning_x, binning_y = max(info.binning_x, 1), max(info.binning_y, 1)
    width, height = (info.roi.width or info.width) / binning_x, (info.roi.height or info.height) / binning_y
    if max(abs(width - frame_size[0]), abs(height - frame_size[1])) >= 1:
        raise ValueError(
            f"it describes a {width:g}x{height:g} image, but the frames are {frame_size[0]}x{frame_size[1]}"
        )
    return point[0] * binning_x + info.roi.x_offset - 0.5, point[1] * binning_y + info.roi.y_offset - 0.5


def _unrectified(info: Any, x: float, y: float) -> list[float]:
    """R turns the optical frame into the rectified one. Some drivers leave it all zeros."""
    rotation = np.reshape(info.r, (3, 3))
    return list(map(float, (x, y, 1.0) @ rotation)) if rotation.any() else [x, y, 1.0]


def _undistorted(info: Any, x: float, y: float) -> list[float]:
    model, coefficients = info.distortion_model.lower(), [*map(float, info.d), *[0.0] * 8]
    if model in _FISHEYE_MODELS and not any(coefficients[4:]):
        x, y = _invert(partial(_distort_fisheye, coefficients[:4]), x, y)
        angle = math.hypot(x, y)
        scale = math.sin(angle) / angle if angle else 1.0
        return [x * scale, y * scale, math.cos(angle)]
    if model in _PINHOLE_MODELS and not any(coefficients[8:]):
        return [*_invert(partial(_distort_pinhole, coefficients[:8]), x, y), 1.0]
    if model in ("", "none") and not any(coefficients):
        return [x, y, 1.0]
    raise ValueError(f"the distortion model {model[:40]!r} with {len(info.d)} coefficients is not supported")


def _distort_pinhole(coefficients: list[float], x: float, y: float) -> Point:
    k1, k2, p1, p2, k3, k4, k5, k6 = coefficients
    square = x * x + y * y
    radial = (1 + square * (k1 + square * (k2 + square * k3))) / (1 + square * (k4 + square * (k5 + square * k6)))
    return (
        x * radial + 2 * p1 * x * y + p2 * (square + 2 * x * x),
        y * radial + 2 * p2 * x * y + p1 * (square + 2 * y * y),
    )


def _distort_fisheye(coefficients: list[float], x: float, y: float) -> Point:
    """(x, y) has the ray's angle from the axis as its length, so rays beyond 90 degrees work too."""
    k1, k2, k3, k4 = coefficients
    square = x * x + y * y
    radial = 1 + square * (k1 + square * (k2 + square * (k3 + square * k4)))
    return x * radial, y * radial


def _invert(distort: Callable[[float, float], Point], target_x: float, target_y: float) -> Point:
    """Newton's method, which unlike OpenCV's undistortPoints says when it has not converged."""
    x, y, step = target_x, target_y, 1e-7
    try:
        for _ in range(30):
            (u, v), right, below = distort(x, y), distort(x + step, y), distort(x, y + step)
            du_dx, dv_dx, du_dy, dv_dy = (right[0] - u, right[1] - v, below[0] - u, below[1] - v)
            determinant = du_dx * dv_dy - du_dy * dv_dx
            if not (determinant > 0 and du_dx > 0):  # The model has folded over: any root from here is a false one.
                break
            miss_u, miss_v = target_x - u, target_y - v
            if math.hypot(miss_u, miss_v) < 1e-9:
                return x, y
            x += step * (dv_dy * miss_u - du_dy * miss_v) / determinant
            y += step * (du_dx * miss_v - dv_dx * miss_u) / determinant
    except ZeroDivisionError:
        pass
    raise ValueError("the distortion model does not hold where the target is")
