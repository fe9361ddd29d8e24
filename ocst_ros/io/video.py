"""Videos that play in a browser: VP8 in WebM, as OpenCV's wheels cannot write H.264."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np


class VideoWriter:
    """Takes uint8 BGR frames and scales them to the size of the first. Replaces `path`; use it in a `with`."""

    def __init__(self, path: Path | str, frame_rate: float) -> None:
        self.path = Path(path)
        if self.path.suffix.lower() != ".webm":
            raise ValueError(f"{path}: the video is WebM, so its name must end in .webm")
        self._frame_rate = round(frame_rate, 2)
        self._size = (0, 0)
        self._encoder: cv2.VideoWriter | None = None

    def write(self, bgr: np.ndarray) -> None:
        size = bgr.shape[1], bgr.shape[0]
        if self._encoder is None:
            self._size, self._encoder = size, self._open(size)
        self._encoder.write(bgr if size == self._size else cv2.resize(bgr, self._size))

    def close(self) -> None:
        if self._encoder is not None:
            self._encoder.release()

    def __enter__(self) -> "VideoWriter":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open(self, size: tuple[int, int]) -> cv2.VideoWriter:
        codec = int.from_bytes(b"VP80", "little")
        with _without_stderr():
            encoder = cv2.VideoWriter(str(self.path.absolute()), cv2.CAP_FFMPEG, codec, self._frame_rate, size)
        if not encoder.isOpened():
            raise OSError(f"OpenCV cannot write a {size[0]}x{size[1]} WebM video to {self.path}")
        return encoder


@contextlib.contextmanager
def _without_stderr() -> Iterator[None]:
    """WebM has no codec tags, so OpenCV prints that the tag is "not supported", and then writes VP8 as asked."""
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
