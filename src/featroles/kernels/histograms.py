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
def bin_columns(
    block: Floats, samples: Floats, n_levels: Ints, n_bins: int, codes: Ints, counts: Ints
) -> None:
    """Write each cell's bin to `codes`, and the bins' sizes to `counts`. Gaps take the last bin.

    `samples` holds some sorted values of each column, whose quantiles are the bins' edges. A column
    with `n_levels` above 0 holds category codes, which are their own bins.
    """
    edges = np.empty(MAX_BINS)
    gap = counts.shape[1] - 1
    for j in range(len(block)):
        values, out = block[j], codes[j]
        if n_levels[j]:
            for i in range(len(values)):
                out[i] = gap if values[i] != values[i] else int(values[i]) % gap
        else:
            known = samples.shape[1]
            while known > 1 and samples[j, known - 1] != samples[j, known - 1]:
                known -= 1
            for k in range(MAX_BINS):
                edges[k] = samples[j, (k + 1) * known // n_bins] if k < n_bins - 1 else np.inf
            # A value that fills several bins gets one to itself.
            for k in range(n_bins - 2, 0, -1):
                if edges[k] == edges[k - 1] and edges[k] < edges[k + 1]:
                    edges[k] = np.nextafter(edges[k], np.inf)
            for i in range(len(values)):
                x = values[i]
                at = np.uint64(16) * np.uint64(x >= edges[15])
                at += np.uint64(8) * np.uint64(x >= edges[at + np.uint64(7)])
                at += np.uint64(4) * np.uint64(x >= edges[at + np.uint64(3)])
                at += np.uint64(2) * np.uint64(x >= edges[at + np.uint64(1)])
                at += np.uint64(x >= edges[at])
                out[i] = at if x == x else np.uint64(gap)
        tally = counts[j]
        for i in range(len(values)):
            tally[out[i]] += 1


@kernel
def bin_evidence(
    codes: Ints, counts: Ints, ordered: Bools, chosen: Ints, signals: Floats, out: Floats
) -> None:
    """For each chosen column and each of the `WIDTH` signals, evidence on the scale of z squared.

    `signals` has shape (n_rows, WIDTH), each with mean 0 and variance 1. The evidence is the best
    of a trend, a bend and any difference between bins, the last two less a price for their freedom.
    """
    n_rows, gap = len(signals), counts.shape[1] - 1
    sums = np.zeros((gap + 1, WIDTH), np.float32)
    trend, bend, between = np.empty(WIDTH), np.empty(WIDTH), np.empty(WIDTH)
    for place in range(len(chosen)):
        j = chosen[place]
        column = codes[j]
        for i in range(n_rows):
            _add_row(sums, column[i], signals, i)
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
