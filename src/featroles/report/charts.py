"""The report's charts. Each draws on the axes that it is given, and owns their (sub)figure."""

import re

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis, YAxis
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator

from featroles.analysis.record import Record, Relation
from featroles.report import answer
from featroles.report.style import ACCENT, CLASS_COLOURS, INK, MUTED, PALE, label

MAX_BARS = 20
MAX_LEVELS = 13
FEW_ROWS = 20
_DATE_RANGE = re.compile(r"^(\d{4}-\d\d-\d\d) to \d{4}-\d\d-\d\d$")


def relevance_rows(record: Record) -> pd.DataFrame:
    """The blanket and the other relevant columns that have a measured share, in the order drawn."""
    table = answer.ranked_table(record)
    relevant = table["in_blanket"] | table["relevance"].isin(["strong", "weak"])
    return table[relevant & table[["unique", "alone"]].notna().any(axis=1)]


def draw_relevance(ax: Axes, record: Record, rows: pd.DataFrame) -> None:
    """Unique relevance with its interval, over a bar for stand-alone relevance."""
    y = np.arange(len(rows))
    ax.use_sticky_edges = False
    alone = ax.barh(y, rows["alone"].fillna(0), height=0.62, color=PALE)
    ax.hlines(y, rows["unique_low"], rows["unique_high"], color=ACCENT, linewidth=1.6)
    (unique,) = ax.plot(rows["unique"], y, "o", color=ACCENT, mec="white", ms=7, mew=0.8)
    ax.axvline(0, color=MUTED, linewidth=0.8)
    _name_rows(ax, [label(name, 22) for name in rows.index])
    _as_percent(ax.xaxis)
    ax.set_xlabel(f"share of the target's {answer.loss_name(record)}")
    handles: list = [unique, alone]
    ax.figure.legend(
        handles, ["unique, with interval", "alone"], loc="outside upper right", ncols=2
    )


def draw_curve(ax: Axes, record: Record) -> None:
    """The held-out score against the number of columns kept."""
    scores = [0.0, *(point.score for point in record.curve)]
    ax.fill_between(range(len(scores)), scores, color=PALE, alpha=0.35, linewidth=0)
    ax.plot(scores, "o-", color=ACCENT, ms=4.5 if len(scores) < 40 else 0, clip_on=False)
    if np.isfinite(score := answer.blanket_score(record)):
        kept = len(record.blanket)
        ax.plot(kept, score, "o", ms=11, mfc="none", color=INK)
        ax.annotate("blanket", (kept, score), (0, 9), textcoords="offset points", ha="center")
    ax.margins(x=0.07, y=0.13)
    ax.set_ylim(bottom=min(0, *scores) * 1.1)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    _as_percent(ax.yaxis)
    ax.set(xlabel="columns kept", ylabel=f"{answer.loss_name(record)} explained, held out")


def shown_series(relation: Relation) -> list[str]:
    """The target's mean, or the commonest classes: there are colours for only so many."""
    size = {name: np.nansum(np.multiply(v, relation.counts)) for name, v in relation.series.items()}
    common = sorted(size, key=lambda name: -size[name])[: len(CLASS_COLOURS)]
    return [name for name in relation.series if name in common]


def draw_relation(ax: Axes, record: Record, relation: Relation) -> None:
    """The target's average along a numeric column, or in each level of a categorical one."""
    names = shown_series(relation)
    values = np.array([relation.series[name] for name in names], dtype=float)
    colours = CLASS_COLOURS if len(names) > 1 else (ACCENT,)
    axis: Axis
    if _is_line(relation):
        handles, axis = _draw_bins(ax, relation, values, colours), ax.yaxis
        # One scale for all, or mere noise would look as steep as the strongest relation.
        lines = [other for other in record.relations if _is_line(other)]
        heights = [y for other in lines for name in names for y in other.series.get(name, ())]
        ax.update_datalim([(0, y) for y in heights], updatex=False)
        ax.autoscale_view()
    else:
        handles, axis = _draw_levels(ax, relation, values, colours), ax.xaxis
    ax.figure.suptitle(label(relation.column, 26), x=0.02, ha="left", size=10, weight="bold")
    if record.classes is None:
        _as_number(axis)
        axis.set_label_text(f"mean {label(record.target, 18)}")
        return
    _as_percent(axis, ticks=4)
    if len(names) == 1:
        axis.set_label_text(f"{label(record.target, 14)} = {label(names[0], 10)}")
    else:
        axis.set_label_text("share of each class")
        words = [label(name, 17) for name in names]
        across = 3 if max(map(len, words)) < 10 else 2
        tight = {"fontsize": 8, "handlelength": 0.9, "handletextpad": 0.4, "columnspacing": 0.8}
        ax.figure.legend(handles, words, loc="outside lower right", ncols=across, **tight)


def _is_line(relation: Relation) -> bool:
    return len(set(relation.centres) - {None}) > 2


def _draw_bins(ax: Axes, relation: Relation, values: np.ndarray, colours: tuple[str, ...]) -> list:
    x = np.array(relation.centres, dtype=float)
    placed = ~np.isnan(x)
    low, high = x[placed].min(), x[placed].max()
    locator = MaxNLocator(5, steps=[1, 2, 5, 10], integer=bool((x[placed] % 1 == 0).all()))
    ticks = [float(t) for t in locator.tick_values(low, high) if low <= t <= high]
    words = list(map(_number, ticks))
    step = 1 + sum(len(word) + 1 for word in words) // (24 if placed.all() else 18)
    ticks, words = ticks[::step], words[::step]
    # The bin of gaps has no place on the axis, so it stands in a margin to the right.
    for k in np.flatnonzero(~placed):
        x[k] = high + 0.35 * (high - low)
        ticks.append(x[k])
        words.append(label(relation.labels[k], 9))
    handles = []
    for series, colour in zip(values, colours, strict=False):
        handles += ax.plot(x[placed], series[placed], color=colour)
        fills = ["white" if count < FEW_ROWS else colour for count in relation.counts]
        ax.scatter(x, series, 13, facecolors=fills, edgecolors=colour, zorder=3)
    ax.set_xticks(ticks, words)
    ax.margins(x=0.06, y=0.1)
    return handles


def _draw_levels(
    ax: Axes, relation: Relation, values: np.ndarray, colours: tuple[str, ...]
) -> list:
    commonest = np.sort(np.argsort(np.negative(relation.counts), kind="stable")[:MAX_LEVELS])
    values = np.nan_to_num(values)
    # Dates and numbers keep their order; other levels have none, and read best by size.
    is_ordered = relation.labels[0].lstrip("-")[:1].isdigit()
    levels = commonest if is_ordered else commonest[np.argsort(-values[0, commonest])]
    values, handles = values[:, levels], []
    for series, end, colour in zip(values, values.cumsum(axis=0), colours, strict=False):
        fills = [(colour, 0.35 if relation.counts[k] < FEW_ROWS else 1) for k in levels]
        ax.barh(range(len(levels)), series, 0.62, left=end - series, color=fills)
        handles.append(Patch(color=colour))
    words = [_DATE_RANGE.sub(r"from \1", relation.labels[k]) for k in levels]
    _name_rows(ax, [label(word, 16) for word in words], size=8.5 if len(words) < 10 else 7)
    if len(levels) < len(relation.labels):
        ax.set_ylabel(f"top {len(levels)} of {len(relation.labels):,}", size=8)
    return handles


def _name_rows(ax: Axes, names: list[str], size: float = 9.5) -> None:
    ax.set_yticks(range(len(names)), names, color=INK, size=size)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)


def _as_percent(axis: Axis, ticks: int = 6) -> None:
    axis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda share, _: f"{round(share * 100, 6) + 0.0:g}%"))
    axis.grid(True)


def _as_number(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(5 if isinstance(axis, YAxis) else 4, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda value, _: _number(value)))
    axis.grid(True)


def _number(value: float) -> str:
    """A tick's label: 250k for 250,000, since the charts are small."""
    for size, suffix in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")):
        if max(size, 1e4) <= abs(value) < 1e3 * size:
            return f"{value / size:.14g}{suffix}"
    return f"{value + 0.0:.14g}"
