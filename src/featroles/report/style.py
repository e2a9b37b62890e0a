"""The colours and type that the charts and the page share."""

from typing import Any

from featroles.report.wording import shortened

INK = "#1c2733"
MUTED = "#5b6876"
RULE = "#dfe4ea"
ACCENT = "#14607f"
PALE = "#b9d5e2"

# For each verdict, a colour dark enough for text and a tint to lay under it.
VERDICT_COLOURS = {
    "strong": (ACCENT, "#e1eff5"),
    "weak": ("#955c00", "#fcf0d6"),
    "undecided": ("#6a4c9c", "#efe9f8"),
    "irrelevant": (MUTED, "#eef1f4"),
    "excluded": ("#a2403a", "#faeae8"),
}
# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
CLASS_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", INK)

RC: dict[Any, Any] = {
    "font.size": 9.5,
    "text.color": INK,
    "axes.edgecolor": RULE,
    "axes.labelcolor": MUTED,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": RULE,
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "xtick.color": RULE,
    "xtick.labelcolor": MUTED,
    "ytick.color": RULE,
    "ytick.labelcolor": MUTED,
    # Text stays text: it can be searched and read aloud, and the browser finds a font for it.
    "svg.fonttype": "none",
    "svg.hashsalt": "featroles",
}


def label(text: object, width: int) -> str:
    """Users' text for matplotlib, which would set whatever lies between dollar signs as maths."""
    return shortened(text, width).replace("$", r"\$")
