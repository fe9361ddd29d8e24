"""ROS 1 bags (format 2.0), by their index if they have one and otherwise from front to back."""

import contextlib
import struct
from collections import Counter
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

MAGIC = b"#ROSBAG V2.0\n"
_MESSAGE, _CHUNK, _CHUNK_INFO, _CONNECTION = b"\x02", b"\x05", b"\x06", b"\x07"

Fields = dict[bytes, bytes]
Record = tuple[Fields, memoryview]


class Ros1File:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._connections: dict[int, tuple[str, str]] = {}
        self._counts: Counter[int] = Counter()
        self._chunks = ChunkIndex()
        self._is_indexed = False
        with contextlib.suppress(*PARSE_ERRORS):
            self._read_index()

    def topics(self) -> list[Topic]:
        if not self._is_indexed:
            with contextlib.suppress(*PARSE_ERRORS):
                list(self.messages(()))
        return [
            Topic(*connection, self._counts[key] if self._is_indexed else None)
            for key, connection in self._connections.items()
        ]

    def messages(self, topics: Collection[str]) -> Iterator[Serialised]:
        if self._is_indexed:
            yield from self._chunks.in_time_order(lambda at: self._select(self._records(at, only_one=True), topics))
        else:
            yield from without_torn_end(self._select(self._records(len(MAGIC)), topics))
            raise ValueError("it is cut off before the end of its index")

    def _read_index(self) -> None:
        ((header, _),) = self._records(len(MAGIC), only_one=True)
        if not (index_start := _number(header[b"index_pos"])):
            return
        for fields, data in self._records(index_start):
            if fields[b"op"] == _CONNECTION:
                self._note_connection(fields, data)
            elif fields[b"op"] == _CHUNK_INFO:
                self._chunks.add(_time(fields[b"start_time"]), _number(fields[b"chunk_pos"]))
                self._counts.update(dict(struct.iter_unpack("<II", data)))
        self._is_indexed = len(self._chunks) == _number(header[b"chunk_count"])

    def _select(self, records: Iterable[Record], topics: Collection[str]) -> Iterator[Serialised]:
        for fields, data in records:
            if fields[b"op"] == _MESSAGE:
                if (topic := self._connections[_number(fields[b"conn"])][0]) in topics:
                    yield Serialised(_time(fields[b"time"]), topic, data)
            elif fields[b"op"] == _CONNECTION:
                self._note_connection(fields, data)

    def _note_connection(self, fields: Fields, data: memoryview) -> None:
        ros2_type = _fields(data)[b"type"].decode().replace("/", "/msg/")
        self._connections[_number(fields[b"conn"])] = fields[b"topic"].decode(), ros2_type

    def _records(self, offset: int, only_one: bool = False) -> Iterator[Record]:
        """From `offset` to the end of the file, with each chunk replaced by its contents."""
        with self._path.open("rb") as file:
            file.seek(offset)
            while only_one or file.peek(1):
                header_size = _number(file.read(4))
                header = read_at_most(file, header_size + 4)
                fields, size = _fields(take(header, 0, header_size)), _number(take(header, header_size, 4))
                data = read_at_most(file, size)
                if fields[b"op"] == _CHUNK:
                    yield from _chunk_records(fields, data)
                else:
                    yield fields, take(data, 0, size)
                if only_one:
                    return


def _chunk_records(chunk: Fields, data: memoryview) -> Iterator[Record]:
    size = _number(chunk[b"size"])
    records, position = decompress(data, chunk[b"compression"].decode(), size), 0
    while position < size:
        header, position = take_sized(records, position)
        data, position = take_sized(records, position)
        yield _fields(header), data


def _fields(header: memoryview) -> Fields:
    if not header:
        raise ValueError("it is cut off and padded with zeros")
    fields, position = {}, 0
    while position < len(header):
        field, position = take_sized(header, position)
        name, _, value = bytes(field).partition(b"=")
        fields[name] = value
    return fields


def _number(data: bytes | memoryview) -> int:
    return int.from_bytes(data, "little")


def _time(data: bytes) -> int:
    return _number(data[:4]) * 10**9 + _number(data[4:])
