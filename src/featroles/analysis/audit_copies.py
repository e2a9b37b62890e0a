"""Constant columns, and columns that carry exactly the same information."""

import numpy as np

from featroles.analysis.audit_profile import Hashes, Profile, profile_table
from featroles.arrays import Bools, Ints
from featroles.table.columns import FEW_VALUES
from featroles.table.stores import SparseStore
from featroles.table.table import Table

# Each round looks at this many times more rows, for the columns that still agree.
_GROWTH = 16


def constants_and_copies(
    table: Table, screen: Profile, n_screened: int, is_categorical: Bools
) -> tuple[Ints, list[list[int]]]:
    """The positions of constant columns, and groups of copies. `screen` profiles a few rows."""
    columns, profile, n_rows = np.arange(table.n_columns), screen, n_screened
    while True:
        is_last = n_rows == table.n_rows
        constant = profile.is_constant
        ordered = ~constant & ~is_categorical[columns]
        labelled = ~constant & (is_categorical[columns] | _could_be_codes(profile, is_last))
        # Columns without repeats group the rows alike whatever they hold; but the few rows of a
        # screen may show no repeat of a label.
        if is_last or not is_categorical.any():
            labelled &= profile.n_distinct <= (n_rows // 2 if is_last else n_rows - 1)
        by_order = _shared(profile.order_hash, ordered)
        by_partition = _shared(profile.partition_hash, labelled)
        if is_last:
            groups = _groups(columns, profile.order_hash, by_order)
            groups += _groups(columns, profile.partition_hash, by_partition)
            return columns[constant], merge_groups(groups)
        columns = columns[constant | by_order | by_partition]
        if not len(columns):
            return columns, []
        n_rows *= _GROWTH
        # All the rows of a sparse column cost less than a dense sample of them.
        if 4 * n_rows >= table.n_rows or isinstance(table.store, SparseStore):
            n_rows = table.n_rows
        rows = None if n_rows == table.n_rows else spread_rows(table.n_rows, n_rows)
        profile = profile_table(table, columns, rows)


def spread_rows(n_rows: int, count: int) -> Ints:
    """A fixed choice of `count` rows, with no period that the table could share."""
    return np.sort(np.random.default_rng(0).choice(n_rows, count, replace=False, shuffle=False))


def _could_be_codes(profile: Profile, is_last: bool) -> Bools:
    """Numbers that may stand for labels.

    Two measurements of the same 30 groups also split the rows alike, but are no copies.
    """
    consecutive = profile.high - profile.low == profile.n_distinct - 1
    return (profile.n_distinct <= FEW_VALUES) | (profile.whole & (consecutive | (not is_last)))


def _shared(hashes: Hashes, eligible: Bools) -> Bools:
    ranked = np.sort(hashes[eligible])
    repeated = ranked[1:][ranked[1:] == ranked[:-1]]
    return eligible & np.isin(hashes, repeated) if len(repeated) else np.zeros_like(eligible)


def _groups(columns: Ints, hashes: Hashes, chosen: Bools) -> list[list[int]]:
    groups: dict[int, list[int]] = {}
    for column, key in zip(columns[chosen].tolist(), hashes[chosen].tolist(), strict=True):
        groups.setdefault(key, []).append(column)
    return list(groups.values())


def merge_groups(groups: list[list[int]]) -> list[list[int]]:
    """Join groups that share a member."""
    home: dict[int, set[int]] = {}
    for group in groups:
        merged = set(group)
        for other in {id(home[j]): home[j] for j in group if j in home}.values():
            merged |= other
        home.update(dict.fromkeys(merged, merged))
    return sorted(sorted(group) for group in {id(g): g for g in home.values()}.values())
