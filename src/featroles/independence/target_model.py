"""The score test, kept up for one target while a search adds and removes columns."""

from collections.abc import Sequence
from copy import copy
from math import comb

import numpy as np

from featroles.arrays import Bools, Floats, Ints
from featroles.independence.context import Context, Term, Terms
from featroles.independence.members import MAIN_COST, guarded, member_log_p, suspects
from featroles.independence.products import Effort, ProductScan, Reach, mean_width, reach
from featroles.independence.refine import is_affordable, leading_terms, refine, try_steps, with_term
from featroles.independence.score import LARGEST_SIZE, ScoreTest, scan_context
from featroles.independence.screen import standardised
from featroles.independence.sources import Sources, sources_of

_SHORTLIST = 48
# From this many rows the screen's evidence is close to the full test's, which is then dear.
_SCREEN_TRUSTED_ROWS = 8000
_MISFIT_LEFT = 0.1
# Rivals that explain most of a column take this many nats of its evidence, misfit or none.
_OWED_TO_RIVALS = 20.0
_HOPELESS, _BEYOND_DOUBT = -3.0, -30.0
_MAX_MEMBERS = 300
# Under dependence a screen misjudges slowly moving columns, so this many are tested in full.
_UNSCREENED = 1000
# Residuals times members that are screened in one go.
_MAX_SIGNALS = 32
# A member can hide its sources only if they explain at least this much of it.
_SUMMED_SHARE = 0.3


class TargetModel:
    """Implements `GrowingTest`. `effort` bounds each scan of products."""

    def __init__(self, test: ScoreTest, candidates: Ints, effort: Effort) -> None:
        self.variables, self.screen, self.candidates = test.variables, test.screen, candidates
        self.context = self.empty = test.context(test.variables.target, [])
        width = mean_width(self.variables.table)
        self.reaches = {
            order: reach(order, len(candidates), width, test.rows.count, effort)
            for order in (2, 3)
            if len(candidates) >= order
        }
        self.is_full = False
        """Whether a column was turned away because the rows could bear no more terms."""
        self.choices: dict[Term, float] = {}
        self._suspects: tuple[Context, set[int]] | None = None
        self._tested: dict[int, float] = {}
        """The plain log p-values of members that need no new test."""
        self._guarded: dict[int, tuple[Terms, float]] = {}
        """The guarded log p-values of members, each with the terms that it was found among."""
        self._overlaps: dict[int, Floats] = {}
        self._sources: dict[int, Sources | None] = {}
        self._scans: dict[Reach, ProductScan] = {}

    @property
    def members(self) -> list[int]:
        return self.context.members

    def on_rows(self, kept: Bools) -> TargetModel:
        """This model, refitted on some of the rows."""
        other = copy(self)
        other.context = self.context.on(self.context.rows.only(kept))
        other._tested, other._guarded = {}, {}
        return other

    def evidence(self, signals: Floats) -> Floats:
        """The screen's evidence for every candidate (a block has its best column's)."""
        return self.variables.by_block(self.screen.evidence, standardised(signals), self.candidates)

    def overlaps(self, members: Sequence[int]) -> Floats:
        """Shape (candidates, members): roughly the share of each member that a column explains."""
        if not members:
            return np.zeros((len(self.candidates), 0))
        if new := [j for j in members if j not in self._overlaps]:
            signals, owners = leading_terms(self.variables, [(j,) for j in new], 1)
            shares = self.evidence(signals) / self.variables.n_rows
            for j, owned in zip(new, owners > 0, strict=True):
                self._overlaps[j] = shares[:, owned].max(axis=1, initial=0.0)
        return np.array([self._overlaps[j] for j in members]).T

    def shortlist(self, context: Context, log_level: float, count: int) -> tuple[Ints, Floats]:
        """The columns outside `context` that might reach `log_level`, and everyone's evidence."""
        evidence = self.evidence(context.signals).max(axis=1, initial=0.0)
        # A column that the members mostly explain shows only a part of its effect on the screen.
        noise = 4 / self.variables.n_rows
        explained = np.maximum(self.overlaps(context.members) - noise, 0).sum(axis=1)
        hope = (evidence + 0.1) / np.maximum(1 - explained, 0.005)
        hope[np.isin(self.candidates, context.members)] = -1.0
        if context.rows.dependent:
            count, log_level = _UNSCREENED, 0.0
        order = np.argsort(-hope, kind="stable")[:count]
        caution = 1.2 if self.variables.n_rows >= _SCREEN_TRUSTED_ROWS else 0.8
        floor = 0.0 if len(self.candidates) <= 12 else -caution * log_level
        return order[hope[order] >= floor], evidence

    def grow(self, log_level: float) -> bool:
        self._tested = {}
        context = self.context = refine(self.context, self.screen)
        if not context.channels:
            return False
        if len(self.members) >= _MAX_MEMBERS:
            self.is_full = True
            return False
        places, evidence = self.shortlist(context, log_level, _SHORTLIST)
        terms = dict(context.terms)
        if additions := (
            self._single_columns(places, evidence, log_level)
            or self._products_with_members(log_level)
            or self._sources_of_members(log_level)
            or self._products_of_strangers(evidence, log_level)
        ):
            for term, size in additions:
                with_term(terms, term, size)
            self.context = context.changed(terms)
        return bool(additions)

    def _single_columns(
        self, places: Ints, evidence: Floats, log_level: float
    ) -> list[tuple[Term, int]]:
        context, columns = self.context, self.candidates[places]
        logs, sizes = scan_context(context, columns)
        wiggly = np.flatnonzero((evidence[places] > -2 * log_level) & (logs > log_level))[:8]
        logs[wiggly], sizes[wiggly] = scan_context(context, columns[wiggly], LARGEST_SIZE)
        room = context.room
        winners: list[tuple[Term, int]] = []
        for k in np.argsort(logs, kind="stable"):
            if logs[k] < log_level:
                width = self.variables.width((columns[k],), sizes[k])
                self.is_full |= width > context.room
                if width <= room:
                    winners.append(((int(columns[k]),), int(sizes[k])))
                    room -= width * (len(winners) == 1 or width > 8)
        return self._complementary(winners, log_level) if len(winners) > 1 else winners

    def _complementary(
        self, winners: list[tuple[Term, int]], log_level: float
    ) -> list[tuple[Term, int]]:
        """Those that do not owe their evidence to the ones before them, so all can join at once."""
        channel = self.context.channels["mean"][0]
        directions = []
        for (j,), size in winners:
            terms = self.variables.terms(j, size)
            directions.append(terms @ channel.signal @ terms if len(terms) > 1 else terms[0])
        prepared = channel.projection.prepare(np.array(directions))
        covariance = (prepared * channel.variance) @ prepared.T
        scores, whole = prepared @ channel.score, covariance.diagonal().copy()
        taken: list[tuple[Term, int]] = []
        limit = min(1 + self.context.rows.used // 60, self.context.room // 8 + 1)
        for k, winner in enumerate(winners):
            left = covariance[k, k]
            stands = scores[k] ** 2 > -3 * log_level * left and left > 0.2 * whole[k]
            if not taken or (len(taken) < limit and (stands or left > 0.95 * whole[k])):
                taken.append(winner)
                loadings = covariance[k] / (left + 1e-300)
                scores = scores - loadings * scores[k]
                covariance = covariance - np.outer(loadings, covariance[k])
        return taken

    def _products_with_members(self, log_level: float) -> list[tuple[Term, int]]:
        members = self.members
        if not members or len(members) == len(self.candidates):
            return []
        known = sorted(self.context.terms, key=len)
        factors, owners = leading_terms(self.variables, known, 1)
        signals = self.context.signals[: min(len(self.context.channels["mean"]), 3)]
        count = max(_MAX_SIGNALS, 10**7 // (len(self.candidates) * self.variables.n_rows))
        partners = [known[k] for k in owners.argmax(axis=0)][: count // len(signals)]
        each = np.array([self.evidence(factors[: len(partners)] * signal) for signal in signals])
        evidence: Floats = each.max(axis=0)
        evidence[np.isin(self.candidates, members)] = 0.0
        log_level -= np.log(4 * len(known))
        at = np.flatnonzero(evidence > -1.2 * log_level)
        at = at[np.argsort(-evidence.flat[at], kind="stable")[:12]]
        terms = [
            tuple(sorted((int(self.candidates[row]), *partners[k])))
            for row, k in zip(*np.divmod(at, len(partners)), strict=True)
        ]
        return self._best_product(list(dict.fromkeys(terms)), log_level, len(known))

    def _sources_of_members(self, log_level: float) -> list[tuple[Term, int]]:
        members = self.members
        least = (2 * np.log(len(self.candidates)) + 6) / self.variables.n_rows
        for j, shares in zip(members, self.overlaps(members).T, strict=True):
            close = np.flatnonzero((shares > least) & (self.candidates != j))
            outside = close[~np.isin(self.candidates[close], members)]
            if len(outside) < 2 or shares[outside].sum() < _SUMMED_SHARE:
                continue
            if j not in self._sources:
                closest = self.candidates[close[np.argsort(-shares[close], kind="stable")]]
                self._sources[j] = sources_of(self.context, j, closest, self.screen)
            found = self._sources[j]
            if found is None or all(k in members for term in found.terms for k in term):
                continue
            if self.context.test([(found.fitted, [1])])[0][0] < log_level:
                return list(found.terms.items())
        return []

    def _products_of_strangers(self, evidence: Floats, log_level: float) -> list[tuple[Term, int]]:
        signals = self.context.signals[: min(len(self.context.channels["mean"]), 3)]
        for order, extent in self.reaches.items():
            if extent.columns == 0:
                continue
            scan = self.scan_of(extent, evidence)
            choices = comb(len(self.candidates), order) / len(self.candidates)
            level = log_level - np.log(8 * choices)
            # On a sample of the rows an effect shows less, and the full test decides.
            floor = max(-1.3 * level * extent.rows / self.variables.n_rows, 8.0, -level)
            search = scan.pairs if order == 2 else scan.triples
            terms = [term for signal in signals for term in search(signal, floor)]
            terms = [term for term in dict.fromkeys(terms) if term not in self.context.terms]
            if found := self._best_product(terms, level, choices):
                return found
        return []

    def scan_of(self, extent: Reach, evidence: Floats) -> ProductScan:
        if extent.columns < len(self.candidates):
            first = np.where(np.isin(self.candidates, self.members), np.inf, evidence)
            columns = self.candidates[np.argsort(-first, kind="stable")[: extent.columns]]
            return ProductScan(self.variables, columns, extent)
        if extent not in self._scans:
            self._scans[extent] = ProductScan(self.variables, self.candidates, extent)
        return self._scans[extent]

    def _best_product(
        self, terms: list[Term], log_level: float, choices: float
    ) -> list[tuple[Term, int]]:
        room = min(self.context.room, 64)
        self.variables.load(list(dict.fromkeys(j for term in terms for j in term)), 4)
        steps = [
            (term, sizes)
            for term in terms
            if (
                sizes := [
                    s
                    for s in (1, 2, 4)[: 5 - len(term)]
                    if is_affordable(self.context, term, s, room)
                ]
            )
        ]
        logs, best, _ = try_steps(self.context, steps)
        if not steps or logs.min() >= log_level:
            return []
        k = int(logs.argmin())
        self.choices[steps[k][0]] = max(choices, 1.0)
        return [(steps[k][0], steps[k][1][best[k]])]

    def outsiders(self, columns: Ints) -> Floats:
        """The log p-value of columns that are not members, given all the members."""
        return np.minimum(scan_context(self.context, columns)[0] + MAIN_COST, 0.0)

    def log_p(self, j: int, log_level: float, careful: bool = False) -> float:
        context = self.context
        if careful and self.is_suspect(j):
            return self.log_p_given(j, {}, context.without(j))
        rough = context.wald(j) + np.log(max([1, *(n for t, n in self.choices.items() if j in t)]))
        if rough < (4 if context.rows.dependent else 1.5) * log_level - 3:
            return rough
        if j not in self._tested:
            self._tested[j] = member_log_p(context, context.without(j), j, self.choices)
        return self._tested[j]

    def log_p_given(self, j: int, rivals: Terms, null: Context) -> float:
        """A member's log p-value given `null` (the others) and the terms of its `rivals`."""
        self.empty.lighten()
        if rivals:
            null.lighten()
            return self._guarded_log_p(j, null.changed({**null.terms, **rivals}), _OWED_TO_RIVALS)
        if j not in self._guarded or self._guarded[j][0] != self.context.terms:
            self._guarded[j] = self.context.terms, self._guarded_log_p(j, null, 0.0)
        return self._guarded[j][1]

    def _guarded_log_p(self, j: int, null: Context, allowance: float) -> float:
        plain = member_log_p(self.context, null, j, self.choices)
        if plain > _HOPELESS:
            return plain
        # On a long table, two tested models at once would set the peak of memory.
        null.lighten()
        if (richer := guarded(null, j, self.screen)) is null:
            return plain
        value = member_log_p(self.context, richer, j, self.choices)
        # The guard's terms are finite too. Where they took evidence away, some of the rest may
        # also be misfit.
        return min(0.0, value + _MISFIT_LEFT * max(value - plain - allowance, 0.0))

    def is_suspect(self, j: int) -> bool:
        """Whether a member could owe its place to a misfit of the others' effects."""
        context = self.context
        if self._suspects is None or self._suspects[0] is not context:
            self._suspects = context, suspects(context)
        return j in self._suspects[1]

    def drop(self, j: int) -> None:
        self.context = self.context.without(j)
        # What is needed beside an idle column is needed without it: the rule of contraction.
        self._tested = {k: v for k, v in self._tested.items() if v < _BEYOND_DOUBT and k != j}
