"""Videos that play in a browser: VP8 in WebM, or H.264 in MP4."""

from fractions import Fraction
from pathlib import Path
from typing import cast

import av
import cv2
import numpy as np

ENCODERS = {
    ".webm": ("libvpx", {"deadline": "realtime", "cpu-used": "-8", "crf": "24", "b": "20M"}),
    ".mp4": ("libx264", {"preset": "veryfast", "crf": "20"}),
}
_BT601 = 6  # What the conversion from BGR uses. Unless told, players take large pictures for BT.709.


class VideoWriter:
    """Takes uint8 BGR frames and scales them to the size of the first. Replaces `path`; use it in a `with`.

    Raises OSError if the file cannot be written whole.
    """

    def __init__(self, path: Path, frame_rate: float) -> None:
        if path.suffix.lower() not in ENCODERS:
            raise ValueError(f"{path.name}: a video's name must end in {' or '.join(ENCODERS)}")
        codec, options = ENCODERS[path.suffix.lower()]
        self._container = av.open(str(path.absolute()), "w", format=path.suffix.lower()[1:])
        rate = Fraction(frame_rate).limit_denominator(1001)
        self._stream = cast(av.VideoStream, self._container.add_stream(codec, rate, options))
        self._encoder = self._stream.codec_context
        self._encoder.pix_fmt, self._encoder.colorspace = "yuv420p", _BT601
        self._size: tuple[int, int] | None = None

    def write(self, bgr: np.ndarray) -> None:
        height, width = bgr.shape[:2]
        if self._size is None:
            self._size = width, height
            self._encoder.width, self._encoder.height = width + width % 2, height + height % 2
        elif self._size != (width, height):
            bgr = cv2.resize(bgr, self._size)
        # 4:2:0 needs even sides.
        even = cv2.copyMakeBorder(bgr, 0, self._size[1] % 2, 0, self._size[0] % 2, cv2.BORDER_REPLICATE)
        self._container.mux(self._stream.encode(av.VideoFrame.from_ndarray(np.asarray(even, np.uint8), "bgr24")))

    def __enter__(self) -> "VideoWriter":
        return self

    def __exit__(self, failure: type | None, *_: object) -> None:
        with self._container:
            if self._size and not failure:
                self._container.mux(self._stream.encode(None))
