"""The attributes that a user declares for faces, beyond the fixed ones."""

import math
from dataclasses import dataclass
from enum import StrEnum

from facesieve.core.labels.faces import AttributeValue

_FLAGS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


class AttributeKind(StrEnum):
    TEXT = "text"
    FLAG = "flag"
    CHOICE = "choice"
    NUMBER = "number"


@dataclass(frozen=True)
class Attribute:
    """A face that lacks an attribute has no value for it. An undeclared one holds text."""

    name: str
    kind: AttributeKind = AttributeKind.TEXT
    choices: tuple[str, ...] = ()

    def parsed(self, value: AttributeValue) -> AttributeValue:
        """The value in this attribute's type, from text too. Raises ValueError if it is none."""
        if self.kind == AttributeKind.FLAG:
            flag = _FLAGS.get(as_text(value).strip().casefold())
            if flag is None:
                raise ValueError(f"{self.name} is '{value}', and not 1 or 0")
            return flag
        if self.kind == AttributeKind.NUMBER:
            try:
                number = float(value)
            except ValueError:
                number = math.nan
            if not math.isfinite(number):
                raise ValueError(f"{self.name} is '{value}', and not a number")
            return number
        text = as_text(value)
        if self.kind == AttributeKind.CHOICE and text not in self.choices:
            raise ValueError(f"{self.name} is '{value}', and not one of {', '.join(self.choices)}")
        return text


def as_text(value: AttributeValue) -> str:
    """A flag as 1 or 0, and a whole number without a point."""
    return value if isinstance(value, str) else repr(float(value)).removesuffix(".0")
