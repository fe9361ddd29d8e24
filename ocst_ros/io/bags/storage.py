"""What the three storage formats share.

They are read here, and not by `rosbags`, because its readers refuse a file that was cut off and hold an index
whose size grows with the recording.
"""

import bz2
import heapq
import itertools
import os
import sqlite3
import struct
from array import array
from collections.abc import Callable, Collection, Iterator
from typing import BinaryIO, NamedTuple, Protocol

import lz4.frame
import numpy as np
import zstandard

MAX_RECORD_BYTES = 2**31
# What parsing arbitrary bytes can raise; lz4 raises RuntimeError and bz2 OSError.
PARSE_ERRORS = (ValueError, LookupError, RuntimeError, OSError, struct.error, sqlite3.Error, zstandard.ZstdError)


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

    def in_time_order(self, read_chunk: Callable[[int], Iterator[Serialised]]) -> Iterator[Serialised]:
        """Merge the chunks as a player does: in a bag written topic by topic they overlap in time."""
        waiting: list[tuple[int, int, Serialised]] = []
        arrivals = itertools.count()
        failure = None
        for chunk in np.argsort(self._start_times, kind="stable"):
            while waiting and waiting[0][0] <= self._start_times[chunk]:
                yield heapq.heappop(waiting)[2]
            try:
                for message in read_chunk(self._offsets[chunk]):
                    heapq.heappush(waiting, (message.recorded, next(arrivals), message))
            except PARSE_ERRORS as error:
                failure = error
                break
        while waiting:
            yield heapq.heappop(waiting)[2]
        if failure:
            raise failure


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
        raise ValueError("it is cut off")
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
        raise ValueError(f"a record claims {size} bytes, and the limit is {MAX_RECORD_BYTES}")
    return size
