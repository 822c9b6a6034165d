"""The analysis cache: a disposable store of bytes by key, shared by all runs and windows.

Whatever goes wrong with it, the answer is a miss. It never raises, and never serves damaged bytes.
"""

import sqlite3
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import xxhash

from facesieve.core.folders import user_folder

LIMIT_BYTES = 2_000_000_000
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


def default_cache_file() -> Path:
    return user_folder("cache") / "analysis.sqlite"


class Cache:
    """Thread-safe. Past its limit, the entries that were written first go."""

    def __init__(self, file: Path, *, limit: int = LIMIT_BYTES) -> None:
        self.file = file
        self._limit = limit
        self._unchecked_bytes = limit  # so that the first write checks the size
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None

    def get(self, key: str) -> bytes | None:
        with self._forgiving():
            query = "SELECT value, checksum FROM entries WHERE key = ?"
            for value, checksum in self._database().execute(query, (key,)).fetchall():
                if isinstance(value, bytes) and checksum == _checksum(key, value):
                    return value
        return None

    def update(self, entries: Mapping[str, bytes]) -> None:
        """In one transaction, which costs little more for many entries than for one."""
        if not entries:
            return
        rows = [(key, value, _checksum(key, value)) for key, value in entries.items()]
        with self._forgiving():
            with (database := self._database()):
                database.execute("BEGIN IMMEDIATE")
                database.executemany("REPLACE INTO entries VALUES (?, ?, ?)", rows)
            self._unchecked_bytes += sum(map(len, entries.values()))
            if self._unchecked_bytes > self._limit / 100:
                self._unchecked_bytes = 0
                self._evict(database)

    def close(self) -> None:
        with self._forgiving():
            self._disconnect()

    def _database(self) -> sqlite3.Connection:
        if self._connection is None:
            self.file.parent.mkdir(parents=True, exist_ok=True)
            self._connection = sqlite3.connect(
                self.file, timeout=5, isolation_level=None, check_same_thread=False
            )
            self._connection.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"
                "CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, value, checksum)"
            )
        return self._connection

    def _evict(self, database: sqlite3.Connection) -> None:
        used = (
            "SELECT (page_count - freelist_count) * page_size"
            " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        )
        oldest_tenth = (
            "DELETE FROM entries"
            " WHERE rowid <= (SELECT min(rowid) + (max(rowid) - min(rowid)) / 10 FROM entries)"
        )
        while database.execute(used).fetchall()[0][0] > self._limit:
            if not database.execute(oldest_tenth).rowcount:
                break

    def _disconnect(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            connection.close()

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except (OSError, sqlite3.Error, UnicodeDecodeError) as error:
                # SQLite quotes a damaged schema in its message, which then fails to decode.
                code = getattr(error, "sqlite_errorcode", 0) & 0xFF
                with suppress(OSError, sqlite3.Error):
                    self._disconnect()
                    if code in _DAMAGED or isinstance(error, UnicodeDecodeError):
                        for suffix in ("", "-wal", "-shm"):
                            Path(f"{self.file}{suffix}").unlink(missing_ok=True)


def _checksum(key: str, value: bytes) -> bytes:
    return xxhash.xxh3_64_digest(key.encode() + value)
