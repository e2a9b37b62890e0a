"""The charts on figures: pyplot's for `Result.plot`, and inline SVG for the page."""

import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from xml.etree import ElementTree

import matplotlib.style
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
lazy from matplotlib import pyplot

from featroles.analysis.record import Record
from featroles.report import answer, charts, neighbourhood
from featroles.report.style import RC
from featroles.report.wording import printable

MAX_RELATIONS = 24
GRID_COLUMNS = 4
INCHES = neighbourhood.WIDTH / 72


@dataclass(frozen=True)
class Panel:
    """One chart, not yet drawn."""

    draw: Callable[[Axes], None]
    size: tuple[float, float]
    description: str


def panels(record: Record) -> dict[str, list[Panel]]:
    """The charts that this result has the evidence for, by the name of their figure."""
    found = {}
    target = printable(record.target)
    if record.blanket:
        places = neighbourhood.layout(record)
        bottom, top = neighbourhood.limits(places)
        draw = partial(neighbourhood.draw, record=record, places=places)
        size = (INCHES, (top - bottom) / 72 + 0.1)
        found["neighbourhood"] = [Panel(draw, size, f"{target} and the columns of its blanket")]
    if len(rows := charts.relevance_rows(record).head(charts.MAX_BARS)):
        draw = partial(charts.draw_relevance, record=record, rows=rows)
        size = (INCHES, 1.0 + 0.26 * len(rows))
        found["relevance"] = [Panel(draw, size, "Unique and stand-alone relevance")]
    relations = {relation.column: relation for relation in record.relations if relation.series}
    for name in answer.ranked(record, relations)[:MAX_RELATIONS]:
        draw = partial(charts.draw_relation, record=record, relation=relations[name])
        size = (2.7, 2.15 if len(relations[name].series) == 1 else 2.6)
        panel = Panel(draw, size, f"{target} against {printable(name)}")
        found.setdefault("relations", []).append(panel)
    if record.curve:
        draw = partial(charts.draw_curve, record=record)
        found["curve"] = [Panel(draw, (INCHES, 2.8), "Held-out score against columns kept")]
    return found


def pyplot_figures(record: Record) -> list[Figure]:
    """One figure for each kind of chart. pyplot holds them, so `show` and notebooks find them."""
    figures = []
    with matplotlib.style.context(["default", RC]):
        for name, group in panels(record).items():
            figures.append(_fill(pyplot.figure(), group))
            figures[-1].set_label(name)
    return figures


def inline_svg(panel: Panel, prefix: str) -> Markup:
    """The chart as an ``<svg>`` element with no styles that leak, and ids that start `prefix`."""
    buffer = io.BytesIO()
    with matplotlib.style.context(["default", RC]), warnings.catch_warnings():
        # The browser draws the text, in a font that has the glyphs.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        _fill(Figure(), [panel]).savefig(buffer, format="svg", transparent=True)
    svg = ElementTree.fromstring(buffer.getvalue())
    for element in svg.iter():
        element.tag = element.tag.rpartition("}")[2]
        element[:] = [child for child in element if not child.tag.endswith(("style", "metadata"))]
        element.tail = None
        element.attrib = {
            key.rpartition("}")[2]: _prefixed(key, value, prefix)
            for key, value in element.items()
            if (element.tag, key) != ("g", "id")
        }
    svg.attrib = {"viewBox": svg.attrib["viewBox"], "role": "img", "aria-label": panel.description}
    return Markup(ElementTree.tostring(svg, encoding="unicode"))


def _prefixed(key: str, value: str, prefix: str) -> str:
    if key == "id":
        return prefix + value
    return value.replace("#", f"#{prefix}") if key.endswith(("href", "clip-path")) else value


def _fill(figure: Figure, group: list[Panel]) -> Figure:
    across = min(len(group), GRID_COLUMNS)
    down = -(-len(group) // across)
    width, height = max(panel.size for panel in group)
    figure.set_size_inches(width * across, height * down)
    figure.set_layout_engine("constrained")
    for panel, cell in zip(group, figure.subfigures(down, across, False).flat, strict=False):
        panel.draw(cell.add_subplot())
    return figure
