"""The picture of the target among the columns of its blanket."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch

from featroles.analysis.record import Edge, Record
from featroles.findings import Name
from featroles.report import answer
from featroles.report.style import INK, MUTED, VERDICT_COLOURS, label

MAX_NODES = 20

# In points.
WIDTH = 410
BOX_WIDTH, BOX_HEIGHT = 108, 29
PITCH = 37
SIDE = (WIDTH - BOX_WIDTH) / 2 - 2

Point = tuple[float, float]

_ROLE_WORDS = {"neighbour": "cause or effect"}
_LINES: dict[str, dict[str, Any]] = {
    "directed": {"arrowstyle": "-|>", "color": INK},
    "undirected": {"arrowstyle": "-", "color": MUTED},
    "hidden": {"arrowstyle": "-", "color": MUTED, "linestyle": (0, (4, 3))},
}


def layout(record: Record) -> dict[Name, Point]:
    """Causes on the left, effects on the right, and spouses under the target, facing the effects.

    The other columns fill whichever side is shorter.
    """
    names = answer.ranked(record, record.blanket)[:MAX_NODES]
    left = [name for name in names if name in record.causes]
    right = [name for name in names if name in record.effects]
    spouses = [name for name in names if name in record.spouses]
    for name in names:
        if name not in (*left, *right, *spouses):
            (left if len(left) <= len(right) else right).append(name)
    # A column that a spouse points at goes to the bottom, where that line crosses no other.
    shared = {end for e in _edges(record) if _touches(e, spouses) for end in (e.tail, e.head)}
    places = {record.target: (0.0, 0.0)}
    for x, side in ((-SIDE, left), (SIDE, right)):
        for k, name in enumerate(sorted(side, key=shared.__contains__)):
            places[name] = (x, PITCH * ((len(side) - 1) / 2 - k))
    for k, name in enumerate(spouses):
        places[name] = (0.0, -PITCH * (k + 1.5))
    return places


def limits(places: dict[Name, Point]) -> tuple[float, float]:
    """The bottom and the top of the picture."""
    heights = [y for _, y in places.values()]
    return min(heights) - PITCH / 2, max(heights) + PITCH / 2


def draw(ax: Axes, record: Record, places: dict[Name, Point]) -> None:
    ax.set(xlim=(-WIDTH / 2, WIDTH / 2), ylim=limits(places))
    ax.set_axis_off()
    for edge in _edges(record):
        if edge.tail in places and edge.head in places:
            _draw_edge(ax, places[edge.tail], places[edge.head], edge.kind)
    for name, (x, y) in places.items():
        if name == record.target:
            colour, fill, ink, caption = "white", INK, "white", "target"
        else:
            verdict, role = record.table.loc[[name], ["relevance", "role"]].iloc[0]
            (colour, fill), ink = VERDICT_COLOURS[verdict], INK
            caption = f"{verdict} · {_ROLE_WORDS.get(role, role)}" if role else verdict
        corner = (x - BOX_WIDTH / 2, y - BOX_HEIGHT / 2)
        shape = "round,pad=0,rounding_size=5"
        ax.add_patch(FancyBboxPatch(corner, BOX_WIDTH, BOX_HEIGHT, shape, fc=fill, lw=0))
        ax.text(x, y + 1.5, label(name, 18), ha="center", color=ink)
        ax.text(x, y - 9, caption, ha="center", color=colour, size=7.5)


def _touches(edge: Edge, names: list[Name]) -> bool:
    return edge.tail in names or edge.head in names


def _edges(record: Record) -> list[Edge]:
    """The links that give the columns their roles. Links among the others would bury them."""
    if not record.edges:
        return [Edge(name, record.target, "undirected") for name in record.blanket]
    shared = [*record.effects, *record.neighbours]

    def makes_a_spouse(edge: Edge) -> bool:
        points_away = edge.kind != "directed" or edge.head in shared
        return points_away and _touches(edge, record.spouses) and _touches(edge, shared)

    return [e for e in record.edges if _touches(e, [record.target]) or makes_a_spouse(e)]


def _draw_edge(ax: Axes, tail: Point, head: Point, kind: str) -> None:
    (x0, y0), (x1, y1) = tail, head
    reach = BOX_WIDTH / 2 if x1 > x0 else -BOX_WIDTH / 2
    # Spread along the middle boxes' sides, so that arrowheads do not pile up.
    lean = max(-12, min(12, (y1 - y0) / 7))
    start, end = (x0 + reach, y0 + lean * (x0 == 0)), (x1 - reach, y1 - lean * (x1 == 0))
    ax.add_patch(
        FancyArrowPatch(start, end, shrinkA=1, shrinkB=1, mutation_scale=11, **_LINES[kind])
    )
