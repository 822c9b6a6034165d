"""Writes docs/api.md from the docstrings of the public names. Run it after changing one."""

import ast
import enum
import inspect
import re
import textwrap
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import facesieve

PAGE = Path(__file__).resolve().parents[1] / "docs" / "api.md"
INTRODUCTION = """# API reference

These are the names that `import facesieve` offers. `scripts/api_reference.py` writes this page from
their docstrings. Pixels count from 0, with a pixel's centre on whole numbers. Left and right are
the subject's. For examples, see [Python](python.md).
"""
# They are public for the rest of Facesieve, and no promise to users.
INTERNAL = {
    "Box": {"slices"},
    "Candidate": {"settings"},
    "Comparison": {"of"},
    "Dataset": {"position_of"},
    "DatasetLabels": {
        *("all_decisions", "answer", "change", "errors", "files"),
        *("has_acceptable_offers", "hash_pictures", "notices", "place_of", "poll", "redeclare"),
        *("look_again", "require_readable", "roll_back", "saved", "strays", "unreadable_stores"),
    },
    "Frame": {"content_hash", "unchecked"},
    "Lane": {"could_be_at", "heads", "loose_ends", "missing"},
    "OpenOptions": {"settings"},
    "Preset": {"enabled_parts"},
    "Search": {"given"},
    "Result": {"judgement", "snapshot"},
}


def page() -> str:
    names = sorted(facesieve.__all__, key=str.lower)
    index = ", ".join(f"[`{name}`](#{name.lower()})" for name in names)
    blocks = [block for name in names for block in _entry(name, getattr(facesieve, name))]
    return "\n\n".join([INTRODUCTION.rstrip(), index, *filter(None, blocks)]) + "\n"


def _entry(name: str, thing: Any) -> Iterator[str]:
    yield f"## {name}"
    if not inspect.isclass(thing):
        yield from (_signature(name, thing), _markdown(inspect.getdoc(thing)))
        return
    text = inspect.getdoc(thing) or ""
    if "__init__" in vars(thing) and "\nParameters\n" in text:
        yield _signature(name, thing)
    yield _markdown(text)
    internal = INTERNAL.get(name, ())
    if "\n---" not in text:
        yield _table("Field", [row for row in _fields(thing) if row[0] not in {"_", *internal}])
    ours = [base for base in thing.__mro__[::-1] if base.__module__.startswith("facesieve")]
    for title, member in {k: v for base in ours for k, v in vars(base).items()}.items():
        if title in internal or (title.startswith("_") and title != "__call__"):
            continue
        if isinstance(member, property | cached_property) and member.__doc__:
            yield from (f"### {name}.{title}", _markdown(inspect.getdoc(member)))
        elif inspect.isfunction(getattr(member, "__func__", member)) and member.__doc__:
            yield from (f"### {name}.{title}", _signature(title, getattr(thing, title)))
            yield _markdown(inspect.getdoc(member))


def _signature(name: str, function: Any) -> str:
    """Without types, which the docstring gives in words."""
    words = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and "*" not in words:
            words.append("*")
        word = str(parameter.replace(annotation=parameter.empty))
        words.append(re.sub(r"=(<.*>|\w+\(.*\))$", "=...", word))
    listed = ", ".join(word for word in words if word != "self")
    lines = textwrap.fill(f"{name}({listed})", 100, subsequent_indent="    ")
    return f"```\n{lines}\n```"


def _fields(kind: type) -> Iterator[tuple[str, str, str]]:
    """Each field or member, with its type and default, and the comment on its line."""
    source = textwrap.dedent(inspect.getsource(kind))
    for node in ast.parse(source).body[0].body:
        comment = source.splitlines()[node.end_lineno - 1].partition("  # ")[2]
        if isinstance(node, ast.AnnAssign):
            is_plain = node.value and not isinstance(node.value, ast.Call | ast.Lambda)
            default = f" = {ast.unparse(node.value)}" if is_plain else ""
            yield node.target.id, f"`{ast.unparse(node.annotation)}{default}`", comment
        elif isinstance(node, ast.Assign) and issubclass(kind, enum.Enum):
            yield node.targets[0].id, ast.unparse(node.value), comment


def _markdown(docstring: str | None) -> str:
    """A section of numpy's convention becomes a table."""
    prose, *sections = re.split(r"\n\n(\w+)\n-{3,}\n", docstring or "")
    blocks = [prose]
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        rows = []
        for item in re.split(r"\n(?=\S)", body.strip()):
            head, _, meaning = item.partition("\n")
            name, _, kind = head.partition(" : ")
            if title == "Returns" and not kind:
                name, kind = "", name
            rows.append((name, kind, " ".join(meaning.split())))
        blocks.append(_table(title, rows))
    return "\n\n".join(blocks)


def _table(title: str, rows: list[tuple[str, str, str]]) -> str:
    lines = [f"| {title} | Type | Meaning |", "|---|---|---|"]
    for name, kind, meaning in rows:
        cells = name and f"`{name}`", kind, meaning
        lines.append("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |")
    return "\n".join(lines) if rows else ""


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
