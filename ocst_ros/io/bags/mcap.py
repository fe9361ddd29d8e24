"""MCAP files, by their index if they have one and otherwise from front to back (https://mcap.dev/spec).

The `mcap` library parses them. Its high-level readers are not used: they give nothing of a chunk that is cut off,
unpack a chunk of any size, and hold every image in memory if another topic is logged on an earlier clock.
"""

import contextlib
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, cast

from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.reader import FOOTER_SIZE
from mcap.records import Channel, Chunk, Footer, McapRecord, Message, MessageIndex, Schema, Statistics
from mcap.records import ChunkIndex as ChunkIndexRecord
from mcap.stream_reader import StreamReader

from ocst_ros.io.bags.storage import (
    PARSE_ERRORS,
    ChunkIndex,
    CutOff,
    Serialised,
    Topic,
    decompress,
    read_at_most,
    take,
    without_torn_end,
)

MAGIC = b"\x89MCAP0\r\n"
_RECORD_HEAD_SIZE = 9  # an opcode and a length


class McapFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._types: dict[int, str] = {}
        self._channels: dict[int, tuple[str, str]] = {}
        self._counts: dict[int, int] = {}
        self._chunks = ChunkIndex()
        try:
            self._read_summary()
        except PARSE_ERRORS:
            self._channels, self._counts, self._chunks = {}, {}, ChunkIndex()

    def topics(self) -> list[Topic]:
        if not self._channels:
            with contextlib.suppress(*PARSE_ERRORS):
                list(self.messages(()))
        return [
            Topic(*channel, self._counts.get(key, 0) if self._counts else None)
            for key, channel in self._channels.items()
        ]

    def messages(self, topics: Collection[str]) -> Iterator[Serialised]:
        with self._path.open("rb") as file:
            if self._chunks and self._channels:
                yield from self._chunks.in_time_order(
                    lambda offset: self._select(_indexed_chunk(file, offset), topics),
                    partial(self._first_time, file, topics),
                )
            else:
                yield from without_torn_end(self._select(_front_to_back(file), topics))

    def _read_summary(self) -> None:
        with self._path.open("rb") as file:
            footer, *_ = _file_records(file, self._path.stat().st_size - FOOTER_SIZE - len(MAGIC))
            if isinstance(footer, Footer) and footer.summary_start:
                for record in _file_records(file, footer.summary_start):
                    self._note(record)

    def _first_time(self, file: BinaryIO, topics: Collection[str], offset: int) -> int | None:
        """Of the chunk's messages on these topics, by the message indexes that may follow it."""
        times = []
        with contextlib.suppress(*PARSE_ERRORS):
            file.seek(offset + 1)
            end = offset + _RECORD_HEAD_SIZE + int.from_bytes(file.read(8), "little")
            records = _file_records(file, end)
            while _opcode(file) == Opcode.MESSAGE_INDEX:
                index = cast(MessageIndex, next(records))
                if self._channels[index.channel_id][0] in topics:
                    times += [time for time, _ in index.records]
        return min(times, default=None)

    def _select(self, records: Iterable[McapRecord], topics: Collection[str]) -> Iterator[Serialised]:
        for record in records:
            if isinstance(record, Message):
                if (topic := self._channels[record.channel_id][0]) in topics:
                    yield Serialised(record.log_time, topic, record.data)
            elif isinstance(record, (Schema, Channel)):
                self._note(record)

    def _note(self, record: McapRecord) -> None:
        if isinstance(record, Schema):
            self._types[record.id] = record.name
        elif isinstance(record, Channel):
            self._channels[record.id] = record.topic, self._types.get(record.schema_id, "")
        elif isinstance(record, ChunkIndexRecord):
            self._chunks.add(record.message_start_time, record.chunk_start_offset)
        elif isinstance(record, Statistics):
            self._counts = record.channel_message_counts


class _Stream:
    """What the library reads from. It would take a short read for a whole message, and skip zeros in silence."""

    def __init__(self, read_at_most: Callable[[int], memoryview], may_end: bool = False) -> None:
        self._read_at_most, self._may_end = read_at_most, may_end

    def read(self, size: int) -> memoryview:
        data = self._read_at_most(size)
        if size == _RECORD_HEAD_SIZE and data == bytes(size):
            raise ValueError("it is cut off and padded with zeros")
        return data if self._may_end else take(data, 0, size)


def _records(read: Callable[[int], memoryview]) -> Iterator[McapRecord]:
    stream: Any = _Stream(read)
    return StreamReader(stream, skip_magic=True, emit_chunks=True).records


def _file_records(file: BinaryIO, offset: int) -> Iterator[McapRecord]:
    file.seek(offset)
    return _records(partial(read_at_most, file))


def _opcode(file: Any) -> int:
    """Of the next record."""
    return int.from_bytes(file.peek(1)[:1], "little")


def _indexed_chunk(file: BinaryIO, offset: int) -> Iterator[McapRecord]:
    chunk = next(_file_records(file, offset))
    if not isinstance(chunk, Chunk):
        raise ValueError("its index does not lead to a chunk")
    return _contents(chunk)


def _front_to_back(file: BinaryIO) -> Iterator[McapRecord]:
    """Every record, with each chunk replaced by its contents; also by what is left of a chunk that is cut off."""
    start = len(MAGIC)
    try:
        for record in _file_records(file, start):
            start = file.tell()
            yield from _contents(record) if isinstance(record, Chunk) else (record,)
    except CutOff:
        file.seek(start)
        if _opcode(file) == Opcode.CHUNK:
            file.seek(start + _RECORD_HEAD_SIZE)
            rest: Any = _Stream(partial(read_at_most, file), may_end=True)
            with contextlib.suppress(*PARSE_ERRORS):
                yield from _contents(Chunk.read(ReadDataStream(rest)))
        raise


def _contents(chunk: Chunk) -> Iterator[McapRecord]:
    data, position = decompress(chunk.data, chunk.compression, chunk.uncompressed_size), 0
    if chunk.uncompressed_crc and len(data) == chunk.uncompressed_size and zlib.crc32(data) != chunk.uncompressed_crc:
        raise ValueError("a chunk fails its checksum")

    def read(size: int) -> memoryview:
        nonlocal position
        part = take(data, position, size)
        position += size
        return part

    try:
        yield from _records(read)
    except CutOff:
        if position < chunk.uncompressed_size:  # Otherwise it is only the chunk's end.
            raise
