"""Attributes as the columns of a table, and as text."""

from collections.abc import Collection, Iterable

from facesieve.core.labels.faces import AttributeValue, Face
from facesieve.datasets.files.spreadsheet import column_key

_PREFIX = "attribute_"


def attribute_names(faces: Iterable[Face]) -> list[str]:
    """In the order of their first use."""
    return list(dict.fromkeys(name for face in faces for name in face.attributes))


def attribute_column(name: str, fixed: Collection[str]) -> str:
    """The attribute's own name, unless that would be read as one of the `fixed` columns."""
    return _PREFIX + name if _clashes(name, fixed) else name


def attribute_in(column: str, fixed: Collection[str]) -> str:
    """The inverse of `attribute_column`."""
    return column[len(_PREFIX) :] if _clashes(column, fixed) else column


def attribute_text(value: AttributeValue) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return value if isinstance(value, str) else repr(float(value)).removesuffix(".0")


def _clashes(name: str, fixed: Collection[str]) -> bool:
    key = column_key(name)
    while key.startswith(_PREFIX):
        key = key.removeprefix(_PREFIX)
    return key in fixed
