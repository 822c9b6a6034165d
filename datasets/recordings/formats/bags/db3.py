"""The SQLite container of ROS 2: a table of topics, and one of messages."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from facesieve.datasets.files.reading import check_bytes
from facesieve.datasets.recordings.formats.bags.records import (
    BagMessage,
    BagMessages,
    Topic,
    Topics,
)


@contextmanager
def _opened(path: str) -> Iterator[sqlite3.Connection]:
    # An interrupted recorder leaves its last messages in the log, which `immutable` would ignore.
    log = Path(f"{path}-wal")
    mode = "mode=ro" if log.is_file() and log.stat().st_size else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{Path(path).absolute().as_uri()}?{mode}", uri=True)) as bag:
            bag.execute("PRAGMA writable_schema = ON")  # or a file that was cut would not open
            yield bag
    except sqlite3.Error as error:
        raise ValueError(f"SQLite says: {error}") from error


def messages(path: str, _damage: list[str]) -> BagMessages:
    with _opened(path) as bag:
        tables = {
            row[0] for row in bag.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        }
        if not {"topics", "messages"} <= tables:  # a view could compute for ever
            raise ValueError("it lacks the tables of a ROS 2 bag")
        rows = bag.execute("SELECT id, name, type, serialization_format FROM topics")
        topics = Topics()
        for key, *names in rows:
            topics.declare(key, Topic(*map(str, names)))
        query = "SELECT rowid, topic_id, CAST(timestamp AS INTEGER), length(data) FROM messages"
        for row, key, time, length in bag.execute(query):
            if (topic := topics.get(key)) and length and time is not None:
                yield BagMessage(topic, time, row, length, None, partial(_first, bag, row))


def read_row(path: str, row: int, length: int) -> bytes:
    check_bytes(length)
    with _opened(path) as bag:
        return _first(bag, row, length)


def _first(bag: sqlite3.Connection, row: int, count: int) -> bytes:
    with bag.blobopen("messages", "data", row, readonly=True) as blob:
        return blob.read(count)
