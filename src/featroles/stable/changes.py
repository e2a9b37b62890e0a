"""Which mechanisms differ in unlabelled rows from a new setting, under each graph.

A column is compared given its parents, so a shift in a cause is not blamed on its descendants. For
an effect, the unseen target is replaced by its prediction from the columns that can be trusted.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit, ndtri

from featroles.arrays import Floats, Ints
from featroles.stable.additive import Columns, Fits
from featroles.stable.graphs import TARGET, Graph
from featroles.stable.invariance import Change, compare, still_follows
from featroles.stable.pooling import as_weights, with_factors
from featroles.table.table import Table

MAX_ROWS = 4000
# The chance of finding a change where there is none, and the least size that counts as one.
ALPHA, LEAST_SIZE = 0.01, 0.03
# A column whose links are this much likelier cut than kept counts as changed.
CUT = -7.0
# Below this, what its link to the target says of an effect overrules its other links.
DOUBTED = -2.0
# How far an effect may move the mean prediction, in standard deviations of what it adds.
MOST_BIAS = 0.5


@dataclass(frozen=True)
class Verdict:
    changed: Columns
    kept: dict[int, float]
    """For each other effect, the log-likelihood ratio that its links hold."""

    def trust(self, j: int, prior: float) -> float:
        return 0.0 if j in self.changed else float(expit(logit(prior) + self.kept[j]))


class NewRows:
    """Training rows and new rows, stacked. Comparisons that graphs share are made once."""

    def __init__(self, fits: Fits, table: Table, n_tested: int) -> None:
        self.fits, self.level = fits, ALPHA / max(n_tested, 1)
        self.old = spread_rows(fits.basis.table.n_rows)
        self.table = table.take_rows(spread_rows(table.n_rows))
        self.is_new = np.arange(len(self.old) + self.table.n_rows) >= len(self.old)
        self._terms: dict[int, Floats] = {}
        self._outputs: dict[Columns, Floats] = {}
        self._changes: dict[object, Change] = {}

    def verdict(self, graph: Graph, columns: Collection[int], known: Columns) -> Verdict:
        """On `columns`, and on all the graph's effects. Those in `known` are manipulated."""
        changed = set(known) | self._changed_among(graph, set(columns) - known - set(graph.effects))
        # First against the causes and its own ancestors, so that it cannot implicate the others.
        effects = [j for j in graph.effects_in_order if j not in known]
        left: list[int] = []
        for j in effects:
            if not self._is_changed(self._of_effect(j, graph, graph.earlier_effects[j] & {*left})):
                left.append(j)
        changed.update(set(effects) - set(left))
        unreadable = [j for j in left if graph.effects[j] & changed and self._misleads(j, graph)]
        left = [j for j in left if j not in unreadable]
        while True:
            found = {j: self._of_effect(j, graph, left) for j in left}
            doubted = [j for j in left if self._is_changed(found[j])]
            if not doubted:
                break
            # Of two that disagree, the one that the causes vouch for stays.
            worst = min(doubted, key=lambda j: self._suspicion(j, graph, found[j]))
            left.remove(worst)
            changed.add(worst)
        kept = {j: found[j].kept for j in left} | dict.fromkeys(unreadable, -np.inf)
        return Verdict(frozenset(changed), kept)

    def recentre(self, graph: Graph, effects: Columns) -> dict[int, float]:
        """Undo the offsets of `effects` that have changed in level alone, and return them."""
        offsets, basis = {}, self.fits.basis
        trusted: set[int] = set()
        for j in (j for j in graph.effects_in_order if j in effects):
            witnesses = graph.earlier_effects[j] & trusted
            change = self._of_effect(j, graph, witnesses)
            if self._is_changed(change) and change.kept > -CUT and basis.block(j).is_amount:
                offset = self._offset(j, graph, witnesses)
                self._move(j, offset)
                change = self._of_effect(j, graph, witnesses)
                if self._is_changed(change):
                    self._move(j, 0.0)
                else:
                    offsets[j] = offset
            if not self._is_changed(change):
                trusted.add(j)
        return offsets

    def moved(self, columns: Sequence[int]) -> set[int]:
        """The columns whose mean or spread differs, whatever the reason."""
        bar = -ndtri(ALPHA / 4 / max(len(columns), 1))
        basis, moved = self.fits.basis, set()
        tables = basis.table.take_rows(self.old), self.table
        for span in basis.table.take_columns(columns).spans():
            part = np.asarray(columns)[span]
            names = [basis.table.names[j] for j in part]
            old, new = (
                np.where(np.isnan(values), basis.encoding.means[part, None], values)
                for values in (t.block([t.positions[n] for n in names]) for t in tables)
            )
            centre = old.mean(axis=1, keepdims=True)
            for a, b in ((old, new), (np.abs(old - centre), np.abs(new - centre))):
                error = np.hstack([a, b]).std(axis=1) * (1 / a.shape[1] + 1 / b.shape[1]) ** 0.5
                moved.update(part[np.abs(a.mean(axis=1) - b.mean(axis=1)) > bar * error].tolist())
        return moved

    def _is_changed(self, change: Change) -> bool:
        return (change.p_value < self.level and change.size > LEAST_SIZE) or change.kept < CUT

    def _changed_among(self, graph: Graph, columns: set[int]) -> set[int]:
        def differs(j: int, parents: Columns) -> bool:
            return self._is_changed(self._given_parents(j, parents))

        found = {j for j in columns if differs(j, graph.parents[j])}
        # A column that is as it was, but for its link to a changed one, may be that one's cause.
        return {j for j in found if differs(j, graph.parents[j] - found)}

    def _suspicion(self, j: int, graph: Graph, among_all: Change) -> float:
        if graph.earlier_effects[j]:
            return 2 * among_all.kept
        return self._of_effect(j, graph, ()).kept + among_all.kept

    def _misleads(self, j: int, graph: Graph) -> bool:
        """Whether the effect would move the new rows' mean prediction, as no evidence should."""
        with_it, without = (self._guess(graph, effects)[:, self.is_new] for effects in ([j], []))
        moves = with_it - without
        bars = moves.std(axis=1) * (MOST_BIAS + 4 / moves.shape[1] ** 0.5) + 1e-3
        return bool((np.abs(moves.mean(axis=1)) > bars).any())

    def _guess(self, graph: Graph, effects: Collection[int]) -> Floats:
        """What the causes and these effects expect of the target."""
        weights = as_weights(self.fits, with_factors(graph.causes, graph, effects))
        return self.fits.expected(np.sum([w * self._predicted(c) for c, w in weights.items()], 0))

    def _guesses(self, j: int, graph: Graph, witnesses: Columns) -> Floats:
        # In the training rows a manipulated effect still told of the target. That matters where
        # it is among the ancestors of the column under test.
        old = self._guess(graph, witnesses | graph.earlier_effects[j])
        guess = np.where(self.is_new, self._guess(graph, witnesses), old)
        guess = guess - guess.mean(axis=1, keepdims=True)
        guess = guess[guess.std(axis=1) > 1e-3]
        return guess / guess.std(axis=1, keepdims=True)

    def _offset(self, j: int, graph: Graph, witnesses: Columns) -> float:
        """How far the new rows lie above the old, given the effect's parents, in its own units."""
        parents = [self._lines(k) for k in sorted(graph.effects[j])]
        terms = [self.is_new, ~self.is_new, self._guesses(j, graph, witnesses), *parents]
        coef = np.linalg.lstsq(np.vstack(terms).T, self._lines(j)[0])[0]
        return float((coef[0] - coef[1]) / self.fits.basis.block(j).mixing[0, 0])

    def _move(self, j: int, offset: float) -> None:
        self._terms[j] = self._stack(j, offset)
        self._outputs.clear()
        self._changes.clear()

    def _given_parents(self, j: int, parents: Columns) -> Change:
        if (j, parents) not in self._changes:
            self._changes[j, parents] = self._compare(j, parents, np.zeros((0, len(self.is_new))))
        return self._changes[j, parents]

    def _of_effect(self, j: int, graph: Graph, trusted: Collection[int]) -> Change:
        earlier = graph.earlier_effects
        witnesses = frozenset(k for k in trusted if k != j and j not in earlier[k])
        told = frozenset((k, k in witnesses, graph.effects[k]) for k in witnesses | earlier[j])
        key = j, graph.effects[j], graph.causes, told
        if key not in self._changes:
            guess = self._guesses(j, graph, witnesses)
            is_readable = earlier[j] <= witnesses
            change = self._compare(j, graph.effects[j], guess, is_readable)
            if is_readable and graph.effects[j]:
                # A link to a spouse proves nothing if that is in truth the effect's own child.
                own = still_follows(self._lines(j)[: self._n_comparable(j)], guess, self.is_new)
                change = replace(change, kept=own) if own < min(DOUBTED, change.kept) else change
            self._changes[key] = change
        return self._changes[key]

    def _compare(self, j: int, parents: Columns, guess: Floats, spread: bool = True) -> Change:
        assert TARGET not in parents
        given = [self._stacked(k) for k in sorted(parents)]
        slopes = [self._lines(k) for k in sorted(parents)]
        bends = [] if self.fits.n_classes else [np.maximum(guess - k, 0) for k in (-1, 0, 1)]
        return compare(
            self._lines(j)[: self._n_comparable(j)],
            np.vstack([guess, *bends, *given]),
            np.vstack([guess, *slopes]),
            self.is_new,
            spread and self.fits.basis.block(j).is_amount,
        )

    def _n_comparable(self, j: int) -> int | None:
        """Where labels are often unique, new rows bring unseen ones, which read as gaps."""
        table = self.fits.basis.table
        if table.names[j] not in table.levels or not np.isnan(codes := table.column(j)).any():
            return None
        counts = np.unique(codes[~np.isnan(codes)], return_counts=True)[1]
        return -1 if (counts == 1).sum() > 0.01 * len(codes) else None

    def _lines(self, j: int) -> Floats:
        return self._stacked(j)[: len(self.fits.basis.block(j).lines)]

    def _stacked(self, j: int) -> Floats:
        if j not in self._terms:
            self._terms[j] = self._stack(j, 0.0)
        return self._terms[j]

    def _stack(self, j: int, offset: float) -> Floats:
        basis = self.fits.basis
        values = basis.values(j, self.table)
        if offset:
            filled = ~np.isnan(self.table.column(self.table.positions[basis.table.names[j]]))
            values = np.vstack([values[0] - offset * filled, values[1:]])
        return np.hstack([basis.terms(j)[:, self.old], basis.block(j).terms(values)])

    def _predicted(self, columns: Columns) -> Floats:
        if columns not in self._outputs:
            fit = self.fits[columns]
            design = np.vstack([np.ones(len(self.is_new)), *map(self._stacked, fit.columns)])
            self._outputs[columns] = self.fits.outputs(fit, design)
        return self._outputs[columns]


def spread_rows(n_rows: int) -> Ints:
    """At most `MAX_ROWS` rows, drawn the same way every time."""
    return np.sort(np.random.default_rng(0).permutation(n_rows)[:MAX_ROWS])
