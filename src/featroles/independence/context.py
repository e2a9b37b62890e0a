"""A model of one variable given others, and the test of whether new terms would improve it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from featroles.arrays import Floats, Ints
from featroles.independence.channels import (
    Channel,
    Projection,
    between_channel,
    class_channel,
    independent_channel,
    log_chi2,
    whitened_channel,
)
from featroles.independence.response import Response
from featroles.independence.rows import Rows
from featroles.independence.variables import Variables
from featroles.kernels.expansion import nested_statistics
from featroles.learners.softmax import effect_penalties, fit_softmax, gram, inverse
from featroles.parallel import on_threads
from featroles.row_runs import is_long, remainder, stacked
from featroles.table.table import BLOCK_CELLS

# The variables that are multiplied together (one, for a main effect), and the size of their bases.
Term = tuple[int, ...]
Terms = Mapping[Term, int]
# Terms to test, and the numbers of leading terms to test together, plainest first.
Probe = tuple[Floats, Sequence[int]]

# How the error rate is shared between the kinds of residual, and the sizes of a probe.
_SHARES = {
    "mean": np.array([0.6, 0.14, 0.1, 0.08, 0.04, 0.02]),
    "spread": np.array([0.05, 0.03, 0.01, 0.0, 0.0, 0.0]),
    "between": np.array([0.25, 0.03, 0.0, 0.0, 0.0, 0.0]),
    "trend": np.array([0.4, 0.05, 0.02, 0.0, 0.0, 0.0]),
}
_FEW_ROWS = 400
_PENALTY = 0.05
# A chi-squared that eight waves reach by chance one time in thirty.
_WANDERS = 16.7


def _with_light_tails(out: Floats, terms: Floats, offsets: Ints, room: int) -> Floats:
    """Chi-squared for a class target on few rows, whose bounded scores have light tails.

    For a Gaussian column the exact test is Student's. The saddlepoint expansion scales that
    correction by the column's kurtosis, so a 0/1 column gets a third of it.
    """
    squares = np.square(terms)
    kurtosis = np.square(squares).mean(axis=1) / (squares.mean(axis=1) ** 2 + 1e-300)
    trust = np.repeat(np.minimum(kurtosis[offsets[:-1]] / 3, 1), np.diff(offsets))
    student = -np.maximum(room - out[1] / 2 - 1, 0) * np.log1p(-np.minimum(out[0] / room, 0.8))
    return out[0] + trust * np.maximum(student - out[0], 0)


class Context:
    """A generalised linear model of a response on `terms`, plus any `extra` rows of design."""

    def __init__(
        self,
        variables: Variables,
        rows: Rows,
        response: Response,
        terms: Terms,
        extra: Floats | None = None,
        start: Context | None = None,
    ) -> None:
        self.variables, self.rows, self.response = variables, rows, response
        self.terms = dict(terms)
        blocks = [
            np.ones((1, rows.count)),
            *(variables.product(*item)[0] for item in terms.items()),
        ]
        edges = np.cumsum([len(block) for block in blocks]).tolist()
        self.places = {term: slice(*edges[k : k + 2]) for k, term in enumerate(terms)}
        self.design = stacked(blocks if extra is None else [*blocks, extra])
        self.extra = None if extra is None else self.design[edges[-1] :]
        if response.is_class:
            self._fit_classes(start)
        else:
            self._projection = Projection(self.design, rows.weights)
            both = self._projection.coefficients(response.values)
            residuals = remainder(response.values, both, self.design)
            losses = np.average(residuals**2, axis=1, weights=rows.weights)
            scale = int(losses[-1] < 0.9 * losses[0])
            self.coefficients, self.residual = both[scale : scale + 1], residuals[scale]
            self.is_exact = bool(losses[scale] < 1e-12)

    def _fit_classes(self, start: Context | None) -> None:
        outcomes = self.response.values
        guess = np.zeros((len(outcomes), len(self.design)))
        if start is not None:
            guess[:, 0] = start.coefficients[:, 0]
            for term in self.places.keys() & start.places.keys():
                known = start.coefficients[:, start.places[term]]
                place = guess[:, self.places[term]]
                place[:, : known.shape[1]] = known[:, : place.shape[1]]
        penalties = effect_penalties(self.design, _PENALTY)
        self.coefficients, self.fitted, _ = fit_softmax(
            self.design, outcomes, self.rows.weights, penalties, guess
        )
        self.is_exact = False

    def changed(self, terms: Terms, extra: Floats | None = None) -> Context:
        return Context(self.variables, self.rows, self.response, terms, extra, self)

    def on(self, rows: Rows) -> Context:
        return Context(self.variables, rows, self.response, self.terms, self.extra, self)

    def without(self, j: int) -> Context:
        return self.changed({term: size for term, size in self.terms.items() if j not in term})

    def lighten(self) -> None:
        """Let go of a long table's residuals, which are computed again if they are asked for."""
        if is_long(self.rows.count):
            for name in ("channels", "signals"):
                vars(self).pop(name, None)

    @property
    def members(self) -> list[int]:
        return [term[0] for term in self.terms if len(term) == 1]

    @property
    def room(self) -> int:
        """How many more terms the rows can bear."""
        return self.rows.used // 2 - len(self.design)

    @cached_property
    def channels(self) -> dict[str, list[Channel]]:
        """The residuals by kind. Those of one kind are uncorrelated, so their statistics add."""
        if self.is_exact:
            return {}
        rows, design = self.rows, self.design
        if self.response.is_class:
            parts = list(self._stages())
            if not rows.dependent:
                return {"mean": [class_channel(design, *part, rows) for part in parts]}
            mass = np.ones(rows.count) if rows.weights is None else rows.weights
            # The floor keeps a surprise on a near-certain row from swamping the filter.
            floored = [(r, np.maximum(a, 0.2 * a.mean()) + 1e-12) for r, a in parts]
            # In time, a scale that varies from row to row would carry a drift through the filter.
            scales = [np.sqrt(mass * (a if rows.time is None else a.mean())) for _, a in floored]
            return self._dependent(
                [(r / a * scale, scale) for (r, a), scale in zip(floored, scales, strict=True)]
            )
        residual = self._trimmed()
        if not self.response.with_spread:
            return {"mean": [independent_channel(self._projection, residual, rows)]}
        size = np.abs(residual)
        scatter = self._projection.residual(size)
        # A residual of two equal and opposite values has no spread to explain.
        has_spread = scatter.std() > 1e-3 * size.mean()
        if rows.dependent:
            scale = np.ones(rows.count) if rows.weights is None else np.sqrt(rows.weights)
            found = self._dependent([(residual * scale, scale)])
            if has_spread:
                found["spread"] = [whitened_channel(design, scatter * scale, scale, rows)]
            return found
        swing = size - scatter - size.mean()
        trust = max(0.0, float(1 - len(design) * scatter.var() / (swing @ swing + 1e-300)))
        shape = np.maximum(size.mean() + trust * swing, 0.3 * size.mean()) ** 2
        kinds = {"mean": residual, "spread": scatter} if has_spread else {"mean": residual}
        return {
            kind: [independent_channel(self._projection, values, rows, shape)]
            for kind, values in kinds.items()
        }

    def _trimmed(self) -> Floats:
        limit = 4 * self.residual.std()
        if np.abs(self.residual).max() <= limit:
            return self.residual
        return self._projection.residual(np.clip(self.residual, -limit, limit))

    def _stages(self) -> Iterator[tuple[Floats, Floats]]:
        """Each class against those below it, on the rows in neither of the classes above."""
        outcomes, below = self.response.values, 1 - self.fitted.sum(axis=0)
        at_risk = 1 - outcomes.sum(axis=0)
        for outcome, fitted in zip(outcomes, self.fitted, strict=True):
            below, at_risk = np.maximum(below, 0) + fitted + 1e-300, at_risk + outcome
            chance = fitted / below
            yield at_risk * (outcome - chance), at_risk * (chance * (1 - chance) + 1e-9)

    def _dependent(self, parts: list[tuple[Floats, Floats]]) -> dict[str, list[Channel]]:
        found = {
            "mean": [
                whitened_channel(self._with_wandering(*part), *part, self.rows) for part in parts
            ]
        }
        between = (between_channel(self.design, *part, self.rows) for part in parts)
        if usable := [channel for channel in between if channel is not None]:
            found["between"] = usable
        return found

    def _with_wandering(self, residual: Floats, scale: Floats) -> Floats:
        """The design, and terms for effects that change with time.

        Without them, any slowly moving column would seem to modify such an effect.
        """
        starts = [
            at.start for term, at in self.places.items() if len(term) == 1 and at.stop > at.start
        ]
        if not (starts and len(waves := self.rows.waves)):
            return self.design
        lines = self.design[starts]
        # A member that itself moves slowly has scores with memory, which is no sign of anything.
        steps = np.diff(lines.take(self.rows.order, axis=1))
        lines = lines[steps.var(axis=1) > 0.5 * lines.var(axis=1)]
        scores, slowest = lines * (residual * scale), waves[:8].T
        squares = np.square(scores @ slowest) / (np.square(scores) @ np.square(slowest) + 1e-300)
        evidence = squares.sum(axis=1)
        added = [lines[k] * waves for k in np.argsort(-evidence)[:2] if evidence[k] > _WANDERS]
        return np.concatenate([self.design, *added]) if added else self.design

    @cached_property
    def signals(self) -> Floats:
        """Residuals to screen columns against: those of the mean, then that of the spread."""
        kinds = [*self.channels.get("mean", ()), *self.channels.get("spread", ())]
        return np.array([channel.signal for channel in kinds]).reshape(-1, self.rows.count)

    def test(self, probes: Sequence[Probe]) -> tuple[Floats, Ints]:
        """Each probe's log p-value over all its sizes, and which of its sizes fits best."""
        logs, best = np.zeros(len(probes)), np.zeros(len(probes), dtype=np.intp)
        usable = [k for k, (block, _) in enumerate(probes) if len(block) and self.channels]
        runs, start, cells = [], 0, 0
        for end, k in enumerate(usable, 1):
            cells += probes[k][0].size
            if end == len(usable) or cells > BLOCK_CELLS // 8:
                runs.append(usable[start:end])
                start, cells = end, 0

        def test_run(run: list[int]) -> None:
            logs[run], best[run] = self._test_run([probes[k] for k in run])

        # A long table's threads share the rows of one probe, which takes less memory.
        list((map if is_long(self.rows.count) else on_threads)(test_run, runs))
        return logs, best

    def test_in_turn(
        self, build: Callable[[Any], Probe], items: Sequence[Any]
    ) -> tuple[Floats, Ints, Ints]:
        """`test` of each item's probe, holding few at a time; also the best size's term count."""
        logs, (best, counts) = np.zeros(len(items)), np.zeros((2, len(items)), dtype=np.intp)
        held: list[Probe] = []
        cells = 0
        for end, item in enumerate(items, 1):
            held.append(build(item))
            cells += held[-1][0].size
            if end == len(items) or cells > BLOCK_CELLS:
                at = slice(end - len(held), end)
                logs[at], best[at] = self.test(held)
                counts[at] = [own[1][k] for own, k in zip(held, best[at], strict=True)]
                held, cells = [], 0
        return logs, best, counts

    def _test_run(self, probes: Sequence[Probe]) -> tuple[Floats, Ints]:
        terms = stacked([block for block, _ in probes])
        offsets = np.cumsum([0, *(len(block) for block, _ in probes)], dtype=np.int64)
        width = max(len(sizes) for _, sizes in probes)
        sizes = np.array([[*sizes, *[sizes[-1]] * (width - len(sizes))] for _, sizes in probes])
        at = offsets[:-1, None] + sizes - 1
        is_new = np.diff(sizes, axis=1, prepend=0) > 0
        logs, shares = [], []
        for kind, (statistic, df) in self._statistics(terms, offsets):
            share = _SHARES[kind][:width] * is_new
            logs.append(np.where(share * df[at] > 0, log_chi2(statistic[at], df[at]), 0.0))
            shares.append(share)
        weights = np.array(shares)
        weights /= weights.sum(axis=(0, 2), keepdims=True)
        combined = (np.array(logs) - np.log(weights + 1e-30)).min(axis=0)
        lowest = np.minimum(combined.min(axis=1), 0.0)
        # The plainest size that has most of the evidence: a finer one can still be added later.
        return lowest, np.argmax(combined <= 0.75 * lowest[:, None], axis=1)

    def _statistics(self, terms: Floats, offsets: Ints) -> Iterator[tuple[str, Floats]]:
        projection = None
        for kind, channels in self.channels.items():
            out = np.zeros((2, len(terms)))
            stages = []
            for channel in channels:
                if channel.projection is not projection:
                    projection = channel.projection
                    prepared = projection.by_rows(terms)
                out += channel.statistics(prepared, offsets)
                if self.response.is_ordered and not self.rows.dependent:
                    stages.append(channel.moments(prepared, offsets))
            if not self.response.is_class:
                # The residual's variance holds the effect itself. This undoes that, as F does.
                room = channels[0].room
                explained = np.minimum(out[0] / room, 0.999)
                out[0] = -np.maximum(room - out[1] / 2 - 1, 0) * np.log1p(-explained)
            elif self.rows.used <= _FEW_ROWS and not self.rows.dependent:
                out[0] = _with_light_tails(out, terms, offsets, len(channels) * channels[0].room)
            yield kind, out
            if stages:
                # Ordered classes: one effect shared by all stages spends fewer degrees of freedom.
                yield "trend", nested_statistics(np.sum(stages, axis=0), offsets)

    @cached_property
    def _covariances(self) -> list[Floats]:
        """Of each row of coefficients. With many classes, each is set against class 0 alone."""
        if len(self.coefficients) > 1:
            first = np.maximum(1 - self.fitted.sum(axis=0), 1e-12)
            mass = 1.0 if self.rows.weights is None else self.rows.weights / self.rows.weights.max()
            return [inverse(gram(self.design, mass * p * first / (p + first))) for p in self.fitted]
        channel = self.channels["mean"][0]
        factor = channel.projection.inverse
        return [factor @ gram(channel.projection.design, channel.variance) @ factor]

    def wald(self, j: int) -> float:
        """A rough log p-value for a member, without refitting; 0 where there is none."""
        count = len(self.coefficients)
        at = np.r_[tuple(place for term, place in self.places.items() if j in term)]
        if self.is_exact or len(at) == 0 or (count > 1 and self.rows.dependent):
            return 0.0
        effects = self.coefficients[:, at]
        if count == 1:
            effects = effects + self.channels["mean"][0].correction[at]
        statistic = max(
            effect @ inverse(covariance[np.ix_(at, at)]) @ effect
            for effect, covariance in zip(effects, self._covariances, strict=True)
        )
        return float(log_chi2(np.array(statistic), np.array(len(at))) + np.log(count))
