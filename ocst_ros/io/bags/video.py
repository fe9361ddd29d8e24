"""A camera that is recorded as a video stream: each message is a packet, which needs those before it."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, cast

import av
import numpy as np

from ocst_ros.io.bags.message_types import typestore
from ocst_ros.io.bags.reader import DamagedRecording, Message
from ocst_ros.io.decoding import Decoder
from ocst_ros.io.ros_messages import RAW_TYPE, stamp_of

# By what a message calls its codec. Older releases of ffmpeg_image_transport name the encoder, such as h264_nvenc.
_DECODERS = {"264": "h264", "265|hevc": "hevc", "vp9": "vp9", "av1": "libdav1d"}


def decoded(messages: Iterable[Message], topic: str) -> Iterator[Message]:
    """The same messages, with an Image in place of each packet on `topic`.

    The Image of a damaged packet has a header, and None for data. Those before the first key frame are left out.
    """
    stream = None
    try:
        for message in messages:
            if message.topic == topic:
                stream = stream or _Stream(message)
                yield from stream.take(message)
            else:
                yield message
    except DamagedRecording:
        yield from stream.finish() if stream else ()
        raise
    yield from stream.finish() if stream else ()
    if stream and not stream.has_started:
        raise ValueError(f"no packet on {topic} can be decoded; a key frame with its parameter sets is needed")


class _Stream:
    def __init__(self, first: Message) -> None:
        codec = first.message.format
        name = next((name for words, name in _DECODERS.items() if re.search(words, codec.lower())), None)
        if name is None:
            raise ValueError(f"the video on {first.topic} is {codec[:40]!r}, and not H.264, H.265, VP9 or AV1")
        self._decoder = Decoder(cast(av.VideoCodecContext, av.CodecContext.create(name, "r")))
        self._newest, self._count = first, 0
        self._waiting: dict[int, Any] = {}  # by their place in the stream, the packets with no picture yet
        self.has_started = False

    def take(self, message: Message) -> Iterator[Message]:
        data = message.message.data
        packet = av.Packet(len(data))
        packet.update(data)
        packet.pts, self._count, self._newest = self._count, self._count + 1, message
        self._waiting[packet.pts], message.message.data = message.message, None
        return self._decode(packet) if packet.size else iter(())  # An empty one would end the stream.

    def finish(self) -> Iterator[Message]:
        yield from self._decode(None)
        for packet in sorted(self._waiting.values(), key=stamp_of) if self.has_started else ():
            yield self._image(packet, None)

    def _decode(self, packet: av.Packet | None) -> Iterator[Message]:
        for frame in self._decoder.decode(packet) or ():
            if frame.pts in self._waiting:
                shown = self._waiting.pop(frame.pts)
                yield from self._passed_over(shown, frame.pts)
                self.has_started |= not frame.is_corrupt
                if self.has_started:
                    yield self._image(shown, None if frame.is_corrupt else self._decoder.pixels(frame))

    def _passed_over(self, shown: Any, place: int) -> Iterator[Message]:
        """The packets that were due before this one, and that the decoder is not just holding back."""
        for stamp, earlier in sorted((stamp_of(packet), at) for at, packet in self._waiting.items()):
            if (stamp, earlier) > (stamp_of(shown), place):
                break
            if not self.has_started:
                del self._waiting[earlier]
            elif len(self._waiting) > self._decoder.delay:
                yield self._image(self._waiting.pop(earlier), None)

    def _image(self, packet: Any, pixels: np.ndarray | None) -> Message:
        make: Any = typestore().types[RAW_TYPE]
        if pixels is None:
            image = make(packet.header, 0, 0, "", 0, 0, None)
        else:
            encoding = f"{'mono' if pixels.ndim == 2 else 'bgr'}{8 * pixels.itemsize}"
            image = make(packet.header, *pixels.shape[:2], encoding, 0, pixels[0].nbytes, pixels.view(np.uint8).ravel())
        return self._newest._replace(type=RAW_TYPE, message=image)
