from dataclasses import replace
from types import SimpleNamespace

import pytest

from facesieve import Filter, Measurement
from facesieve.core.pipeline.registry import registry

FILTER = Filter("mine", "Mine", (Measurement("x", "X", "", (0, 1)),), lambda _: {"x": 0})


def named(name, *measurements):
    own = tuple(replace(FILTER.measurements[0], name=each) for each in measurements)
    return replace(FILTER, name=name, measurements=own)


@pytest.mark.parametrize(
    ("part", "problem"),
    [
        (named("left_eye", "x"), "column left_eye_x"),
        (named("z", "m"), "column z_m"),
        (named("mine", "verdict"), "column mine_verdict"),
        (named("mine", "x", "x"), "column mine_x"),
        (named("wav_upright", "haar"), "column wav_upright_haar"),
        (named("net", "x"), "'net' is taken"),
        (named("eyes", "x"), "'eyes' is taken"),
    ],
)
def test_a_plug_in_that_would_overwrite_something_is_refused(part, problem, monkeypatch):
    entries = {"facesieve.filters": [SimpleNamespace(value="mine:FILTER", load=lambda: part)]}
    monkeypatch.setattr(
        "facesieve.core.pipeline.registry.entry_points", lambda group: entries.get(group, [])
    )
    known = registry.__wrapped__()
    assert part.name not in known.filters and problem in known.problems[0]
