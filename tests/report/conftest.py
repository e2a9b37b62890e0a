"""Results built directly, so that these tests do not depend on what an analysis finds."""

import numpy as np
import pandas as pd
import pytest

from featroles import Finding, Result
from featroles.analysis.record import TABLE_COLUMNS, CurvePoint, Edge, Relation

HOSTILE = [
    "<script>window.hacked=1</script>",
    '"><img src=x onerror="window.hacked=1">',
    "=cmd|' /C calc'!A0",
    r"$\frac{$ and $x^2$",
    "red\x1b[31m\nline\u202e\x00",
    "</svg></style>{{ 7*7 }} &amp;",
    '_価格 url(#a) id="b"',
    "@SUM(A1);+1\r-2",
]
NAMES = ["price", "region", "reviews", "season", "weather", "list_price", "staff", "order_id"]


def build(names=NAMES, *, target="sales", noise=3, **changes):
    """Eight named columns (a blanket of five, a substitute, ...) and `noise` irrelevant ones."""
    cause, neighbour, effect, spouse, copy, substitute, doubtful, identifier = names
    irrelevant = [f"noise_{k}" for k in range(noise)]
    nan = np.nan
    rows = {
        identifier: ("excluded", False, "", *[nan] * 7, "Identifies the row."),
        neighbour: ("strong", True, "neighbour", 0.5, 1e-9, 0.08, 0.05, 0.11, 0.1, 0.98, "Needed."),
        cause: ("strong", True, "cause", 0.97, 1e-80, 0.31, 0.26, 0.36, 0.42, 1.0, "Needed."),
        effect: ("strong", True, "effect", 0.02, 1e-6, 0.05, 0.02, 0.08, 0.3, 0.95, "Needed."),
        spouse: ("strong", True, "spouse", 0.0, 2e-4, 0.02, -0.01, 0.04, -0.001, 0.8, "Needed."),
        copy: ("weak", True, "cause", 0.9, 0.4, 0.01, 0.0, 0.02, 0.12, 0.6, f"As {substitute}."),
        substitute: ("weak", False, "", nan, 0.6, nan, nan, nan, 0.11, 0.4, f"{copy} has it."),
        doubtful: ("undecided", False, "", nan, 0.003, nan, nan, nan, 0.01, 0.3, "Near the limit."),
    }
    for k, name in enumerate(irrelevant):
        p_value = (k + 1) / (noise + 1)
        rows[name] = ("irrelevant", False, "", nan, p_value, nan, nan, nan, 0.0, 0.0, "No link.")
    table = pd.DataFrame(
        list(rows.values()), pd.Index(list(rows), object, name="column"), list(TABLE_COLUMNS)
    )
    blanket = [cause, effect, neighbour, spouse, copy]
    fields = {
        "target": target,
        "classes": None,
        "n_rows": 1200,
        "alpha": 0.05,
        "method": "auto",
        "causal": True,
        "strong": [neighbour, cause, effect, spouse],
        "weak": [copy, substitute],
        "irrelevant": irrelevant,
        "undecided": [doubtful],
        "excluded": [identifier],
        "blanket": blanket,
        "substitutes": {copy: [substitute]},
        "causes": [cause, copy],
        "effects": [effect],
        "neighbours": [neighbour],
        "spouses": [spouse],
        "findings": [
            Finding("identifier", [identifier], f"{identifier} differs in every row."),
            Finding("ordered-rows", [], "The rows are in time order."),
        ],
        "table": table,
        "edges": [
            Edge(cause, target, "directed"),
            Edge(copy, target, "directed"),
            Edge(target, effect, "directed"),
            Edge(spouse, effect, "directed"),
            Edge(neighbour, target, "undirected"),
        ],
        "relations": [
            Relation(
                cause,
                ["1 to 2", "2 to 4", "4 to 9", "missing"],
                [1.5, 3.0, 6.0, None],
                [400, 400, 390, 10],
                {str(target): [30.0, 22.0, 9.0, 20.0]},
            ),
            Relation(
                neighbour,
                [str(name) for name in names[:3]],
                [None] * 3,
                [500, 400, 300],
                {str(target): [18.0, 25.0, 17.0]},
            ),
        ],
        "curve": list(map(CurvePoint, blanket, [0.42, 0.55, 0.62, 0.64, 0.65], strict=False)),
    }
    return Result(**fields | changes)


@pytest.fixture
def make_result():
    return build


@pytest.fixture
def hostile():
    """A result whose names hold markup, formulas, maths and control characters."""
    return build(HOSTILE, target="<b>$y$</b>")


@pytest.fixture
def empty():
    """A result in which nothing was found."""
    table = build().table.tail(3)
    lists = "strong weak undecided excluded blanket causes effects neighbours spouses"
    nothing = {name: [] for name in [*lists.split(), "findings", "edges", "relations", "curve"]}
    return build(table=table, substitutes={}, **nothing)
