"""Notice rows that come in groups or in time order, where the user has declared neither."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np

from featroles.analysis.grouping import find_groups
from featroles.analysis.ordering import find_order
from featroles.arrays import Ints
from featroles.findings import Finding
from featroles.independence.rows import Rows
from featroles.independence.screen import Screen, standardised
from featroles.independence.smooth import smooth_terms
from featroles.independence.variables import Variables
from featroles.table.dataset import Dataset


@dataclass(frozen=True)
class Structure:
    """How the rows hang together."""

    rows: Rows
    number_rows: Rows
    """For links with numeric columns. It has groups also where a category stays a feature."""
    set_aside: dict[int, str] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()


def find_structure(
    dataset: Dataset,
    variables: Variables,
    screen: Screen,
    usable: Ints,
    counters: list[int],
    kept: Collection[int],
) -> Structure:
    """Columns outside `usable` may still label groups, and `counters` may give an order."""
    weights = None if dataset.weights is None else dataset.weights / dataset.weights.mean()
    groups = None if dataset.groups is None else np.unique(dataset.groups, return_inverse=True)[1]
    rows = number_rows = Rows(variables.n_rows, weights, groups, dataset.time)
    outcome = standardised(variables.terms(variables.target, 1)[:3])
    if len(outcome) > 1 and variables.is_ordered(variables.target):
        # Counts and ratings cluster in their size, which no single class shows well.
        outcome = np.vstack([smooth_terms(dataset.target.values, 1), outcome[:2]])
    names, findings, set_aside = variables.table.names, [], {}
    if groups is None and (grouping := find_groups(variables, screen, outcome, usable)):
        j, codes, is_label = grouping
        number_rows = replace(rows, groups=codes)
        message = f"The rows come in {codes.max() + 1:,} groups by {names[j]!r}, and "
        if (variables.values(j) % 1 > 0).any():
            # A measurement that repeats is a trait of the groups, so it stays a feature.
            rows = number_rows
            message += "tests and splits allow for that."
        elif is_label and j not in kept:
            rows, set_aside[j] = number_rows, "It labels the groups of rows."
            message += "tests and splits allow for that. The keep option makes it a feature again."
        else:
            message += (
                "links that these alone explain are not counted. If it only labels the rows, "
                "name it as the groups."
            )
        findings.append(Finding("grouped-rows", [names[j]], message))
    blocks = number_rows
    if blocks.groups is None and dataset.environment is not None:
        # Environments that are stacked one on another are no time series.
        blocks = replace(rows, groups=np.unique(dataset.environment, return_inverse=True)[1])
    if rows.time is None and (order := find_order(variables, blocks, outcome, usable, counters)):
        by, time = order
        is_same = number_rows is rows
        rows = replace(rows, time=time)
        number_rows = rows if is_same else replace(number_rows, time=time)
        where = "in the table's order" if by is None else f"in the order of {names[by]!r}"
        message = (
            f"Rows that are near each other {where} have like values of the target, as in a time "
            "series. Tests and splits allow for that."
        )
        findings.append(Finding("ordered-rows", [] if by is None else [names[by]], message))
    return Structure(rows, number_rows, set_aside, tuple(findings))
