"""Whether two columns depend on each other, with nothing held fixed."""

import numpy as np

from featroles.arrays import Floats, Ints
from featroles.independence.channels import (
    Channel,
    Projection,
    between_channel,
    independent_channel,
    log_chi2,
    whitened_channel,
)
from featroles.independence.rows import Rows
from featroles.independence.score import main_probe
from featroles.independence.screen import Screen, standardised
from featroles.independence.variables import Variables
from featroles.learners.softmax import gram
from featroles.row_runs import stacked
from featroles.table.table import BLOCK_CELLS

# Shares of the error rate: the source's first 1, 2 or all terms (rows) against the other's sizes.
_SHARES = np.array(
    [[0.4, 0.15, 0.05, 0.04, 0.01], [0.15, 0.1, 0.01, 0.01, 0.0], [0.06, 0.0, 0.02, 0.0, 0.0]]
)
# Up to this many rows x columns squared, a source offers finer curves than its trend and its bend.
_SMALL_TABLE = 100_000_000
_MAX_SOURCE_TERMS = 40
_UNSCREENED = 300


class Links:
    """Implements `LinkTest`: every term of a source is a residual for the other's terms.

    `number_rows` is how the rows hang together for numeric columns, where that differs.
    """

    def __init__(
        self, variables: Variables, screen: Screen, rows: Rows, number_rows: Rows | None = None
    ) -> None:
        self.variables, self.screen = variables, screen
        self.rows, self.number_rows = rows, number_rows or rows
        self.size = 8 if variables.n_rows * variables.target**2 <= _SMALL_TABLE else 2

    def source_terms(self, j: int) -> Floats:
        """Orthonormal terms. Gaps are left out: columns that go missing together are not linked."""
        variables = self.variables
        if variables.growth(j) and j not in variables.blocks:
            return variables.observed_terms(j, self.size)
        terms = variables.observed_terms(j, 1)[: min(_MAX_SOURCE_TERMS, variables.n_rows // 8)]
        if len(terms) < 2:
            return terms
        padded = gram(terms) / variables.n_rows + 1e-9 * np.eye(len(terms))
        return np.linalg.solve(np.linalg.cholesky(padded), terms)

    def strengths(self, sources: Ints, candidates: Ints) -> Floats:
        """Shape (candidates, sources): the screen's evidence of a link."""
        found = np.zeros((len(candidates), len(sources)), dtype=np.float32)
        step = max(1, BLOCK_CELLS // (self.size * max(len(candidates), self.variables.n_rows)))
        for start in range(0, len(sources), step):
            run = sources[start : start + step].tolist()
            self.variables.load(run, self.size)
            blocks = [self.source_terms(j) for j in run]
            if not any(len(block) for block in blocks):
                continue
            signals = standardised(np.concatenate(blocks))
            evidence = self.variables.by_block(self.screen.evidence, signals, candidates)
            parts = np.split(evidence, np.cumsum([len(block) for block in blocks])[:-1], axis=1)
            for k, part in enumerate(parts, start):
                if part.size:
                    pooled = part.sum(axis=1) - 1.5 * (part.shape[1] - 1)
                    found[:, k] = np.maximum(part.max(axis=1) - np.log(part.shape[1]), pooled - 4)
        return found

    def links(
        self, sources: Ints, candidates: Ints, log_level: float
    ) -> dict[int, tuple[int, float]]:
        strengths = self.strengths(sources, candidates)
        floor = -1.2 * log_level
        if self.number_rows.dependent and len(candidates) <= _UNSCREENED:
            floor = -np.inf
        found: dict[int, tuple[int, float]] = {}
        open_rows = np.arange(len(candidates))
        # A column is tested against its likeliest source, and against the next only if that fails.
        for _ in range(len(sources) if self.number_rows.dependent else min(len(sources), 3)):
            best = strengths[open_rows].argmax(axis=1)
            promising = strengths[open_rows, best] > floor
            open_rows, best = open_rows[promising], best[promising]
            strengths[open_rows, best] = -np.inf
            for k in np.unique(best).tolist():
                columns = candidates[open_rows[best == k]]
                logs = self.log_p(int(sources[k]), columns)
                for j, value in zip(columns.tolist(), logs.tolist(), strict=True):
                    if value < log_level:
                        found[j] = (int(sources[k]), value)
            open_rows = open_rows[~np.isin(candidates[open_rows], list(found))]
        return found

    def log_p(self, source: int, columns: Ints) -> Floats:
        logs = np.zeros(len(columns))
        terms = self.source_terms(source)
        is_plain = np.array([self.variables.is_category(j) for j in columns.tolist()])
        is_plain |= self.number_rows is self.rows
        step = max(1, BLOCK_CELLS // (32 * self.variables.n_rows))
        for rows, mask in ((self.rows, is_plain), (self.number_rows, ~is_plain)):
            places = np.flatnonzero(mask)
            if len(places) and len(terms):
                kinds = _channels(terms, rows)
                for start in range(0, len(places), step):
                    at = places[start : start + step]
                    each = [self._test(source, kind, columns[at].tolist()) for kind in kinds]
                    logs[at] = np.minimum(np.min(each, axis=0) + np.log(len(kinds)), 0.0)
        return logs

    def _test(self, source: int, channels: list[Channel], columns: list[int]) -> Floats:
        self.variables.load(columns, 8)
        probes = [main_probe(self.variables, j) for j in columns]
        terms = stacked([block for block, _ in probes])
        if len(terms) == 0:
            return np.zeros(len(columns))
        offsets = np.cumsum([0, *(len(block) for block, _ in probes)], dtype=np.int64)
        sizes = np.array([[*own, *[own[-1]] * (5 - len(own))] for _, own in probes])
        at = offsets[:-1, None] + sizes - 1
        is_new = np.diff(sizes, axis=1, prepend=0) > 0
        stops = {1, 2, len(channels)} if self.variables.growth(source) else {len(channels)}
        out, logs = np.zeros((2, len(terms))), []
        projection = None
        for count, channel in enumerate(channels, 1):
            if channel.projection is not projection:
                projection = channel.projection
                prepared = projection.by_rows(terms)
            out += channel.statistics(prepared, offsets)
            if count in stops:
                logs.append(log_chi2(out[0][at], out[1][at]))
        shares = _SHARES[: len(logs), None] * is_new
        shares /= shares.sum(axis=(0, 2), keepdims=True) + 1e-300
        return (np.array(logs) - np.log(shares + 1e-300)).min(axis=(0, 2))


def _channels(terms: Floats, rows: Rows) -> list[list[Channel]]:
    ones = np.ones((1, rows.count))
    projection = Projection(ones, rows.weights)
    residuals = projection.residual(terms)
    if not rows.dependent:
        return [[independent_channel(projection, residual, rows) for residual in residuals]]
    scale = ones[0] if rows.weights is None else np.sqrt(rows.weights)
    # Filtered terms are no longer orthogonal, so each is a test of its own.
    whitened = [[whitened_channel(ones, r * scale, scale, rows)] for r in residuals[:3]]
    between = between_channel(ones, residuals[0] * scale, scale, rows)
    return whitened if between is None else [*whitened, [between]]
