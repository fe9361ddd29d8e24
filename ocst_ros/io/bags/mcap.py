"""MCAP files, by their index if they have one and otherwise from front to back (https://mcap.dev/spec)."""

import contextlib
import struct
import zlib
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from ocst_ros.io.bags.storage import (
    PARSE_ERRORS,
    ChunkIndex,
    Serialised,
    Topic,
    decompress,
    read_at_most,
    take,
    take_sized,
    without_torn_end,
)

MAGIC = b"\x89MCAP0\r\n"
_FOOTER, _SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _CHUNK_INDEX, _STATISTICS = 2, 3, 4, 5, 6, 8, 11
_RECORD_HEAD = struct.Struct("<BQ")
_MESSAGE_HEAD = struct.Struct("<H4xQ8x")
_FILE_END = struct.Struct("<BQQ12x8s")

Record = tuple[int, memoryview]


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
        if self._chunks and self._channels:
            return self._chunks.in_time_order(lambda offset: self._select(self._records(offset, only_one=True), topics))
        return without_torn_end(self._select(self._records(len(MAGIC)), topics))

    def _read_summary(self) -> None:
        with self._path.open("rb") as file:
            file.seek(-_FILE_END.size, 2)
            opcode, _, summary_start, magic = _FILE_END.unpack(file.read())
        if opcode == _FOOTER and magic == MAGIC and summary_start:
            for record in self._records(summary_start):
                self._note(*record)

    def _select(self, records: Iterable[Record], topics: Collection[str]) -> Iterator[Serialised]:
        for opcode, body in records:
            if opcode == _MESSAGE:
                channel, recorded = _MESSAGE_HEAD.unpack_from(body)
                if (topic := self._channels[channel][0]) in topics:
                    yield Serialised(recorded, topic, body[_MESSAGE_HEAD.size :])
            elif opcode in (_SCHEMA, _CHANNEL):
                self._note(opcode, body)

    def _note(self, opcode: int, body: memoryview) -> None:
        if opcode == _SCHEMA:
            self._types[struct.unpack_from("<H", body)[0]] = str(take_sized(body, 2)[0], "utf-8")
        elif opcode == _CHANNEL:
            channel, schema = struct.unpack_from("<HH", body)
            self._channels[channel] = str(take_sized(body, 4)[0], "utf-8"), self._types.get(schema, "")
        elif opcode == _CHUNK_INDEX:
            self._chunks.add(*struct.unpack_from("<Q8xQ", body))
        elif opcode == _STATISTICS:
            self._counts = dict(struct.iter_unpack("<HQ", take_sized(body, 42)[0]))

    def _records(self, offset: int, only_one: bool = False) -> Iterator[Record]:
        """From `offset` to the footer, with each chunk replaced by its contents."""
        with self._path.open("rb") as file:
            file.seek(offset)
            while True:
                opcode, size = _record_head(memoryview(file.read(_RECORD_HEAD.size)), 0)
                body = read_at_most(file, size)
                if opcode == _CHUNK:
                    yield from _chunk_records(body)
                else:
                    yield opcode, take(body, 0, size)
                if only_one or opcode == _FOOTER:
                    return


def _record_head(data: memoryview, start: int) -> tuple[int, int]:
    opcode, size = _RECORD_HEAD.unpack(take(data, start, _RECORD_HEAD.size))
    if opcode == 0:
        raise ValueError("it is cut off and padded with zeros")
    return opcode, size


def _chunk_records(chunk: memoryview) -> Iterator[Record]:
    size, checksum = struct.unpack("<QI", take(chunk, 16, 12))
    method, position = take_sized(chunk, 28)
    stored_size = int.from_bytes(take(chunk, position, 8), "little")
    records = decompress(chunk[position + 8 :][:stored_size], str(method, "utf-8"), size)
    if checksum and len(records) == size and zlib.crc32(records) != checksum:
        raise ValueError("a chunk fails its checksum")
    position = 0
    while position < size:
        opcode, length = _record_head(records, position)
        yield opcode, take(records, position + _RECORD_HEAD.size, length)
        position += _RECORD_HEAD.size + length
