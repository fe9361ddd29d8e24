"""What the three storage formats share.

They are not read by `rosbags`, because its readers refuse a file that was cut off and hold an index
whose size grows with the recording.
"""

import bz2
import functools
import heapq
import math
import os
import sqlite3
import struct
from array import array
from collections.abc import Callable, Collection, Iterator
from typing import BinaryIO, NamedTuple, Protocol

import lz4.frame
import numpy as np
import zstandard
from mcap.exceptions import McapError

# Recorders write chunks of a few megabytes, or of one message if that is larger. An 8K colour image has 100 MB.
MAX_RECORD_BYTES = 2**29
# What parsing arbitrary bytes can raise; lz4 raises RuntimeError and bz2 OSError.
PARSE_ERRORS = (
    ValueError,
    LookupError,
    RuntimeError,
    OSError,
    struct.error,
    sqlite3.Error,
    zstandard.ZstdError,
    McapError,
)
_KEPT_CHUNKS = 4  # one for each topic that is read at a time
_UNREAD = -1


class CutOff(ValueError):
    """The data ends before the record does."""


class Topic(NamedTuple):
    """`type` is spelt as in ROS 2. `messages` is how many there are, or None if the bag does not say."""

    name: str
    type: str
    messages: int | None


class Serialised(NamedTuple):
    recorded: int
    topic: str
    data: bytes | memoryview


class Storage(Protocol):
    """One file of a bag."""

    def topics(self) -> list[Topic]:
        """All that can be found, also in a damaged file. A name may come more than once."""

    def messages(self, topics: Collection[str]) -> Iterator[Serialised]:
        """All that can be read, and then one of PARSE_ERRORS if the file is not whole."""


class ChunkIndex:
    """Where a file's chunks are and when they start, in 16 bytes each."""

    def __init__(self) -> None:
        self._start_times, self._offsets = array("Q"), array("Q")

    def __len__(self) -> int:
        return len(self._offsets)

    def add(self, start_time: int, offset: int) -> None:
        self._start_times.append(start_time)
        self._offsets.append(offset)

    def in_time_order(
        self,
        read_chunk: Callable[[int], Iterator[Serialised]],
        first_time: Callable[[int], int | None] = lambda _: None,
    ) -> Iterator[Serialised]:
        """Merge the chunks as a player does: in a bag written topic by topic they overlap in time.

        A topic on an earlier clock makes every chunk start early, so messages wait as places and not as data. They
        are then read twice, unless `first_time` can tell when the wanted messages of the chunk at an offset start.
        """
        waiting: list[tuple[int, int, int]] = []  # a time, a chunk's offset, and a place in that chunk
        failures: dict[int, Exception] = {}  # by offset; nothing is read beyond one

        @functools.lru_cache(_KEPT_CHUNKS)
        def messages_at(offset: int) -> list[Serialised]:
            messages: list[Serialised] = []
            try:
                messages.extend(read_chunk(offset))
            except PARSE_ERRORS as error:
                failures[offset] = error
            return messages

        def until(end: float) -> Iterator[Serialised]:
            while waiting and waiting[0][0] <= end:
                _, offset, place = heapq.heappop(waiting)
                if place != _UNREAD:
                    yield messages_at(offset)[place]
                elif offset < min(failures, default=math.inf):
                    for place, message in enumerate(messages_at(offset)):
                        heapq.heappush(waiting, (message.recorded, offset, place))
            if not waiting:
                messages_at.cache_clear()

        for chunk in np.argsort(self._start_times, kind="stable"):
            start, offset = self._start_times[chunk], self._offsets[chunk]
            yield from until(start)
            heapq.heappush(waiting, (first_time(offset) or start, offset, _UNREAD))
        yield from until(math.inf)
        if failures:
            raise failures[min(failures)]


def without_torn_end(messages: Iterator[Serialised]) -> Iterator[Serialised]:
    """A power failure can leave a file's last blocks as zeros, and so its last image half black: drop that one."""
    held = None
    try:
        for message in messages:
            if held:
                yield held
            held = message
    except PARSE_ERRORS:
        if held and held.data[-512:] != bytes(512):
            yield held
        raise
    if held:
        yield held


def read_at_most(file: BinaryIO, size: int) -> memoryview:
    """The next `size` bytes, or fewer at the end of the file."""
    return memoryview(file.read(_within_limit(min(size, max(0, os.fstat(file.fileno()).st_size - file.tell())))))


def take(data: memoryview, start: int, size: int) -> memoryview:
    if start + size > len(data):
        raise CutOff("it is cut off")
    return data[start : start + size]


def take_sized(data: memoryview, start: int) -> tuple[memoryview, int]:
    """The bytes that follow a 32-bit length, and the position after them."""
    size = int.from_bytes(take(data, start, 4), "little")
    return take(data, start + 4, size), start + 4 + size


def decompress(data: bytes | memoryview, method: str, size: int) -> memoryview:
    """At most `size` bytes; fewer if the data is cut off."""
    _within_limit(size)
    if method in ("", "none"):
        return memoryview(data)
    if method == "zstd":
        return memoryview(zstandard.ZstdDecompressor().stream_reader(data, read_across_frames=True).read(size))
    if method == "lz4":
        return memoryview(lz4.frame.LZ4FrameDecompressor().decompress(bytes(data), size))
    if method == "bz2":
        return memoryview(bz2.BZ2Decompressor().decompress(data, size))
    raise ValueError(f"its compression, {method!r}, is unknown")


def _within_limit(size: int) -> int:
    if not 0 <= size <= MAX_RECORD_BYTES:
        raise ValueError(f"a record claims {size} bytes, and the limit is {MAX_RECORD_BYTES >> 20} MiB")
    return size
