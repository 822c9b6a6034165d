"""Methods and numbers in words, the same in the window, the commands and the report."""

from facesieve.core.pipeline.registry import registry

NOTHING = "–"


def method_title(name: str) -> str:
    """What a detector or filter does, as in "Real size"."""
    return (registry().detectors.get(name) or registry().filters[name]).title


def method_text(name: str) -> str:
    """The title and then the short name, as in "Real size (SIZE)"."""
    title = method_title(name)
    return title if title.lower() == name else f"{title} ({name.upper()})"


def number_text(value: float, digits: int = 4) -> str:
    """With at most `digits` significant digits, and never as "-0"."""
    return f"{value:.0f}" if 10 ** (digits - 1) <= abs(value) < 1e7 else f"{value + 0.0:.{digits}g}"


def percent(share: float | None) -> str:
    """Only all is 100%, and only none is 0%."""
    if share is None:
        return NOTHING
    return f"{min(max(share, 0.001), 0.999) if 0 < share < 1 else share:.1%}"


def signed(change: float, spec: str = ",") -> str:
    text = format(abs(change), spec)
    return text if float(text.replace(",", "")) == 0 else f"{'+' if change > 0 else '−'}{text}"
