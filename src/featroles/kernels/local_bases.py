"""Bases for the variables of a small region, and a screen for links between them."""

import math

import numpy as np

from featroles.arrays import Bools, Floats, Ints
from featroles.kernels.jit import kernel


@kernel
def fill_bases(
    values: Floats,
    marks: Floats,
    n_levels: Ints,
    ordered: Bools,
    basis: Floats,
    starts: Ints,
    codes: Ints,
) -> None:
    """Write each variable's centred, orthonormal basis to ``basis[starts[v]:starts[v + 1]]``.

    A discrete variable's `marks` are its sorted values, and `codes` gets its levels. Row k of a
    nominal basis sets level k against the later ones; an ordered basis is polynomial. A continuous
    variable's marks are two end knots and then inner knots, for a line and natural cubic splines.
    """
    n_rows = values.shape[1]
    work = np.empty((marks.shape[1], n_rows))
    weights = np.empty(n_rows)
    for v in range(len(values)):
        x, mark, size = values[v], marks[v], starts[v + 1] - starts[v]
        discrete = n_levels[v] > 1
        # A discrete basis is worked out on the levels, and then spread over the rows.
        length = n_levels[v] if discrete else n_rows
        for i in range(length):
            weights[i] = 0.0 if discrete else 1 / n_rows
        if discrete:
            for level in range(length):
                count, value, code = 0, mark[level], np.uint8(level)
                for row in range(n_rows):
                    found = x[row] == value
                    count += found
                    codes[v, row] = code if found else codes[v, row]
                weights[level] = count / n_rows
        for k in range(size):
            new = work[k]
            if discrete:
                for i in range(length):
                    if not ordered[v]:
                        new[i] = 1.0 if i == k else 0.0
                    else:
                        new[i] = i * work[k - 1, i] if k else mark[i] - mark[0]
            elif k:
                low, high, knot = mark[0], mark[1], mark[k + 1]
                share = (high - knot) / (high - low)
                for i in range(length):
                    a, b, c = max(x[i] - knot, 0.0), max(x[i] - low, 0.0), max(x[i] - high, 0.0)
                    new[i] = a * a * a - share * b * b * b - (1 - share) * c * c * c
            else:
                for i in range(length):
                    new[i] = x[i]
            mean, before = 0.0, 0.0
            for i in range(length):
                mean += weights[i] * new[i]
            for i in range(length):
                new[i] -= mean
                before += weights[i] * new[i] * new[i]
            for j in range(k):
                old, overlap = work[j], 0.0
                for i in range(length):
                    overlap += weights[i] * new[i] * old[i]
                for i in range(length):
                    new[i] -= overlap * old[i]
            after = 0.0
            for i in range(length):
                after += weights[i] * new[i] * new[i]
            scale = 1 / math.sqrt(after) if after > 1e-12 * before else 0.0
            for i in range(length):
                new[i] *= scale
            out = basis[starts[v] + k]
            if discrete:
                for row in range(n_rows):
                    out[row] = new[codes[v, row]]
            else:
                for row in range(n_rows):
                    out[row] = new[row]


@kernel
def screen_links(
    gram: Floats, starts: Ints, widths: Ints, n_rows: float, bar: float, steps: int, out: Floats
) -> None:
    """Forward selection for every variable, on the mean products of orthonormal bases.

    The first ``widths[v]`` rows of a variable's basis are its responses. ``out[0, v, u]`` gets the
    z-score of u for v alone, and ``out[1, v, u]`` its best z-score if it is selected, or if it
    comes near the `bar` once nothing more is.
    """
    size, n_variables = len(gram), len(widths)
    loadings = np.empty((min(size, 96), size))
    own = np.empty(size)
    for v in range(n_variables):
        width = widths[v]
        shared = gram[starts[v] : starts[v] + width].copy()
        for j in range(size):
            own[j] = gram[j, j]
        used, left = 0, 1.0
        for step in range(steps):
            chosen, best = -1, bar
            for u in range(n_variables):
                if u == v or out[1, v, u] > 0:
                    continue
                total, score = 0.0, -math.inf
                for j in range(starts[u], starts[u + 1]):
                    for response in range(width):
                        total += shared[response, j] ** 2 / (own[j] + 1e-4)
                    # Wilson and Hilferty's normal approximation of chi-squared.
                    freedom = width * (j + 1 - starts[u])
                    if j == starts[u] or j == starts[u + 1] - 1:
                        root = ((n_rows - used) * total / (left * freedom)) ** (1 / 3)
                        spread = 2 / (9 * freedom)
                        score = max(score, (root - 1 + spread) / math.sqrt(spread))
                if not step:
                    out[0, v, u] = score
                if score > best:
                    chosen, best = u, score
            if chosen < 0 or used + starts[chosen + 1] - starts[chosen] > len(loadings):
                break
            out[1, v, chosen] = best
            for j in range(starts[chosen], starts[chosen + 1]):
                if own[j] < 1e-4:
                    continue
                new, scale = loadings[used], 1 / math.sqrt(own[j])
                for k in range(size):
                    new[k] = gram[j, k] * scale
                for i in range(used):
                    overlap = loadings[i, j] * scale
                    for k in range(size):
                        new[k] -= overlap * loadings[i, k]
                for response in range(width):
                    loading = shared[response, j] * scale
                    left = max(left - loading * loading / width, 1e-3)
                    for k in range(size):
                        shared[response, k] -= loading * new[k]
                for k in range(size):
                    own[k] = max(own[k] - new[k] * new[k], 0.0)
                used += 1
