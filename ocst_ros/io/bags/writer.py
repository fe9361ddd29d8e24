"""ROS 2 bags in the form that every distribution from Humble on plays without a plugin: SQLite, version 8."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

from rosbags.interfaces import Connection
from rosbags.rosbag2 import Writer

from ocst_ros.io.bags.message_types import typestore

WRITTEN_FILES = {"metadata.yaml", "track.db3"}


class BagWriter:
    """Takes `rosbags` messages. The bag appears at `path`, which must not exist, when the `with` ends."""

    def __init__(self, path: Path) -> None:
        self._path = path
        # rosbags hands its path to SQLite as a URI, unescaped: a "#" or "?" in the user's would name another file.
        self._scratch = tempfile.TemporaryDirectory(prefix="ocst_")
        self._writer = Writer(Path(self._scratch.name, "track"), version=8)
        self._writer.open()
        self._connections: dict[str, Connection] = {}

    def write(self, topic: str, recorded: int, message: Any) -> None:
        store, type_name = typestore(), message.__msgtype__
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(topic, type_name, typestore=store)
        self._writer.write(self._connections[topic], recorded, store.serialize_cdr(message, type_name))

    def __enter__(self) -> "BagWriter":
        return self

    def __exit__(self, *_: object) -> None:
        with self._scratch:
            self._writer.close()
            shutil.move(self._writer.path, self._path)
