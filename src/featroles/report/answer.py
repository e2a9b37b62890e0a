"""The answer in words and in order of importance, for the terminal and the report alike."""

import math
from collections.abc import Iterable

import pandas as pd

from featroles.analysis.record import Record
from featroles.findings import Finding, Name
from featroles.report.wording import counted, percent, shortened

VERDICTS = {
    "strong": "Nothing else in the table replaces them.",
    "weak": "Relevant, but others can replace them.",
    "undecided": "The data cannot tell.",
    "irrelevant": "No evidence of a link.",
    "excluded": "Set aside before the analysis.",
}

# These change how the whole answer is to be read, so they come first.
_URGENT_KINDS = ("leak", "grouped-rows", "ordered-rows")


def ranked_table(record: Record) -> pd.DataFrame:
    """The blanket in the curve's order; then the other columns by verdict and by evidence."""
    order = {verdict: k for k, verdict in enumerate(VERDICTS)}
    table = record.table.assign(verdict=record.table["relevance"].map(order))
    steps = {point.column: k for k, point in enumerate(record.curve)}
    table["step"] = [steps.get(name, len(steps)) for name in table.index]
    # Outside the blanket `unique` is noise around zero, and would hide the order of `alone`.
    table[["step", "loss"]] = table[["step", "unique"]].where(table["in_blanket"], axis=0)
    keys = {"in_blanket": False, "step": True, "loss": False}
    keys |= {"verdict": True, "alone": False, "p_value": True}
    table = table.sort_values(list(keys), ascending=list(keys.values()), kind="stable")
    return table[record.table.columns]


def ranked(record: Record, names: Iterable[Name]) -> list[Name]:
    """`names` in the order of `ranked_table`."""
    wanted = set(names)
    return [name for name in ranked_table(record).index.tolist() if name in wanted]


def ranked_findings(record: Record) -> list[Finding]:
    return sorted(record.findings, key=lambda finding: not is_urgent(finding))


def is_urgent(finding: Finding) -> bool:
    return finding.kind in _URGENT_KINDS


def loss_name(record: Record) -> str:
    """What `unique`, `alone` and the curve are shares of."""
    return "variance" if record.classes is None else "log-loss"


def blanket_score(record: Record) -> float:
    """The held-out share that the whole blanket explains; NaN if the curve does not reach it."""
    missing = set(record.blanket)
    for point in record.curve[: len(missing)]:
        missing.discard(point.column)
        if not missing:
            return point.score
    return math.nan


def headline(record: Record) -> str:
    """One sentence: how many columns it takes, or that none was found."""
    target, kept, total = shortened(record.target, 32), len(record.blanket), len(record.table)
    if not kept:
        if record.strong or record.weak:
            return f"No column was found to improve a prediction of {target}."
        return f"No column was found to carry information about {target}."
    verb = "holds" if kept == 1 else "hold"
    return (
        f"{kept:,} of {counted(total, 'column')} {verb} all the information found about {target}."
    )


def score_sentence(record: Record) -> str:
    """How much of the target the blanket explains; empty if that was not measured."""
    subject = "it explains" if len(record.blanket) == 1 else "they explain"
    score = blanket_score(record)
    if math.isnan(score) and record.curve and record.curve[-1].column in record.blanket:
        subject, score = "the leading ones explain", record.curve[-1].score
    if not math.isfinite(score):
        return ""
    share = percent(score) if score > 0 else "none"
    whole = "variance" if record.classes is None else "uncertainty (log-loss)"
    return f"On held-out rows {subject} {share} of its {whole}."


def settings(record: Record) -> list[str]:
    """The size of the data and the options that bear on the verdicts."""
    kind = "numeric target" if record.classes is None else f"{len(record.classes):,} classes"
    method = [] if record.method == "auto" else [f"method {shortened(record.method)}"]
    sizes = [counted(record.n_rows, "row"), counted(len(record.table), "column")]
    return [*sizes, kind, f"alpha {record.alpha:g}", *method]
