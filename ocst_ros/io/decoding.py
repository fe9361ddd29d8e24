"""Compressed video through PyAV: what video files and bags of H.264 or H.265 share."""

import functools
import logging

import av
import av.logging
import numpy as np
from av.video.reformatter import VideoReformatter

from ocst_ros.box import MAX_SIDE

# A few bytes can claim a picture of gigabytes. FFmpeg counts its own padding too.
SIZE_LIMIT = {"max_pixels": str((MAX_SIDE + 64) ** 2)}
# FFmpeg's numbers for the colour matrices that it can convert. A camera may claim any.
_MATRICES, _UNSPECIFIED = (0, 1, 4, 5, 6, 7, 9), 2

# FFmpeg skips some damage and only logs it, so its log is read, though not shown. Two files may log the same words.
av.logging.set_level(av.logging.WARNING)
av.logging.set_skip_repeated(False)
logging.getLogger("libav").addHandler(logging.NullHandler())


def tells_of_damage(log: list[tuple[int, str, str]], source: str) -> bool:
    """In what an `av.logging.Capture` holds from this demuxer or decoder."""
    return any(name == source and (level <= av.logging.ERROR or "corrupt" in text) for level, name, text in log)


class Decoder:
    """Decodes on one thread, so that an error belongs to the packet that caused it."""

    def __init__(self, context: av.VideoCodecContext) -> None:
        context.thread_count, context.options = 1, dict(SIZE_LIMIT)
        self._context = context
        self._reformatter = VideoReformatter()

    @property
    def delay(self) -> int:
        """How many pictures it may hold back, to put B-frames in order."""
        return self._context.reorder_depth

    def decode(self, packet: av.Packet | None) -> list[av.VideoFrame] | None:
        """The pictures that are ready, or None if the packet is damaged. No packet asks for the last ones."""
        try:
            return self._context.decode(packet)
        except av.FFmpegError:
            return None

    def pixels(self, frame: av.VideoFrame, size: tuple[int, int] | None = None) -> np.ndarray:
        """Scaled to `size` if that is given, and then turned upright."""
        if frame.colorspace not in _MATRICES:
            frame.colorspace = _UNSPECIFIED
        width, height = size or (None, None)
        converted = self._reformatter.reformat(frame, width, height, _layout(frame.format.name), threads=1)
        pixels, turns = converted.to_ndarray(), round(frame.rotation / 90)
        return np.ascontiguousarray(np.rot90(pixels, turns) if turns else pixels)


@functools.cache
def _layout(stored: str) -> str:
    """8-bit BGR. Deep grey, and colour of over 10 bits, may use a narrow band of values, so they get 16 bits."""
    bits = av.VideoFormat(stored).components[0].bits
    return "gray16le" if stored.startswith("gray") and bits > 8 else "bgr48le" if bits > 10 else "bgr24"
