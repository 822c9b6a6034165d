"""Label files as JSON and XML, with errors that name the file and the cause."""

import json
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, indent, tostring

from facesieve.datasets.files.reading import read_bytes, read_text, reading


def read_json(path: Path) -> Any:
    with reading(path):
        return json.loads(read_text(path))


def read_xml(path: Path) -> Element:
    """A file that declares entities is refused."""
    from defusedxml import ElementTree

    with reading(path):
        return ElementTree.fromstring(read_bytes(path))


def xml_bytes(root: Element) -> bytes:
    indent(root)
    return tostring(root, encoding="utf-8", xml_declaration=True) + b"\n"
