"""What the three containers of messages share: where a message lies, and unpacking a chunk."""

import io
import itertools
import sys
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, BinaryIO, NamedTuple

from facesieve.core.file_stamp import file_stamp
from facesieve.datasets.files.reading import check_bytes, read_span

MOST_CHUNK_BYTES = 2**28
MOST_HEADER_BYTES = 2**20
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_MOST_DAMAGED = 5
_MOST_RECORDS = 200_000
_MOST_TOPICS, _MOST_NAME_LETTERS = 10_000, 1000


class OverLimit(Exception):
    """Of a whole bag. Unlike damage, it is not passed over."""


class Topic(NamedTuple):
    """`kind` is the type's name, as in sensor_msgs/Image. `encoding` is ros1, cdr or another."""

    name: str
    kind: str
    encoding: str


class Topics:
    """Those that a file has declared so far, by the keys that its messages use."""

    def __init__(self) -> None:
        self._by_key: dict[object, Topic] = {}
        self._declared: set[tuple[object, Topic]] = set()

    def get(self, key: object) -> Topic | None:
        return self._by_key.get(key)

    def declare(self, key: object, topic: Topic) -> None:
        self._by_key[key] = Topic(*map(checked_name, topic))
        self._declared.add((key, topic))
        if len(self._declared) > _MOST_TOPICS:
            raise OverLimit(f"it is over the limit of {_MOST_TOPICS:,} topics")


def checked_name(name: str) -> str:
    if len(name) > _MOST_NAME_LETTERS:
        raise ValueError(f"a topic's name is over the limit of {_MOST_NAME_LETTERS:,} letters")
    return name


class Chunk(NamedTuple):
    """A compressed span of a file. `unpacked` is the size that it claims, or 0 if unknown."""

    compression: str
    start: int
    length: int
    unpacked: int


class BagMessage(NamedTuple):
    """`start` counts from that of the file or its `chunk`. In SQLite it is the row.

    `first(count)` gives the first bytes, until the next message is asked for.
    """

    topic: Topic
    time: int
    start: int
    length: int
    chunk: Chunk | None
    first: Callable[[int], bytes]


BagMessages = Iterator[BagMessage]


def while_records(file: BinaryIO, end: int, chunk: Chunk | None) -> Iterator[int]:
    """Counts until `file` has been read to `end`."""
    for number in itertools.count():
        if file.tell() >= end:
            return
        if chunk and number > _MOST_RECORDS:
            raise ValueError(f"a chunk is over the limit of {_MOST_RECORDS:,} records")
        yield number


def span_reader(file: BinaryIO, start: int, length: int) -> Callable[[int], bytes]:
    def first(count: int) -> bytes:
        file.seek(start)
        return file.read(min(count, length))

    return first


def take(file: BinaryIO, count: int) -> bytes:
    """The next bytes of a record's header."""
    check_bytes(count, MOST_HEADER_BYTES)
    if len(data := file.read(count)) < count:
        raise EOFError
    return data


def unpack(compression: str, data: bytes | memoryview, claimed: int = 0) -> bytes:
    """As much as there is, if the data are cut short."""
    if claimed > MOST_CHUNK_BYTES:
        raise ValueError(
            f"a chunk of {claimed >> 20} MiB is over the limit of {MOST_CHUNK_BYTES >> 20} MiB"
        )
    decompressor, damage = _decompressor(compression)
    limit = claimed or MOST_CHUNK_BYTES
    try:
        plain = decompressor.decompress(data, limit + 1)
    except damage as error:
        raise ValueError(f"a chunk's {compression} data are damaged") from error
    if len(plain) > limit:
        raise ValueError(f"a chunk unpacks to more than its limit of {limit} bytes")
    return plain


def _decompressor(compression: str) -> tuple[Any, type[Exception]]:
    if compression == "lz4":
        import lz4.frame

        return lz4.frame.LZ4FrameDecompressor(), RuntimeError
    if compression == "bz2":
        import bz2

        return bz2.BZ2Decompressor(), OSError
    if compression == "zstd":
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd
        return zstd.ZstdDecompressor(), zstd.ZstdError
    raise ValueError(f"the compression {compression!r} is not supported")


def read_chunk(path: str, chunk: Chunk) -> bytes:
    """A frame's colour and depth often share a chunk, so the last few are kept."""
    return _read_chunk(path, chunk, file_stamp(path))


@lru_cache(maxsize=2)
def _read_chunk(path: str, chunk: Chunk, _stamp: object) -> bytes:
    check_bytes(chunk.length, MOST_CHUNK_BYTES)
    return unpack(chunk.compression, read_span(path, chunk.start, chunk.length), chunk.unpacked)


def scan_chunk(
    path: str, chunk: Chunk, scan: Callable[[BinaryIO, int, Chunk], BagMessages], damage: list[str]
) -> BagMessages:
    """A damaged chunk costs only its own messages, but a file of nothing else is given up."""
    try:
        plain = read_chunk(path, chunk)
        yield from scan(io.BytesIO(plain), len(plain), chunk)
    except ValueError as error:
        damage.append(str(error))
        if len(damage) >= _MOST_DAMAGED:
            raise
