"""A table of figures, for the window, the commands and the report. A count knows its examples."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from facesieve.core.evaluation.examples import Query
from facesieve.core.evaluation.judge import Judgement


class Cell(NamedTuple):
    text: str
    query: Query | None = None
    bar: float = 0.0  # from 0 to 1

    @classmethod
    def counting(cls, query: Query, judgement: Judgement) -> "Cell":
        return cls(f"{len(query.find(judgement)):,}", query)


@dataclass(frozen=True)
class Table:
    """Each row begins with its name, and may be shorter than the header."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""

    def lines(self) -> list[str]:
        """The header and the rows as aligned text."""
        rows = [[cell.text for cell in row] for row in self.rows]
        rows = [list(self.header)] * any(self.header) + rows
        widths = [max(map(len, column)) for column in zip_longest(*rows, fillvalue="")]
        return [
            "   ".join([name.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]).rstrip()
            for name, *rest in rows
        ]
