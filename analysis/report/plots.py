"""The report's plots, as SVG that takes its colours of text and lines from the page."""

from html import escape

import numpy as np

from facesieve.core.evaluation.bounds import Quantity, round_steps
from facesieve.core.evaluation.curves import Chart
from facesieve.core.evaluation.histograms import bars
from facesieve.core.evaluation.wording import method_title, number_text
from facesieve.core.pipeline.preset import Limits

KINDS = ("face", "false", "other")  # the page's classes for a histogram's rows


def chart_svg(chart: Chart) -> str:
    left, top, right, bottom = 52, 10, 560, 290
    xs, ys = (np.concatenate([getattr(one, axis) for one in chart.series]) for axis in "xy")
    widest, lowest = chart.x_end or float(xs.max()) or 1.0, min(10 * (float(ys.min()) // 10), 90)

    def across(x: float) -> float:
        return left + (right - left) * x / widest

    def down(y: float) -> float:
        return bottom - (bottom - top) * (y - lowest) / (100 - lowest)

    parts = [_text((left + right) / 2, bottom + 34, chart.x_label)]
    parts.append(f'<g transform="rotate(-90)">{_text(-(top + bottom) / 2, 14, chart.y_label)}</g>')
    for x in round_steps(0, widest):
        parts += [_rule(across(x), top, across(x), bottom), _text(across(x), bottom + 16, f"{x:g}")]
    for y in round_steps(lowest, 100):
        parts += [_rule(left, down(y), right, down(y)), _text(left - 16, down(y) + 4, f"{y:g}")]
    for place, series in enumerate(chart.series):
        path = " ".join(
            f"{across(x):.1f},{down(y):.1f}" for x, y in zip(series.x, series.y, strict=True)
        )
        colour, y = series.colour or "currentColor", top + 10 + 18 * place
        dashes = ("none", "7 3", "2 4")[place % 3] if series.colour else "none"
        width = 9 if len(series.x) == 1 else 2
        parts.append(
            f'<g fill="none" stroke="{colour}" stroke-width="{width}" stroke-dasharray="{dashes}" '
            f'stroke-linecap="round"><polyline points="{path} {path.split()[-1]}"/>'
            f'<path d="M{right + 14},{y}h{0 if width > 2 else 20}"/></g>'
            f'<text x="{right + 40}" y="{y + 4}">{escape(series.name)}</text>'
        )
    return _svg(860, 332, chart.title, parts)


def histogram_svg(quantity: Quantity, counts: np.ndarray, limits: Limits) -> str:
    left, top, width, height = 22, 38, 280, 120
    bottom, method = top + height, method_title(quantity.part)
    parts = [
        f'<text x="{left}" y="14" font-weight="600">{escape(method)}</text>',
        f'<text x="{left}" y="30">{escape(quantity.title)}</text>',
    ]
    for kind, boxes in reversed(list(zip(KINDS, bars(counts), strict=True))):
        placed = boxes * (width, height, width, height) + (left, top, 0, 0)
        path = "".join(f"M{x:.1f},{y:.1f}h{w:.1f}v{h:.1f}h-{w:.1f}z" for x, y, w, h in placed)
        parts.append(f'<path class="{kind}" d="{path}"/>')
    for tick in quantity.ticks:
        parts.append(
            _text(left + width * float(quantity.position(tick)), bottom + 15, number_text(tick))
        )
    for limit in filter(np.isfinite, limits):
        x = left + width * float(quantity.position(limit).clip(0, 1))
        parts.append(
            f'<path d="M{x:.1f},{top}V{bottom}" stroke="currentColor" stroke-width="1.5"/>'
        )
    return _svg(
        320, 192, f"{method}: {quantity.title}", [_rule(left, bottom, left + width, bottom), *parts]
    )


def _svg(width: int, height: int, title: str, parts: list[str]) -> str:
    size = f'width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
    return f'<svg {size} role="img" aria-label="{escape(title)}">{"".join(parts)}</svg>'


def _rule(x1: float, y1: float, x2: float, y2: float) -> str:
    return f'<path class="rule" d="M{x1:.1f},{y1:.1f}L{x2:.1f},{y2:.1f}"/>'


def _text(x: float, y: float, text: str) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="middle">{escape(text)}</text>'
