"""Wording that every layer shares."""


def counted(number: int, noun: str) -> str:
    """As in "1 frame", "1,200 frames" and "2 boxes"."""
    return f"{number:,} {noun}" + ("" if number == 1 else "es" if noun.endswith("x") else "s")
