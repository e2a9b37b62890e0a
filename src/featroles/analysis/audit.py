"""The audit: what in a table would give a wrong answer, found before any test is run.

Each check screens every column on a few rows, and confirms its suspects on all rows.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from featroles.analysis import audit_leaks, audit_rows
from featroles.analysis.audit_combinations import MAX_COLUMNS, find_combinations
from featroles.analysis.audit_copies import constants_and_copies, merge_groups
from featroles.analysis.audit_identifiers import find_identifiers
from featroles.analysis.audit_profile import Profile, concatenate, count_gaps, profile_block, spans
from featroles.analysis.audit_repeats import repeated_rows
from featroles.arrays import Bools, Ints
from featroles.findings import Finding, Name
from featroles.parallel import on_threads
from featroles.table.dataset import Dataset
from featroles.table.names import find_column
from featroles.table.table import Table

SCREENED_ROWS = 64
# Past this many findings of one kind, the rest share one.
_MOST_FINDINGS = 20


@dataclass(frozen=True)
class Audit:
    """Columns to set aside, and everything that the user should know about the table."""

    excluded: dict[Name, str]
    """Identifiers, leaks and constants, each with the reason."""
    findings: list[Finding]
    """Those of the dataset itself included."""
    copies: list[list[Name]]
    """Groups of columns that carry exactly the same information. None is excluded."""
    combinations: list[list[Name]]
    """Sets in which any column is a linear combination of the rest. None is excluded."""
    copied_rows: Ints = field(compare=False)
    """Rows that are mere copies of others."""


def audit(dataset: Dataset, *, keep: Iterable[Name] = ()) -> Audit:
    """Check a dataset's features and rows. Columns in `keep` are reported but never excluded."""
    table = dataset.features
    keep = [keep] if isinstance(keep, str | int) else keep
    kept = {table.positions[find_column(name, table.names, "keep")] for name in keep}
    if table.n_columns == 0:
        return Audit({}, list(dataset.findings), [], [], np.empty(0, dtype=np.intp))
    is_categorical = np.zeros(table.n_columns, dtype=bool)
    if table.levels:
        is_categorical[:] = [name in table.levels for name in table.names]

    rows = audit_leaks.screening_rows(dataset.target, SCREENED_ROWS)
    screen, leak_suspects = _screen(dataset, rows, is_categorical)
    constants, copies = constants_and_copies(table, screen, len(rows), is_categorical)
    identifiers = find_identifiers(dataset, screen, len(rows), is_categorical)
    leaks = {
        j: how
        for j in np.flatnonzero(leak_suspects).tolist()
        if (how := audit_leaks.confirm_leak(dataset, j, bool(is_categorical[j])))
    }
    # The row numbers of a table sorted by its target are still row numbers.
    for j in leaks.keys() & identifiers.keys():
        del (identifiers if is_categorical[j] else leaks)[j]

    reasons = dict.fromkeys(constants.tolist(), "It is constant.")
    findings = []
    for kind, faults in (("leak", leaks), ("identifier", identifiers)):
        reasons |= {j: f"It {fault}." for j, fault in faults.items()}
        findings += _at_most(
            [_fault(kind, table.names[j], f, j in kept) for j, f in faults.items()]
        )
    findings += _constants([table.names[j] for j in constants.tolist()], kept.isdisjoint(constants))
    excluded = {j: reasons[j] for j in sorted(reasons.keys() - kept)}

    is_used = np.ones(table.n_columns, dtype=bool)
    is_used[list(excluded)] = False
    used = np.flatnonzero(is_used)
    n_gaps = count_gaps(table)
    copies = [own for group in copies if len(own := [j for j in group if is_used[j]]) > 1]
    copy_names, combinations = _redundancies(table, is_used & ~is_categorical, copies, n_gaps)
    findings += _at_most([_copies(group) for group in copy_names])
    findings += _at_most([_combination(members) for members in combinations])
    findings += dataset.findings
    findings += audit_rows.rare_classes(dataset.target)
    # Rows with different names are different rows, but a repeat gets a row number of its own.
    compared = np.flatnonzero(is_used | is_categorical)
    copied_rows, repeats = repeated_rows(dataset, compared, screen.n_distinct, len(rows))
    findings += repeats
    findings += audit_rows.missing_values(table, used, n_gaps)
    findings += audit_rows.low_power(table.n_rows, len(used))
    named = {table.names[j]: why for j, why in excluded.items()}
    return Audit(named, findings, copy_names, combinations, copied_rows)


def _screen(dataset: Dataset, rows: Ints, is_categorical: Bools) -> tuple[Profile, Bools]:
    """Every column's profile on a few rows, and whether it might leak the target."""
    table, target = dataset.features, dataset.target
    outcome, has_classes = target.values[rows], target.classes is not None

    def look(part: Ints) -> tuple[Profile, Bools]:
        block = table.cells(part, rows)
        suspects = audit_leaks.suspects(block, outcome, has_classes, is_categorical[part])
        return profile_block(block), suspects

    found = on_threads(look, spans(np.arange(table.n_columns), len(rows)))
    return concatenate([own for own, _ in found]), np.concatenate([own for _, own in found])


def _redundancies(
    table: Table, is_numeric: Bools, copies: list[list[int]], n_gaps: Ints
) -> tuple[list[list[Name]], list[list[Name]]]:
    """Copies and combinations by name, the same whatever the order of the columns."""

    def by_name(j: int) -> tuple[bool, Name]:
        return isinstance(table.names[j], str), table.names[j]

    def named(groups: list[list[int]]) -> list[list[Name]]:
        ordered = sorted((sorted(g, key=by_name) for g in groups), key=lambda g: [*map(by_name, g)])
        return [[table.names[j] for j in group] for group in ordered]

    searched = is_numeric.copy()
    for group in copies:
        searched[sorted((j for j in group if is_numeric[j]), key=by_name)[1:]] = False
    columns, sets = np.flatnonzero(searched).tolist(), []
    if 2 <= len(columns) <= MAX_COLUMNS:
        sets = find_combinations(table, np.array(sorted(columns, key=by_name)), n_gaps)
    # A copy that went through float32 or a CSV file has lost ranks, but is still on a line.
    pairs = [members for members in sets if len(members) == 2]
    return named(merge_groups(copies + pairs)), named([s for s in sets if len(s) > 2])


def _listed(names: Sequence[Name]) -> str:
    shown = [repr(name) for name in names[:6]]
    if len(names) > 6:
        shown.append(f"{len(names) - 6:,} more")
    return shown[0] if len(shown) == 1 else f"{', '.join(shown[:-1])} and {shown[-1]}"


def _fault(kind: str, name: Name, fault: str, is_kept: bool) -> Finding:
    if is_kept:
        outcome = "It is kept, as asked."
    elif kind == "leak":
        outcome = "It is set aside as a suspected leak; the keep option puts it back."
    else:
        outcome = "It is set aside; the keep option puts it back."
    return Finding(kind, [name], f"{name!r} {fault}. {outcome}")


def _constants(names: list[Name], are_set_aside: bool) -> list[Finding]:
    if not names:
        return []
    verb = "is" if len(names) == 1 else "are"
    ending = f", and {verb} set aside" if are_set_aside else ""
    return [Finding("constant", names, f"{_listed(names)} {verb} the same in every row{ending}.")]


def _copies(names: list[Name]) -> Finding:
    message = f"{_listed(names)} carry the same information: any one can stand for the rest."
    return Finding("duplicate", names, message)


def _combination(names: list[Name]) -> Finding:
    message = f"Each of {_listed(names)} is an exact linear combination of the others."
    return Finding("linear-combination", names, message)


def _at_most(findings: list[Finding]) -> list[Finding]:
    if len(findings) <= _MOST_FINDINGS + 1:
        return findings
    rest = findings[_MOST_FINDINGS:]
    names = list(dict.fromkeys(name for finding in rest for name in finding.columns))
    message = f"{len(rest):,} more findings of this kind concern {_listed(names)}."
    return [*findings[:_MOST_FINDINGS], Finding(rest[0].kind, names, message)]
