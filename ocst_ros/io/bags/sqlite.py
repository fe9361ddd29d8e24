"""The SQLite files of ROS 2 bags."""

import contextlib
import sqlite3
from collections.abc import Collection, Iterator
from pathlib import Path

from ocst_ros.io.bags.storage import Serialised, Topic

MAGIC = b"SQLite format 3\x00"
_COLUMNS = "rowid, CAST(ifnull(timestamp, 0) AS INTEGER), topic_id, data"


class SqliteFile:
    def __init__(self, path: Path) -> None:
        self._path = path

    def topics(self) -> list[Topic]:
        topics, counts = [], None
        with contextlib.suppress(sqlite3.DatabaseError), contextlib.closing(self._connect()) as database:
            topics = _topic_rows(database)
            counts = dict(database.execute("SELECT topic_id, count(*) FROM messages GROUP BY topic_id"))
        return [Topic(name, kind, None if counts is None else counts.get(key, 0)) for key, name, kind in topics]

    def messages(self, topics: Collection[str]) -> Iterator[Serialised]:
        with contextlib.closing(self._connect()) as database:
            names = {key: name for key, name, _ in _topic_rows(database) if name in topics}
            wanted = ", ".join(map(str, names))
            query = f"SELECT {_COLUMNS} FROM messages WHERE topic_id IN ({wanted})"
            newest = -1
            try:
                for row, recorded, topic, data in database.execute(f"{query} ORDER BY timestamp"):
                    newest = max(newest, row)
                    yield Serialised(recorded, names[topic], data)
            except sqlite3.DatabaseError:
                # The index of times is often lost before the rows are: go on in the order of writing.
                while found := database.execute(f"{query} AND rowid > ? ORDER BY rowid LIMIT 1", (newest,)).fetchone():
                    if found[0] <= newest:  # A damaged table can lead back to the same row for ever.
                        break
                    newest, recorded, topic, data = found
                    yield Serialised(recorded, names[topic], data)
                raise

    def _connect(self) -> sqlite3.Connection:
        # "immutable" leaves no lock files in the bag, but would miss rows that are still in a write-ahead log.
        access = "mode=ro" if Path(f"{self._path}-wal").exists() else "immutable=1"
        database = sqlite3.connect(f"{self._path.absolute().as_uri()}?{access}", uri=True, check_same_thread=False)
        # Without this SQLite refuses a file that is shorter than its header says. Nothing is written.
        database.execute("PRAGMA writable_schema = ON")
        # Each page is read once, and a larger cache would only push the tracker's data out of the processor's.
        database.execute("PRAGMA cache_size = 16")
        return database


def _topic_rows(database: sqlite3.Connection) -> list[tuple[int, str, str]]:
    """SQLite does not enforce the types of columns, so a damaged file may hold anything."""
    rows = database.execute("SELECT id, name, type FROM topics")
    return [row for row in rows if tuple(map(type, row)) == (int, str, str)]
