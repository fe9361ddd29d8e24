"""A sudden change of exposure, white balance or polarity between two thumbnails, and the matrix that undoes it."""

import cv2
import numpy as np

from ocst_ros.camera.alignment import Similarity, aligned
from ocst_ros.features.sampling import BGR_TO_BRIGHTNESS_CHROMA, BRIGHTNESS_CHROMA_TO_BGR

LEAST_CHANGE = 4.0  # grey levels; the models learn anything slower, and steps too small to trust would add up
MOST_UNEXPLAINED = 0.6  # of the change. More means that the scene changed, and not the light
CLIPPED = 235.0  # grey levels; a brighter pixel of a thumbnail is partly burnt out, and would understate the gain
LEAST_UNCLIPPED = 0.1  # of the pixels, to do without the rest
_CHROMA_BASIS = np.eye(4)
_CHROMA_BASIS[:3, :3] = BGR_TO_BRIGHTNESS_CHROMA
_BGR_BASIS = np.linalg.inv(_CHROMA_BASIS)


def _typical(errors: np.ndarray) -> float:
    """The median over the pixels of the worst channel."""
    return float(np.sort(np.abs(errors).max(0))[errors.shape[1] // 2])


def _spreads(deviations: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("cp,cp->c", deviations, deviations) / deviations.shape[1])


def undoing(before: np.ndarray, after: np.ndarray, motion: Similarity, by_colour: bool) -> np.ndarray | None:
    """A 4x4 matrix on (brightness, two chroma, 1) that takes `after` back to the light of `before`, if that changed.

    Thumbnails are [channel, row, column]. Each colour gets a gain and an offset, or else brightness alone does.
    """
    before, after = (cv2.GaussianBlur(cv2.merge(tuple(planes)), (3, 3), 0) for planes in (before, after))
    before, after = before[::2, ::2], aligned(after, motion)[::2, ::2]
    is_shared = np.isfinite(after[..., 0])
    if not is_shared.any():
        return None
    to_channels = BRIGHTNESS_CHROMA_TO_BGR[:, :3] if by_colour else np.array([[1.0, 0, 0]] * 3)
    old, new = to_channels @ before[is_shared].T, to_channels @ after[is_shared].T
    change = _typical(new - old)
    if change < LEAST_CHANGE:
        return None
    if (is_unclipped := np.maximum(old, new).max(0) < CLIPPED).mean() > LEAST_UNCLIPPED:
        old, new = old[:, is_unclipped], new[:, is_unclipped]
    old_mean, new_mean = old.mean(1, keepdims=True), new.mean(1, keepdims=True)
    old, new = old - old_mean, new - new_mean
    gains = (_spreads(old) + 0.5) / (_spreads(new) + 0.5) * np.sign(np.vdot(old, new))
    unexplained = _typical(gains[:, None] * new - old)
    if unexplained > MOST_UNEXPLAINED * change:
        return None
    matrix = np.diag([*gains, 1])
    matrix[:3, 3] = old_mean[:, 0] - gains * new_mean[:, 0]
    return _CHROMA_BASIS @ matrix @ _BGR_BASIS
