"""A bag as one stream of messages: a ROS 2 bag's folder, or a lone MCAP, SQLite or ROS 1 file.

In a folder with no metadata.yaml, the files are parts of one recording, in natural order. If they are SQLite, it counts
as cut off; name the .db3 file itself to take it as whole. A .zstd file is unpacked into TMPDIR, one file at a time.
"""

import contextlib
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml
import zstandard
from rosbags.serde import SerdeError

from ocst_ros.files import natural_order
from ocst_ros.io.bags import mcap, ros1, sqlite
from ocst_ros.io.bags.message_types import deserialise
from ocst_ros.io.bags.storage import PARSE_ERRORS, Serialised, Storage, Topic, decompress

_FORMATS: dict[bytes, Callable[[Path], Storage]] = {
    mcap.MAGIC: mcap.McapFile,
    sqlite.MAGIC: sqlite.SqliteFile,
    ros1.MAGIC: ros1.Ros1File,
}
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_SUFFIXES = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd", ".bag", ".bag.active")


class Message(NamedTuple):
    """`recorded` is the recorder's time in nanoseconds; `message` is a `rosbags` object."""

    recorded: int
    topic: str
    type: str
    message: Any


class DamagedRecording(ValueError):
    """Raised after everything that could be read has been given."""


def is_bag(path: Path) -> bool:
    if path.is_dir():
        return (path / "metadata.yaml").is_file() or bool(_storage_files(path))
    return path.name.lower().endswith(_SUFFIXES) or _start_of(path).startswith(tuple(_FORMATS))


class Bag:
    def __init__(self, path: Path) -> None:
        self.path = path
        metadata = _read_metadata(path)
        self._files, listed = metadata or (_storage_files(path) if path.is_dir() else [path], [])
        if not self._files:
            raise ValueError(f"{path} has a metadata.yaml but no .mcap or .db3 file")
        # SQLite files are whole at any moment, so only the metadata, written last, shows that the recorder ended well.
        self._is_unclosed = path.is_dir() and not metadata and self._files[-1].suffix == ".db3"
        self.topics: dict[str, Topic] = {}
        for topic in listed or self._stored_topics():
            counts = topic.messages, self.topics.get(topic.name, topic._replace(messages=0)).messages
            self.topics[topic.name] = topic._replace(messages=None if None in counts else sum(filter(None, counts)))
        if not self.topics:
            list(self.messages(()))  # raises the cause, if it is damage

    def messages(self, topics: Collection[str]) -> Iterator[Message]:
        for file in self._files:
            try:
                with _open_storage(file) as storage:
                    is_ros1 = isinstance(storage, ros1.Ros1File)
                    for stored in storage.messages(topics):
                        yield self._deserialised(stored, is_ros1)
            except PARSE_ERRORS as error:
                cause = error.strerror if isinstance(error, OSError) and error.strerror else error
                raise DamagedRecording(f"{file} cannot be read to its end: {cause}") from None
        if self._is_unclosed:
            raise DamagedRecording(f"{self.path} has no usable metadata.yaml, so its recorder was cut off")

    def _stored_topics(self) -> Iterator[Topic]:
        for file in self._files:
            with contextlib.suppress(*PARSE_ERRORS), _open_storage(file) as storage:
                yield from storage.topics()

    def _deserialised(self, stored: Serialised, is_ros1: bool) -> Message:
        data, type_name = stored.data, self.topics[stored.topic].type
        try:
            if not is_ros1 and data[:4] == _ZSTD_MAGIC:
                data = decompress(data, "zstd", zstandard.frame_content_size(data))
            return Message(stored.recorded, stored.topic, type_name, deserialise(data, type_name, is_ros1))
        except (SerdeError, AssertionError, TypeError):
            raise ValueError(f"a message on {stored.topic} is not a valid {type_name}") from None


def _read_metadata(folder: Path) -> tuple[list[Path], list[Topic]] | None:
    """The files and topics that metadata.yaml lists, or None if it is missing or was not written to its end."""
    try:
        bag = yaml.safe_load((folder / "metadata.yaml").read_bytes())["rosbag2_bagfile_information"]
        files = [folder / Path(name).name for name in bag["relative_file_paths"]]
        topics = [
            Topic(entry["topic_metadata"]["name"], entry["topic_metadata"]["type"], int(entry["message_count"]))
            for entry in bag["topics_with_message_count"]
        ]
    except (OSError, yaml.YAMLError, LookupError, TypeError, ValueError):
        return None
    return files, topics


def _storage_files(folder: Path) -> list[Path]:
    files = {path for path in folder.iterdir() if path.name.lower().endswith(_SUFFIXES) and path.name[0] != "."}
    # A file beside its own .zstd was being compressed, or has been unpacked by hand.
    return natural_order(path for path in files if path.with_suffix("") not in files)


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(16)


@contextlib.contextmanager
def _open_storage(path: Path) -> Iterator[Storage]:
    with contextlib.ExitStack() as stack:
        if _start_of(path).startswith(_ZSTD_MAGIC):
            packed, path = path, Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ocst_")), "unpacked")
            with packed.open("rb") as source, path.open("wb") as unpacked:
                shutil.copyfileobj(
                    zstandard.ZstdDecompressor().stream_reader(source, read_across_frames=True), unpacked
                )
        start = _start_of(path)
        storage = next((storage for magic, storage in _FORMATS.items() if start.startswith(magic)), None)
        if storage is None:
            raise ValueError("it is not an MCAP, SQLite or ROS 1 bag file" if start else "it is empty")
        yield storage(path)
