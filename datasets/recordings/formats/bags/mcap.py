"""The container MCAP: records of an operation, a length and content."""

import os
import struct
from typing import BinaryIO

from facesieve.datasets.recordings.formats.bags.records import (
    BagMessage,
    BagMessages,
    Chunk,
    Topic,
    Topics,
    checked_name,
    scan_chunk,
    span_reader,
    take,
    while_records,
)

_MAGIC = b"\x89MCAP0\r\n"
_FOOTER, _SCHEMA, _CHANNEL, _MESSAGE, _CHUNK = 2, 3, 4, 5, 6
_MESSAGE_HEADER = struct.Struct("<H4xQ8x")


def messages(path: str, damage: list[str]) -> BagMessages:
    with open(path, "rb") as file:  # noqa: PTH123
        if file.read(len(_MAGIC)) != _MAGIC:
            raise ValueError("it is not an MCAP file")
        yield from _McapScanner(path, damage).scan(file, os.fstat(file.fileno()).st_size, None)


class _McapScanner:
    def __init__(self, path: str, damage: list[str]) -> None:
        self._path, self._damage = path, damage
        self._kinds: dict[bytes, str] = {}
        self._topics = Topics()

    def scan(self, file: BinaryIO, end: int, chunk: Chunk | None) -> BagMessages:
        for _ in while_records(file, end, chunk):
            operation, length = struct.unpack("<BQ", take(file, 9))
            after = file.tell() + length
            if operation == _FOOTER:
                return
            if not operation:
                raise ValueError("a record's header is damaged")
            if operation == _CHUNK and chunk is None:
                (unpacked,), compression = struct.unpack("<16xQ4x", take(file, 28)), _text(file)
                packed, start = struct.unpack("<Q", take(file, 8))[0], file.tell()
                if not compression:
                    continue  # its records follow
                inner = Chunk(compression, start, min(packed, end - start), unpacked)
                yield from scan_chunk(self._path, inner, self.scan, self._damage)
            elif after > end:
                raise EOFError
            elif operation == _SCHEMA:
                schema = take(file, 2)
                self._kinds[schema] = checked_name(_text(file))
            elif operation == _CHANNEL:
                channel, schema = struct.unpack("<H2s", take(file, 4))
                topic = Topic(_text(file), self._kinds.get(schema, ""), _text(file))
                self._topics.declare(channel, topic)
            elif operation == _MESSAGE:
                channel, time = _MESSAGE_HEADER.unpack(take(file, _MESSAGE_HEADER.size))
                start = file.tell()
                if (known := self._topics.get(channel)) and start <= after:
                    first = span_reader(file, start, after - start)
                    yield BagMessage(known, time, start, after - start, chunk, first)
            file.seek(min(after, end))


def _text(file: BinaryIO) -> str:
    return take(file, struct.unpack("<I", take(file, 4))[0]).decode(errors="replace")
