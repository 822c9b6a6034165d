"""A correction to a recording's settings that its faces suggest."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Advice:
    """`settings` are the saved choices that correct it, and `flags` do so for one run."""

    finding: str
    settings: dict[str, object]
    flags: str

    @property
    def message(self) -> str:
        """For the command line."""
        return f"{self.finding} Try {self.flags}."
