"""ROS 2 bags in the form that every distribution from Humble on plays without a plugin: SQLite, version 8."""

import shutil
import sqlite3
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rosbags.interfaces import Connection, Qos, QosDurability, QosHistory, QosLiveliness, QosReliability, QosTime
from rosbags.rosbag2 import Writer

from ocst_ros.io.bags.message_types import typestore

WRITTEN_FILES = {"metadata.yaml", "track.db3"}
_LATCHED = Qos(
    history=QosHistory.KEEP_LAST,
    depth=1,
    reliability=QosReliability.RELIABLE,
    durability=QosDurability.TRANSIENT_LOCAL,
    deadline=QosTime(0, 0),
    lifespan=QosTime(0, 0),
    liveliness=QosLiveliness.AUTOMATIC,
    liveliness_lease_duration=QosTime(0, 0),
    avoid_ros_namespace_conventions=False,
)


class BagWriter:
    """Takes `rosbags` messages. The bag appears at `path`, which must not exist, when the `with` ends."""

    def __init__(self, path: Path, latched: Collection[str] = ()) -> None:
        self._path, self._latched = path, latched
        # rosbags hands its path to SQLite as a URI, unescaped: a "#" or "?" in the user's would name another file.
        self._scratch = tempfile.TemporaryDirectory(prefix="ocst_")
        self._writer = Writer(Path(self._scratch.name, "track"), version=8)
        with _sqlite_errors():
            self._writer.open()
        self._connections: dict[str, Connection] = {}

    def write(self, topic: str, recorded: int, message: Any) -> None:
        store, type_name = typestore(), message.__msgtype__
        with _sqlite_errors():
            if topic not in self._connections:
                offered = [_LATCHED] if topic in self._latched else []
                self._connections[topic] = self._writer.add_connection(
                    topic, type_name, typestore=store, offered_qos_profiles=offered
                )
            self._writer.write(self._connections[topic], recorded, store.serialize_cdr(message, type_name))

    def __enter__(self) -> "BagWriter":
        return self

    def __exit__(self, *_: object) -> None:
        with self._scratch, _sqlite_errors():
            self._writer.close()
            self._path.mkdir()
            for file in self._writer.path.iterdir():
                shutil.move(file, self._path)


@contextmanager
def _sqlite_errors() -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise OSError(f"cannot write the bag in {tempfile.gettempdir()}: {error}") from None
