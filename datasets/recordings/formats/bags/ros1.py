"""The container of ROS 1: records of a header with named fields, and data."""

import os
import struct
from contextlib import suppress
from typing import BinaryIO

from facesieve.datasets.recordings.formats.bags.records import (
    BagMessage,
    BagMessages,
    Chunk,
    Topic,
    Topics,
    scan_chunk,
    span_reader,
    take,
    while_records,
)

_MAGIC = b"#ROSBAG V2.0\n"
_MESSAGE, _BAG_HEADER, _CHUNK, _CONNECTION = b"\2", b"\3", b"\5", b"\7"


def messages(path: str, damage: list[str]) -> BagMessages:
    with open(path, "rb") as file:  # noqa: PTH123
        if file.read(len(_MAGIC)) != _MAGIC:
            raise ValueError("it is not a ROS bag of version 2.0")
        yield from _Ros1Scanner(path, damage).scan(file, os.fstat(file.fileno()).st_size, None)


class _Fields(dict[bytes, bytes]):
    def __init__(self, data: bytes) -> None:
        at = 0
        while at < len(data):
            end = at + 4 + int.from_bytes(data[at : at + 4], "little")
            name, equals, value = data[at + 4 : end].partition(b"=")
            if not equals:
                raise ValueError("a record's header is damaged")
            self[name], at = value, end

    def __missing__(self, name: bytes) -> bytes:
        raise ValueError(f"a record lacks its field {name.decode()}")

    def number(self, name: bytes) -> int:
        return int.from_bytes(self[name], "little")

    def text(self, name: bytes) -> str:
        return self[name].decode(errors="replace")


class _Ros1Scanner:
    def __init__(self, path: str, damage: list[str]) -> None:
        self._path, self._damage = path, damage
        self._topics = Topics()

    def scan(self, file: BinaryIO, end: int, chunk: Chunk | None) -> BagMessages:
        for _ in while_records(file, end, chunk):
            fields, start, length = _record(file)
            operation = fields[b"op"]
            if operation == _CHUNK and chunk is None:
                if (compression := fields.text(b"compression")) == "none":
                    continue  # its records follow, also where its length was never filled in
                length = min(length or end, end - start)
                inner = Chunk(compression, start, length, fields.number(b"size"))
                yield from scan_chunk(self._path, inner, self.scan, self._damage)
            elif start + length > end:
                raise EOFError
            elif operation == _MESSAGE and (topic := self._topics.get(fields[b"conn"])):
                whole, part = divmod(fields.number(b"time"), 2**32)[::-1]
                first = span_reader(file, start, length)
                yield BagMessage(topic, whole * 10**9 + part, start, length, chunk, first)
            elif operation == _CONNECTION:
                self._connect(fields, take(file, length))
            elif operation == _BAG_HEADER and 0 < fields.number(b"index_pos") < end:
                self._connect_ahead(file, fields.number(b"index_pos"))
            file.seek(start + length)

    def _connect(self, fields: _Fields, data: bytes) -> None:
        kind = _Fields(data).text(b"type")
        self._topics.declare(fields[b"conn"][:4], Topic(fields.text(b"topic"), kind, "ros1"))

    def _connect_ahead(self, file: BinaryIO, index: int) -> None:
        """Some writers name a topic only in the index, after its messages."""
        file.seek(index)
        with suppress(ValueError, EOFError):
            while (record := _record(file))[0][b"op"] == _CONNECTION:
                self._connect(record[0], take(file, record[2]))


def _record(file: BinaryIO) -> tuple[_Fields, int, int]:
    """Its header, and where and how long its data are."""
    header = take(file, struct.unpack("<I", take(file, 4))[0] + 4)
    return _Fields(header[:-4]), file.tell(), int.from_bytes(header[-4:], "little")
