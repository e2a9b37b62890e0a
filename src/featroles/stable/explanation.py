"""Which columns a predictor relies on, and the reason for each column's fate."""

import numpy as np

from featroles.arrays import Floats
from featroles.causal.neighbourhood import RELIABILITY
from featroles.findings import Name
from featroles.learners.encoding import Encoding
from featroles.stable.formula import Formula, dense
from featroles.stable.model import Account
from featroles.stable.training import Outcome, Trainer
from featroles.table.table import Table

# Reliance is measured on this many rows.
N_ROWS = 500
# The share of the graphs that must agree on a direction.
AGREED = 0.75

_ROLES = {
    "cause": "a direct cause",
    "effect": "an effect",
    "neighbour": "a cause or an effect (the data cannot tell)",
    "spouse": "another cause of one of the target's effects",
    "": "not directly linked to the target",
}
_STATUSES = {
    "manipulated": "it is declared manipulated",
    "changed": "its mechanism differs in the new rows",
    "varies": "its mechanism differs between the environments",
    "moved": "its distribution differs in the new rows",
}


def reliance(formula: Formula, encoding: Encoding, table: Table) -> Floats:
    """Each column's share of the root mean square change in outputs when it alone is shuffled."""
    rows = np.random.default_rng(0).permutation(table.n_rows)[:N_ROWS]
    values = dense(encoding.matrix(table.take_rows(rows)))
    changes = np.zeros((table.n_columns, len(values), len(formula.intercept)))
    for line, knot, coef in zip(formula.lines, formula.knots, formula.coef, strict=True):
        term = values[:, line] if np.isnan(knot) else np.maximum(values[:, line] - knot, 0)
        changes[encoding.owners[line]] += np.outer(np.roll(term, 1) - term, coef)
    trees = Formula(0 * formula.intercept, rows[:0], np.zeros(0), formula.coef[:0], formula.forest)
    as_they_are = trees.outputs(values)
    for j in np.unique(encoding.owners[formula.forest.lines]):
        shuffled = np.where(encoding.owners == j, np.roll(values, 1, axis=0), values)
        changes[j] += trees.outputs(shuffled) - as_they_are
    if changes.shape[2] > 1:
        changes -= changes.mean(axis=2, keepdims=True)
    sizes = np.sqrt((changes**2).sum(axis=(1, 2)))
    return sizes / (sizes.sum() or 1)


def accounts_of(trainer: Trainer, outcome: Outcome, used: dict[int, float]) -> dict[Name, Account]:
    """For the `used` columns, given with their reliance, and for others that deserve a word."""
    names, study = trainer.names, trainer.study
    statuses = {
        j: status
        for status, columns in (
            ("moved", outcome.moved),
            ("varies", outcome.varying),
            ("changed", {*outcome.changed, *outcome.offsets}),
            ("manipulated", outcome.known),
        )
        for j in columns
        if j >= 0
    }
    weights = np.array([scenario.weight for scenario in outcome.scenarios])
    shares = np.zeros((4, len(names)))
    for scenario, weight in zip(outcome.scenarios, weights / weights.sum(), strict=True):
        graph = scenario.graph
        for kind, columns in enumerate((graph.causes, graph.effects, graph.blanket)):
            shares[kind, list(columns)] += weight
        shares[3, list(graph.effects)] += [weight * scenario.trust[j] for j in graph.effects]
    stand_ins = {k: j for j, others in study.copies.items() for k in others}
    accounts = {}
    for j in sorted({*used, *statuses, *trainer.near, *stand_ins, *study.excluded}):
        cause, effect, member, trust = shares[:, j].tolist()
        role, status = _role(cause, effect, member), statuses.get(j, "")
        if j in study.excluded:
            status, reason = "excluded", f"Not used. {study.excluded[j]}"
        elif j in stand_ins and j not in used:
            reason = f"Not used: it carries the same information as {names[stand_ins[j]]!r}."
        elif j in used and j in outcome.offsets:
            offset = outcome.offsets[j]
            reason = (
                f"Used: it is an effect, corrected for its offset of {offset:+.3g} in the new rows."
            )
        elif j in used:
            reason = _why_used(role, status, trust / (effect or 1), outcome.is_blend)
        else:
            reason = _why_unused(role, status)
        p_cause = round(cause * RELIABILITY, 3)
        accounts[names[j]] = Account(round(used.get(j, 0.0), 6), role, p_cause, status, reason)
    return accounts


def _role(cause: float, effect: float, member: float) -> str:
    linked = cause + effect
    if member < 0.5:
        return ""
    if linked < member / 2:
        return "spouse"
    if max(cause, effect) < AGREED * linked:
        return "neighbour"
    return "cause" if cause > effect else "effect"


def _why_used(role: str, status: str, trust: float, is_blend: bool) -> str:
    what, though = _ROLES[role], f", although {_STATUSES[status]}" if status else ""
    if role == "cause":
        return f"Used{though}: it is {what}, and that link survives an intervention."
    if is_blend:
        return f"Used{though}: it is {what}, and nothing is taken to change near the target."
    if not role:
        return f"Used{though}, in the minority of graphs that link it to the target."
    if role == "spouse":
        return f"Used{though}: it is {what}, and helps to read that effect."
    if trust > 0.5:
        return f"Used: it is {what}, and its mechanism is taken to hold."
    if role == "neighbour":
        return f"Used in part{though}: it is {what}, so it counts as far as it may be a cause."
    if status:
        return f"Used{though}: it is {what}, and counts only as a cause of other things."
    return f"Used in part: it is {what}, and an intervention may cut that link."


def _why_unused(role: str, status: str) -> str:
    if status:
        return f"Not used: it is {_ROLES[role]}, and {_STATUSES[status]}."
    if role in ("effect", "neighbour", "spouse"):
        return f"Not used: it is {_ROLES[role]}, through a link that cannot be relied on."
    return Account().reason
