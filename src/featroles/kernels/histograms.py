"""Columns as one-byte bins, and how much of a signal those bins explain."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from featroles.arrays import Bools, Floats, Ints
from featroles.kernels.jit import kernel

# Signals summed side by side, as one vector of 32-bit floats.
WIDTH = 8
MAX_BINS = 32
MAX_LEVELS = 255
# Columns that share one pass over the signals, and the rows that they take at a time.
GROUP = 16
_CACHED_ROWS = 1024


@intrinsic
def _add_row(_context: Any, sums: Any, row: Any, signals: Any, source: Any) -> Any:
    """``sums[row] += signals[source]`` in one instruction; numba would not fuse the eight sums."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        vector = ir.VectorType(ir.FloatType(), WIDTH).as_pointer()
        to, of = (
            builder.gep(
                builder.bitcast(
                    context.make_array(signature.args[k])(context, builder, args[k]).data, vector
                ),
                [args[k + 1]],
            )
            for k in (0, 2)
        )
        total = builder.fadd(builder.load(to, align=4), builder.load(of, align=4))
        builder.store(total, to, align=4)

    return types.void(sums, types.intp, signals, types.intp), build


@kernel
def bin_edges(samples: Floats, n_bins: int) -> Floats:
    """Each column's quantiles, padded with infinity, from some of its values, sorted."""
    all_edges = np.empty((len(samples), MAX_BINS))
    for j in range(len(samples)):
        edges, known = all_edges[j], samples.shape[1]
        while known > 1 and samples[j, known - 1] != samples[j, known - 1]:
            known -= 1
        for k in range(MAX_BINS):
            edges[k] = samples[j, (k + 1) * known // n_bins] if k < n_bins - 1 else np.inf
        # A value that fills several bins gets one to itself.
        for k in range(n_bins - 2, 0, -1):
            if edges[k] == edges[k - 1] and edges[k] < edges[k + 1]:
                edges[k] = np.nextafter(edges[k], np.inf)
    return all_edges


@kernel
def bin_columns(
    block: Floats, edges: Floats, n_levels: Ints, start: int, codes: Ints, counts: Ints
) -> None:
    """Write each cell's bin to `codes`, from row `start` on, and add the bins' sizes to `counts`.

    Gaps take the last bin. A column with `n_levels` above 0 holds category codes, which are their
    own bins.
    """
    gap, n = counts.shape[1] - 1, block.shape[1]
    bins = np.empty(n, np.int64)
    for j in range(len(block)):
        values, own = block[j], edges[j]
        if n_levels[j] > gap:
            for i in range(n):
                bins[i] = gap if values[i] != values[i] else int(values[i]) % gap
        elif n_levels[j]:
            for i in range(n):
                bins[i] = int(values[i] if values[i] == values[i] else gap)
        else:
            # Comparing with every edge runs on vectors, and so beats a binary search.
            for i in range(n):
                x, at = values[i], 0
                for k in range(MAX_BINS - 1):
                    at += x >= own[k]
                bins[i] = at if x == x else gap
        out, tally = codes[j, start:], counts[j]
        for i in range(n):
            out[i] = bins[i]
            tally[np.uint64(bins[i])] += 1


@kernel
def _sum_by_bin(codes: Ints, chosen: Ints, signals: Floats, sums: Floats) -> None:
    """A run of the signals' rows serves all the chosen columns while it is in the cache."""
    for start in range(0, len(signals), _CACHED_ROWS):
        run = signals[start : start + _CACHED_ROWS]
        for place in range(len(chosen)):
            column, own = codes[chosen[place], start:], sums[place]
            for i in range(len(run)):
                _add_row(own, column[i], run, i)  # type: ignore[call-arg]


@kernel
def bin_evidence(
    codes: Ints, counts: Ints, ordered: Bools, chosen: Ints, signals: Floats, out: Floats
) -> None:
    """For each chosen column and each of the `WIDTH` signals, evidence on the scale of z squared.

    `signals` has shape (n_rows, WIDTH), each with mean 0 and variance 1. The evidence is the best
    of a trend, a bend and any difference between bins, the last two less a price for their freedom.
    """
    n_rows, gap = len(signals), counts.shape[1] - 1
    all_sums = np.zeros((GROUP, gap + 1, WIDTH), np.float32)
    trend, bend, between = np.empty(WIDTH), np.empty(WIDTH), np.empty(WIDTH)
    for place in range(len(chosen)):
        if place % GROUP == 0:
            _sum_by_bin(codes, chosen[place : place + GROUP], signals, all_sums)
        j, sums = chosen[place], all_sums[place % GROUP]
        known = max(n_rows - counts[j, gap], 1)
        below, df, m1, m2, m3, m4 = 0, -1, 0.0, 0.0, 0.0, 0.0
        for k in range(WIDTH):
            trend[k] = bend[k] = between[k] = 0.0
        for b in range(gap + 1):
            size = counts[j, b]
            if size == 0:
                continue
            u = (2.0 * below + size) / known - 1.0 if b < gap else 0.0
            z = u * (1.0 + 0.8 * u**4)  # close to a normal score, up to scale
            below += size
            df += 1
            m1, m2, m3, m4 = m1 + size * z, m2 + size * z**2, m3 + size * z**3, m4 + size * z**4
            for k in range(WIDTH):
                total = sums[b, k]
                trend[k] += total * z
                bend[k] += total * z * z
                between[k] += total * total / size
                sums[b, k] = 0.0
        trend_scale = m2 - m1 * m1 / n_rows + 1e-9
        shared = (m3 - m1 * m2 / n_rows) / trend_scale
        bend_scale = m4 - m2 * m2 / n_rows - shared * shared * trend_scale + 1e-6
        for k in range(WIDTH):
            best = 0.0
            if between[k] > df > 0:
                # Twice the large-deviation rate of a chi-squared variable.
                best = between[k] - df - df * np.log(between[k] / df)
            if ordered[j]:
                line = trend[k] ** 2 / trend_scale
                curve = (bend[k] - shared * trend[k]) ** 2 / bend_scale
                best = max(best - 2.0, line, line + curve - 4.0)
            out[place, k] = best
