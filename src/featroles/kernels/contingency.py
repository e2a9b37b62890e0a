"""G² tests and BDeu scores on columns held as bit sets.

Variable v owns ``planes[starts[v]:starts[v + 1]]``: one set of rows for each level but the
commonest. The rows are first split into groups, one for each combination of conditioning levels
and target level that occurs, so memory follows the rows. While the groups are few, each is a bit
set and a count is a popcount. Otherwise each row carries its group's number, and one pass over a
candidate's rows counts all groups.
"""

import math

import numpy as np

from featroles.arrays import Bools, Floats, Ints
from featroles.kernels.bits import Bits
from featroles.kernels.chi_squared import log_chi2_tail
from featroles.kernels.jit import kernel
from featroles.kernels.subsets import contains, first_subset, next_subset
from featroles.kernels.vectors import count_both, lowest_bit, split_set

# Groups stay bit sets while they number at most MAX_SETS and fit this many words of cache (1 MB).
# MIN_SETS are allowed on any number of rows: so few popcounts beat a pass over the rows.
MIN_SETS, MAX_SETS = 128, 1024
CACHED_WORDS = 2**17
# The fewest rows per cell of the occupied tables, on average, for a test to be believed.
ROWS_PER_CELL = 5.0
# Williams' expansion of the mean of G² diverges in thin tables, so its excess over the degrees of
# freedom is capped. A single row between two equal levels has the excess 2 log 2 - 1 = 0.39.
MAX_EXCESS = 0.4

# The rows of the `groups` array. Groups of one stratum are next to each other.
SIZE, STRATUM, SLOT = 0, 1, 2


@kernel
def _split_as_sets(
    planes: Bits,
    starts: Ints,
    skip_last: Bools,
    rows: Bits,
    variables: Ints,
    sets: Bits,
    groups: Ints,
) -> int:
    """Split `rows` by `variables`, the target last. Returns the number of groups; -1 if too many.

    Group g is ``sets[groups[SLOT, g]]``.
    """
    for word in range(rows.shape[1]):
        sets[0, word] = rows[0, word]
    groups[SIZE, 0], groups[SLOT, 0] = count_both(rows, 0, rows, 0), 0
    n_groups = free = 1
    for step in range(len(variables)):
        variable = variables[step]
        first, stop = starts[variable], starts[variable + 1]
        if free + n_groups * (stop - first) > len(sets):
            return -1
        skipped = stop - 1 if skip_last[variable] and step < len(variables) - 1 else -1
        for g in range(n_groups):
            groups[SIZE, MAX_SETS + g] = groups[SIZE, g]
            groups[SLOT, MAX_SETS + g] = groups[SLOT, g]
        n_strata, n_groups = n_groups, 0
        for stratum in range(n_strata):
            left, slot = groups[SIZE, MAX_SETS + stratum], groups[SLOT, MAX_SETS + stratum]
            for plane in range(first, stop):
                size = split_set(sets, slot, free, planes, plane)
                left -= size
                if size and plane != skipped:
                    groups[SIZE, n_groups], groups[SLOT, n_groups] = size, free
                    groups[STRATUM, n_groups] = stratum
                    n_groups += 1
                    free += 1
            if left:
                groups[SIZE, n_groups], groups[SLOT, n_groups] = left, slot
                groups[STRATUM, n_groups] = stratum
                n_groups += 1
    return n_groups


@kernel
def _split_as_labels(
    planes: Bits,
    starts: Ints,
    skip_last: Bools,
    rows: Bits,
    variables: Ints,
    labels: Ints,
    groups: Ints,
) -> int:
    """The same groups, with each row's group in `labels`. Rows in none get the number of groups."""
    for row in range(len(labels)):
        labels[row] = 1 - np.int64((rows[0, row >> 6] >> np.uint64(row & 63)) & np.uint64(1))
    n_groups = 1
    for step in range(len(variables)):
        variable = variables[step]
        n_planes = starts[variable + 1] - starts[variable]
        n_levels = n_planes + 1
        skipped = n_planes - 1 if skip_last[variable] and step < len(variables) - 1 else -1
        for row in range(len(labels)):
            labels[row] = labels[row] * n_levels + n_planes
        for level in range(n_planes):
            for word in range(planes.shape[1]):
                bits = planes[starts[variable] + level, word]
                while bits:
                    labels[64 * word + lowest_bit(bits)] -= n_planes - level
                    bits &= bits - np.uint64(1)
        table = np.zeros((n_groups + 1) * n_levels, np.int64)
        for row in range(len(labels)):
            table[labels[row]] += 1
        n_cells, n_groups = n_groups * n_levels, 0
        for cell in range(len(table)):
            if cell < n_cells and table[cell] and cell % n_levels != skipped:
                groups[SIZE, n_groups], groups[STRATUM, n_groups] = table[cell], cell // n_levels
                table[cell] = n_groups
                n_groups += 1
            else:
                table[cell] = -1
        for row in range(len(labels)):
            group = table[labels[row]]
            labels[row] = group if group >= 0 else n_groups
    return n_groups


@kernel
def _g_squared(
    counts: Ints, n_planes: int, groups: Ints, n_groups: int, x_log_x: Floats, williams: bool
) -> tuple[float, float]:
    """G² and its degrees of freedom, or 0 of them if the rows are too few.

    ``counts[g * n_planes + k]`` is the number of group g's rows in the candidate's set k.
    """
    half, df, excess, n_cells, n_rows = 0.0, 0.0, 0.0, 0, 0
    stop = 0
    while stop < n_groups:
        first, size = stop, 0
        while stop < n_groups and groups[STRATUM, stop] == groups[STRATUM, first]:
            size += groups[SIZE, stop]
            stop += 1
        if stop - first == 1:
            continue
        terms, across, down = x_log_x[size], 0.0, 0.0
        n_seen, rest = 0, size
        for k in range(n_planes + 1):
            total = 0 if k < n_planes else rest
            for g in range(first, stop if k < n_planes else first):
                total += counts[g * n_planes + k]
            if total:
                terms -= x_log_x[total]
                across += 1 / total
                n_seen += 1
                rest -= total
        if n_seen == 1:
            continue
        for g in range(first, stop):
            left = groups[SIZE, g]
            terms -= x_log_x[left]
            down += 1 / left
            for k in range(n_planes):
                terms += x_log_x[counts[g * n_planes + k]]
                left -= counts[g * n_planes + k]
            terms += x_log_x[left]
        own_df = (stop - first - 1) * (n_seen - 1)
        if williams:
            excess += min((size * across - 1) * (size * down - 1) / (6 * size), MAX_EXCESS * own_df)
        half += terms
        df += own_df
        n_cells += (stop - first) * n_seen
        n_rows += size
    if df == 0 or n_rows < ROWS_PER_CELL * n_cells:
        return 0.0, 0.0
    return 2 * half / (1 + excess / df), df


@kernel
def _aligned_sets(n_words: int) -> Bits:
    n_sets = max(MIN_SETS, min(MAX_SETS, CACHED_WORDS // n_words))
    buffer = np.empty(n_sets * n_words + 8, np.uint64)
    start = (8 - np.int64(buffer.ctypes.data) // 8 % 8) % 8
    return buffer[start : start + n_sets * n_words].reshape(n_sets, n_words)


@kernel
def separate_counts(
    planes: Bits,
    starts: Ints,
    skip_last: Bools,
    rows: Bits,
    x_log_x: Floats,
    williams: bool,
    target: int,
    given: Ints,
    pool: Ints,
    smallest: int,
    candidates: Ints,
    log_alpha: float,
    log_p: Floats,
    subsets: Ints,
) -> None:
    """Fill `log_p` (all NaN at first) and `subsets` (all -1) as `SubsetTest.separate` describes."""
    n_rows, largest = len(x_log_x) - 1, subsets.shape[1]
    sets = _aligned_sets(planes.shape[1])
    labels = np.empty(n_rows, np.int64)
    groups = np.empty((3, max(n_rows, 2 * MAX_SETS)), np.int64)
    counts = np.empty(0, np.int64)
    variables = np.empty(largest + len(given) + 1, np.int64)
    chosen = np.empty(largest, np.int64)
    weakest = np.zeros((len(candidates), 2))
    n_open = len(candidates)
    size = first_subset(chosen, smallest, largest, pool, variables)
    while size >= 0 and n_open:
        for k in range(len(given)):
            variables[size + k] = given[k]
        variables[size + len(given)] = target
        used = variables[: size + len(given) + 1]
        n_groups = _split_as_sets(planes, starts, skip_last, rows, used, sets, groups)
        as_sets = n_groups >= 0
        if not as_sets:
            n_groups = _split_as_labels(planes, starts, skip_last, rows, used, labels, groups)
        for i in range(len(candidates)):
            if log_p[i] > log_alpha or contains(variables, size, candidates[i]):
                continue
            first = starts[candidates[i]]
            n_planes = starts[candidates[i] + 1] - first
            if len(counts) < (n_groups + 1) * n_planes:
                counts = np.empty(2 * (n_groups + 1) * n_planes, np.int64)
            if as_sets:
                for k in range(n_planes):
                    for g in range(n_groups):
                        slot = groups[SLOT, g]
                        counts[g * n_planes + k] = count_both(sets, slot, planes, first + k)
            else:
                for cell in range((n_groups + 1) * n_planes):
                    counts[cell] = 0
                for k in range(n_planes):
                    for word in range(planes.shape[1]):
                        bits = planes[first + k, word]
                        while bits:
                            counts[labels[64 * word + lowest_bit(bits)] * n_planes + k] += 1
                            bits &= bits - np.uint64(1)
            statistic, df = _g_squared(counts, n_planes, groups, n_groups, x_log_x, williams)
            # A larger statistic on no more degrees of freedom has the smaller p-value.
            if df == 0 or (statistic >= weakest[i, 0] and df <= weakest[i, 1]):
                continue
            value = log_chi2_tail(statistic, df)
            if not value <= log_p[i]:
                log_p[i], weakest[i, 0], weakest[i, 1] = value, statistic, df
                for k in range(size):
                    subsets[i, k] = variables[k]
                n_open -= value > log_alpha
        size = next_subset(chosen, size, largest, pool, variables)


@kernel
def bdeu(planes: Bits, starts: Ints, rows: Bits, n_rows: int, family: Ints, weight: float) -> float:
    """The BDeu score of the last of `family` given the others. A gap counts as a level."""
    skip_last = np.zeros(len(starts), np.bool_)
    groups = np.empty((3, max(n_rows, 2 * MAX_SETS)), np.int64)
    sets = _aligned_sets(planes.shape[1])
    n_groups = _split_as_sets(planes, starts, skip_last, rows, family, sets, groups)
    if n_groups < 0:
        labels = np.empty(n_rows, np.int64)
        n_groups = _split_as_labels(planes, starts, skip_last, rows, family, labels, groups)
    per_stratum = per_cell = weight
    for variable in family:
        per_stratum = per_cell
        per_cell /= starts[variable + 1] - starts[variable] + 1
    score, size = -n_groups * math.lgamma(per_cell), 0
    for g in range(n_groups):
        score += math.lgamma(per_cell + groups[SIZE, g])
        size += groups[SIZE, g]
        if g + 1 == n_groups or groups[STRATUM, g + 1] != groups[STRATUM, g]:
            score += math.lgamma(per_stratum) - math.lgamma(per_stratum + size)
            size = 0
    return score
