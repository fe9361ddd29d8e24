"""Video files. Frames keep their true numbers and stamps across a damaged stretch.

The first video stream that is not a cover picture is read. Stamps count from its first frame; a raw stream such as
.h264 uses the rate that it states, or else 25 Hz. If the size changes, frames are scaled to the first one's. Grey of
over 8 bits and colour of over 10 keep their depth. Non-square pixels are not corrected, and a video with a mirror tag
may come out upside down.

After damage, pictures may be smeared until the next key frame, and at a varying rate a gap's length is an estimate.
A raw stream has no times, so frames lost from it may go unreported, and later ones are renumbered. A video is cut off
if its picture and sound both end over half a second before its header says. That cannot be seen in a format that
states no length, such as MPEG-TS, GIF or fragmented MP4.
"""

import contextlib
import itertools
import math
from collections import Counter, deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
import av.logging
from av.container import InputContainer

from ocst_ros.box import MAX_SIDE
from ocst_ros.io.bags.reader import DamagedRecording
from ocst_ros.io.decoding import SIZE_LIMIT, Decoder, tells_of_damage
from ocst_ros.io.recorded_image import RecordedImage
from ocst_ros.io.ros_messages import SECOND

_OPTIONS = {
    "protocol_whitelist": "file",  # A playlist may name URLs.
    "fflags": "+sortdts",  # Reads an AVI by its index, which alone says how many frames a damaged stretch held.
    **SIZE_LIMIT,
}
# Before release 19, PyAV refuses a video whose title is not UTF-8 unless told otherwise.
_ANY_TITLE: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
_TEXT_CODECS = ("ansi", "bintext", "xbin", "idf")  # FFmpeg would show a text file as a video of a terminal.
_MOST_HELD = 16  # pictures, by a decoder
_PACKETS_PROBED = 200
_SLACK_SECONDS = 0.5  # by which a whole file may end before its header says
_DOUBT = SECOND  # FFmpeg reads ahead, so damage may lie this far after the place at which it is logged.
_LEAST_READ, _INDEX_BYTES = 0.95, 20_000  # The rest of a whole file may be its index.


def open_video(path: Path) -> tuple[InputContainer, av.VideoStream]:
    """The container, to be closed, and its main video stream. Raises ValueError if there is none."""
    container = _open(path)
    streams = [each for each in container.streams.video if not each.disposition & av.stream.Disposition.attached_pic]
    if len(streams) > 1:
        covers = _single_pictures(path)
        streams.sort(key=lambda stream: stream.index in covers)
    codec = streams[0].codec_context if streams else None
    if codec is None or codec.name in _TEXT_CODECS:
        problem = "is not a bag, and not a video that FFmpeg can read"
    elif max(codec.width, codec.height) > MAX_SIDE:
        problem = f"is {codec.width}x{codec.height}, over the limit of {MAX_SIDE} px a side"
    else:
        return container, streams[0]
    container.close()
    raise ValueError(f"{path} {problem}")


def _open(path: Path) -> InputContainer:
    try:
        return av.open(str(path.absolute()), "r", options=_OPTIONS, **_ANY_TITLE)
    except av.FFmpegError as error:
        cause = error.log[2].strip() if error.log else error.strerror
        raise ValueError(f"{path} is not a bag, and not a video that FFmpeg can read: {cause}") from None


def _single_pictures(path: Path) -> set[int]:
    """The streams that hold a cover or a thumbnail without being marked as such."""
    counts: Counter[int] = Counter()
    with _open(path) as container, contextlib.suppress(av.FFmpegError):
        packets = itertools.islice(container.demux(container.streams.video), _PACKETS_PROBED)
        counts.update(packet.stream_index for packet in packets if packet.size)
    return {index for index, count in counts.items() if count == 1}


def frame_rates(stream: av.VideoStream) -> Iterator[float]:
    """Those that the file suggests, best first. Played at that rate, a video whose rate varies keeps its length."""
    if "mp4" in stream.container.format.name:  # Elsewhere the average is a guess, or counts empty packets.
        yield float(stream.average_rate or 0)
    yield from _usual_rates(stream)


def _usual_rates(stream: av.VideoStream) -> list[float]:
    """Of most frames. FFmpeg gives the clock's rate, of 1000 or more, if it finds no better."""
    return [float(rate) for rate in (stream.guessed_rate, stream.average_rate) if rate and rate < 1000]


def stated_frames(stream: av.VideoStream) -> int:
    """0 if the header does not say. An AVI that was written to a pipe has 2**30 for that."""
    return stream.frames if stream.frames < 2**30 else 0


def read_video(path: Path, frame_rate: float) -> Iterator[RecordedImage]:
    """The frames and the gaps, and then DamagedRecording if the file is cut off."""
    with av.logging.Capture() as log:  # Opening reads the first packets.
        container, stream = open_video(path)
    with container:
        starts_damaged = tells_of_damage(log, container.format.name)
        period = round(SECOND / next(iter(_usual_rates(stream)), frame_rate))
        yield from _Reader(container, stream, period, starts_damaged).images(path)


class _Reader:
    """A step in the stamps is a gap from damage until just after the next key frame. Elsewhere the rate varies."""

    def __init__(self, container: InputContainer, stream: av.VideoStream, period: int, starts_damaged: bool) -> None:
        self._container, self._stream, self._period = container, stream, period
        self._decoder = Decoder(stream.codec_context)
        self._is_avi = container.format.name == "avi"
        self._is_raw = bool(container.format.flags & av.format.Flags.no_timestamps.value)
        self._slots: deque[int] = deque()  # the times of the pictures in the decoder, if the file has none for display
        self._origin: int | None = None  # the time of frame 0
        self._size: tuple[int, int] | None = None  # of frame 0, to whose pixels every box refers
        self._first_key: int | None = None
        self._newest = -period  # the latest time of any packet, decoded or not
        self._damaged_until = math.inf if starts_damaged else -math.inf
        self._gaps: deque[range] = deque(maxlen=_MOST_HELD)  # the stamps that the last few stand for
        self._number, self._stamp = -1, -period  # of the last frame
        self._seconds_read, self._bytes_read = 0.0, 0

    def images(self, path: Path) -> Iterator[RecordedImage]:
        for packet in self._packets():
            yield from self._decode(packet)
        yield from self._decode(None)
        if self._origin is None:
            raise DamagedRecording(f"{path} has no frame that FFmpeg can decode")
        if self._seconds_read < (promised := self._seconds_promised()) - _SLACK_SECONDS:
            raise DamagedRecording(f"{path} cannot be read to its end: its header promises {promised:.1f} s")
        # A fragmented MP4 ends at its first damaged fragment, and promises no more.
        if self._damaged_until == math.inf and self._bytes_read < _LEAST_READ * path.stat().st_size - _INDEX_BYTES:
            raise DamagedRecording(f"{path} cannot be read to its end: nothing can be found after the damage")
        yield from self._gap_before(self._newest - self._origin + self._period)

    def _seconds_promised(self) -> float:
        if self._is_avi:  # FFmpeg shortens the duration of one that is cut off.
            return float(stated_frames(self._stream) * (self._stream.time_base or 0))
        if self._is_raw:  # Any duration is a guess from the bit rate.
            return 0.0
        # Containers differ on whether the duration counts from 0 or from their start. This is the earlier end.
        return ((self._container.duration or 0) + min(self._container.start_time or 0, 0)) / av.time_base

    def _packets(self) -> Iterator[av.Packet]:
        """The video's. The sound's are read too, as the header's duration covers them."""
        packets = self._container.demux()
        while True:
            with av.logging.Capture() as log:
                try:
                    packet = next(packets)
                except (StopIteration, av.FFmpegError):
                    return
            if tells_of_damage(log, self._container.format.name):
                self._note_damage()
            if (start := packet.dts if packet.pts is None else packet.pts) is not None:
                end = float((start + (packet.duration or 0)) * packet.time_base)
                self._seconds_read = max(self._seconds_read, end)
            self._bytes_read = max(self._bytes_read, (packet.pos or 0) + packet.size)
            if packet.size and packet.stream_index == self._stream.index:
                yield packet

    def _decode(self, packet: av.Packet | None) -> Iterator[RecordedImage]:
        with av.logging.Capture() as log:
            frames = self._decoder.decode(packet)
        if packet is not None:
            self._note_packet(packet, is_whole=frames is not None)
        # A picture that is held back shows its damage too late. Other decoders complain of harmless things too.
        if self._decoder.delay and tells_of_damage(log, self._stream.codec_context.name):
            self._note_damage()
        for frame in frames or ():
            time = self._slots.popleft() if self._slots else self._time(frame.pts)
            if frame.is_corrupt:
                self._note_damage()
                continue
            if self._origin is None:
                self._origin = (time if self._damaged_until == -math.inf else self._first_key) or 0
            stamp = self._stamp + self._period if time is None else time - self._origin
            if self._is_in_doubt() and any(stamp in gap for gap in self._gaps):
                continue  # It comes too late, and has been counted in a gap.
            yield from self._gap_before(stamp)
            # The times of joined files start again.
            self._stamp = stamp if stamp > self._stamp else self._stamp + self._period
            self._number += 1
            self._size = self._size or (frame.width, frame.height)
            yield RecordedImage(self._number, self._stamp, self._stamp, self._decoder.pixels(frame, self._size))

    def _note_packet(self, packet: av.Packet, is_whole: bool) -> None:
        time = None if self._is_raw else self._time(packet.dts if self._is_avi else packet.pts)
        time = self._newest + self._period if time is None else time
        if not packet.is_discard:  # A trimmed MP4 keeps packets that it does not show.
            self._newest = max(self._newest, time)
        if packet.is_keyframe and self._first_key is None:
            self._first_key = max(time, 0)
        if packet.is_keyframe and self._damaged_until == math.inf:
            self._damaged_until = time + _DOUBT
        if not is_whole:
            self._note_damage()
        elif self._is_avi or self._is_raw:  # Pictures take the packets' times in turn.
            self._slots.append(time)
            while len(self._slots) > self._decoder.delay + 1:
                self._slots.popleft()

    def _note_damage(self) -> None:
        if self._first_key is not None:  # A capture may begin between key frames.
            self._damaged_until = math.inf

    def _is_in_doubt(self) -> bool:
        return (self._origin or 0) + self._stamp < self._damaged_until

    def _gap_before(self, stamp: int) -> Iterator[RecordedImage]:
        missing = round((stamp - self._stamp) / self._period) - 1
        if missing > 0 and self._is_in_doubt():
            first = self._stamp + self._period
            yield RecordedImage(self._number + 1, first, first, None, missing)
            self._number += missing
            self._gaps.append(range(self._stamp + 1, stamp))

    def _time(self, ticks: int | None) -> int | None:
        """Since the stream's start, to the nearest nanosecond."""
        if ticks is None or (unit := self._stream.time_base) is None:
            return None
        ticks -= self._stream.start_time or 0
        return (ticks * unit.numerator * SECOND + unit.denominator // 2) // unit.denominator
