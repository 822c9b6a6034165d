"""One recording's labels in an SQLite file.

Each call opens its own connection. So any thread may call, nothing stays locked between edits,
and a store that was restored or unplugged meanwhile is noticed.
"""

import json
import os
import secrets
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from facesieve.core.errors import FacesieveError
from facesieve.core.geometry import Box
from facesieve.core.labels.faces import Face, FrameLabels, Origin

FORMAT_VERSION = 1
APPLICATION_ID = 0x46534C42  # "FSLB"
LOCK_WAIT_S = 2.0

_SCHEMA = f"""
    BEGIN;
    PRAGMA application_id = {APPLICATION_ID};
    PRAGMA user_version = {FORMAT_VERSION};
    CREATE TABLE store (identity TEXT NOT NULL);
    CREATE TABLE frames (
        id TEXT PRIMARY KEY,
        content TEXT NOT NULL,
        checksum INTEGER NOT NULL,
        revision INTEGER NOT NULL
    ) WITHOUT ROWID;
    CREATE INDEX frames_by_revision ON frames (revision);
    INSERT INTO store VALUES (lower(hex(randomblob(16))));
    COMMIT;
"""


class DamagedStore(FacesieveError):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(
            f"The label store {path} is damaged ({cause}). It was left as it is: restore a backup."
        )
        self.path = path


class Picture(NamedTuple):
    """What labels were drawn on. While its file keeps its `stamp`, it is not hashed again."""

    size: tuple[int, int]
    content_hash: str
    stamp: str


class StoredFrame(NamedTuple):
    labels: FrameLabels  # in the pixels of the picture as stored, however it is displayed
    picture: Picture


class Revision(NamedTuple):
    identity: str  # changes when the file is replaced by a backup
    number: int  # rises with each write


class LabelStore:
    def __init__(self, path: Path) -> None:
        self.path = path

    def create(self, *, copy_of: "LabelStore | None" = None) -> None:
        """Appears whole or not at all, and leaves alone a store that another window has made."""
        temporary = self.path.with_name(f".{secrets.token_hex(4)}.partial")
        try:
            with self._explained():
                temporary.touch()  # SQLite's own would never let a colleague's group write
            with self._explained(), closing(sqlite3.connect(temporary)) as database:
                if copy_of is None:
                    database.executescript(_SCHEMA)
                else:
                    with copy_of._opened() as source:
                        source.backup(database)
                    database.executescript("UPDATE store SET identity = lower(hex(randomblob(16)))")
            with self._explained():
                _publish(temporary, self.path)
        finally:
            with suppress(OSError):
                temporary.unlink()

    def check(self) -> None:
        """Raise unless the file's structure is sound."""
        with self._opened() as database:
            (verdict,) = database.execute("PRAGMA integrity_check(1)").fetchone()
        if verdict != "ok":
            raise DamagedStore(self.path, verdict.splitlines()[-1])

    def revision(self) -> Revision:
        with self._opened() as database:
            row = database.execute(
                "SELECT identity, (SELECT coalesce(max(revision), 0) FROM frames) FROM store"
            ).fetchone()
        if row is None:
            raise DamagedStore(self.path, "it has no identity")
        return Revision(*row)

    def get(self, frame_id: str) -> StoredFrame | None:
        with self._opened() as database:
            return self._get(database, frame_id)

    def read(self, *, since: int = 0, limit: int = -1) -> dict[str, StoredFrame]:
        """The frames written after revision number `since`."""
        with self._opened() as database:
            rows = database.execute(
                "SELECT id, content, checksum FROM frames WHERE revision > ? LIMIT ?",
                (since, limit),
            ).fetchall()
        return {row[0]: self._decode(*row) for row in rows}

    def update(
        self, frame_ids: Iterable[str], change: Callable[[str, StoredFrame | None], StoredFrame]
    ) -> int:
        """Replace each frame by `change` of what is stored now, in one transaction.

        Returns the new revision number.
        """
        with self._opened() as database:
            database.execute("PRAGMA synchronous = EXTRA")
            database.execute("BEGIN IMMEDIATE")
            (revision,) = database.execute(
                "SELECT coalesce(max(revision), 0) + 1 FROM frames"
            ).fetchone()
            for frame_id in frame_ids:
                content = _encode(change(frame_id, self._get(database, frame_id)))
                database.execute(
                    "INSERT OR REPLACE INTO frames VALUES (?, ?, ?, ?)",
                    (frame_id, content, _checksum(frame_id, content), revision),
                )
            database.execute("COMMIT")
        return revision

    def _get(self, database: sqlite3.Connection, frame_id: str) -> StoredFrame | None:
        query = "SELECT id, content, checksum FROM frames WHERE id = ?"
        row = database.execute(query, (frame_id,)).fetchone()
        return None if row is None else self._decode(*row)

    def _decode(self, frame_id: str, content: str, checksum: int) -> StoredFrame:
        # SQLite checks its own structure, but would return a flipped digit as a coordinate.
        if checksum != _checksum(frame_id, content):
            raise DamagedStore(self.path, f"the labels of {frame_id} fail their checksum")
        frame = json.loads(content)
        faces = tuple(
            Face(
                Box(*face["box"]),
                face["right_eye"] and tuple(face["right_eye"]),
                face["left_eye"] and tuple(face["left_eye"]),
                face["ignore"],
                Origin(face["origin"]),
                face["labeller"],
                face.get("person", ""),
                face.get("attributes", {}),
                face.get("id", ""),
            )
            for face in frame["faces"]
        )
        labels = FrameLabels(faces, frame["checked"], frame["flagged"], frame["note"])
        return StoredFrame(
            labels, Picture(tuple(frame["size"]), frame["content_hash"], frame["stamp"])
        )

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        # The default rollback journal is kept: a write-ahead log is unsafe on network shares.
        # A Windows share's host must be part of the path, as SQLite takes none in an address.
        location = self.path.absolute().as_uri().removeprefix("file:")
        address = f"file:{'' if location.startswith('///') else '//'}{location}?mode=rw"
        with (
            self._explained(),
            closing(
                sqlite3.connect(address, uri=True, timeout=LOCK_WAIT_S, isolation_level=None)
            ) as database,
        ):
            if database.execute("PRAGMA application_id").fetchone() != (APPLICATION_ID,):
                raise DamagedStore(self.path, "it is empty, or another kind of file")
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise FacesieveError(
                    f"The label store {self.path} has format version {version}, and this "
                    f"Facesieve reads up to {FORMAT_VERSION}. Update Facesieve to open it."
                )
            yield database

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise FacesieveError(f"Cannot write {self.path}: {error.strerror or error}") from error
        except UnicodeDecodeError as error:
            raise DamagedStore(self.path, "it holds garbled text") from error
        except sqlite3.Error as error:
            raise _explain(self.path, error) from error


def _explain(path: Path, error: sqlite3.Error) -> FacesieveError:
    name = getattr(error, "sqlite_errorname", "SQLITE_ERROR")
    if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")):
        return DamagedStore(path, error)
    if name.startswith("SQLITE_BUSY") or "LOCK" in name:
        advice = (
            "Close the program that holds it. If this drive cannot lock files, keep the labels "
            "on another with --store FOLDER."
        )
    elif name.startswith("SQLITE_CANTOPEN"):
        advice = "Check that its drive is connected, and that it was not moved or deleted."
    else:
        advice = "Check that its drive has free space, and that you may write there."
    return FacesieveError(f"Cannot use the label store {path}: {error}. {advice}")


def _publish(temporary: Path, target: Path) -> None:
    try:
        os.link(temporary, target)  # unlike a rename, this never replaces
    except OSError:
        if not target.exists():  # FAT and some shares have no links
            temporary.rename(target)


def _checksum(frame_id: str, content: str) -> int:
    return zlib.crc32(f"{frame_id}\n{content}".encode())


def _encode(frame: StoredFrame) -> str:
    labels = frame.labels
    faces = [
        {
            "box": face.box,
            "right_eye": face.right_eye,
            "left_eye": face.left_eye,
            "ignore": bool(face.ignore),
            "origin": face.origin,
            "labeller": face.labeller,
            "person": face.person,
            "attributes": dict(face.attributes),
            "id": face.id,
        }
        for face in labels.faces
    ]
    content = {
        "faces": faces,
        "checked": bool(labels.checked),
        "flagged": bool(labels.flagged),
        "note": labels.note,
        **frame.picture._asdict(),
    }
    return json.dumps(content, separators=(",", ":"), default=float)
