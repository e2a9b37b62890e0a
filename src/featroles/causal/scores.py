"""How well a set of parents explains a child: a log Bayes factor against no parents."""

import numpy as np

from featroles.arrays import Floats, Ints
from featroles.causal.sampler import to_flags
from featroles.causal.tables import TableScore
from featroles.causal.variables import Variables
from featroles.kernels.regression_scores import SCRATCH, regression_scores

# A table on this many parents, with fewer rows than this for each probability, is starved.
MANY_PARENTS, STARVED = 4, 10
# A heavy-tailed child is modelled on its ranks, unless its values gain this much more for each row.
UNRANKED_HANDICAP = 0.02


class FamilyScore:
    """Scores families among the `members` of `variables`; parents are a bit mask over them.

    A discrete child of discrete parents takes a probability table, or a regression if that does
    better than the target's starved table. Other families take a regression.

    ``watched[child]`` is the mask of parents that may act on its spread or through products alone.
    `slope_prior` is the prior variance of a standardised slope.
    """

    def __init__(
        self,
        variables: Variables,
        members: Ints,
        row_weight: float,
        watched: Ints,
        slope_prior: float = 0.4,
    ) -> None:
        size, n_rows = len(members), variables.codes.shape[1]
        self.n_effective = n_rows * row_weight
        self.slope_cost = 0.5 * np.log(1 + slope_prior * self.n_effective)
        # Each heavy-tailed variable has a twin that holds its values, and is only ever a child.
        heavy = [k for k, v in enumerate(members.tolist()) if v in variables.unranked]
        self.twins = np.full(size, -1)
        self.twins[heavy] = size + np.arange(len(heavy))
        everyone = np.concatenate([members, members[heavy]])
        sizes = np.diff(variables.starts)[everyone]
        sizes[size:] = 1
        rows, self.starts = variables.basis_rows(everyone, sizes)
        self.codes, self.n_levels = variables.codes[everyone], variables.n_levels[everyone]
        self.cores = np.where(variables.nominal[everyone], np.maximum(self.n_levels - 1, 1), 1)
        self.watched = np.concatenate([watched, watched[heavy]])
        self.basis = np.empty((len(rows) + SCRATCH, n_rows), np.float32)
        np.take(variables.basis, rows, axis=0, out=self.basis[: len(rows)], mode="clip")
        for k in heavy:
            self.basis[self.starts[self.twins[k]]] = variables.unranked[members[k]]
        continuous = self.n_levels == 1
        # Single precision cannot tell a close fit of a continuous child from an exact one.
        used = self.basis[: len(rows)].astype(float if continuous.any() else "f4", copy=False)
        self.gram = np.zeros((len(self.basis), len(self.basis)))
        self.gram[: len(rows), : len(rows)] = used @ used.T / n_rows
        self.work = np.empty((4, n_rows), np.float32)
        self.corrections: dict[tuple[int, int], float] = {}
        self.tables = None
        if not continuous.all():
            self.tables = TableScore(self.codes[:size], self.n_levels[:size], row_weight)

        self.flexible = True
        self.base = np.zeros(len(everyone))
        if continuous.any():
            roots = np.flatnonzero(continuous[:size])
            self.base[roots] = self._in_full(roots, np.zeros_like(roots))
        for k in heavy:
            shape = _negentropy(variables.unranked[members[k]]) + UNRANKED_HANDICAP
            self.base[self.twins[k]] = self.n_effective * shape
        if continuous.all() and not self.base.any() and not self._has_curves():
            # Nothing departs from a linear Gaussian model, unless it shows only in company.
            family = np.array([0]), watched[:1]
            full = self(*family)[0]
            self.flexible = False
            self.flexible = bool(full > self(*family)[0] + 3)

    def __call__(self, children: Ints, parents: Ints) -> Floats:
        if self.tables is None:
            scores = self._regressions(children, parents)
        else:
            scores, sizes = self.tables(children, parents)
            starved = (sizes * STARVED > self.n_effective) & (
                np.bitwise_count(parents) >= MANY_PARENTS
            )
            # Elsewhere than at the target, the rival costs much and changes no role.
            starved &= children == 0
            if (some := starved | np.isinf(scores)).any():
                scores[some] = np.maximum(
                    scores[some], self._regressions(children[some], parents[some], scores[some])
                )
        if len(self.base) > len(self.twins) and (some := self.twins[children] >= 0).any():
            twins = self.twins[children[some]]
            unranked = self._regressions(twins, parents[some], scores[some])
            scores[some] = np.maximum(scores[some], unranked)
        return scores

    def gain(self, child: int, given: int, parent: int) -> float:
        """What `parent` adds to the mask of parents `given`."""
        masks = np.array([given | 1 << parent, given & ~(1 << parent)])
        scores = self(np.array([child, child]), masks)
        return float(scores[0] - scores[1])

    def overlaps(self, size: int) -> Floats:
        """Among the first `size` variables, the share of each that each other one explains."""
        starts, end = self.starts[:size], self.starts[size]
        widths = np.maximum(self.n_levels[:size] - 1, 1)
        totals = np.add.reduceat(self.gram[:end, :end] ** 2, starts, axis=1)
        running = np.vstack([np.zeros(size), totals.cumsum(axis=0)])
        return (running[starts + widths] - running[starts]) / widths[:, None]

    def lines(self, variables: int) -> Floats:
        """The basis rows that always enter a model, for a mask of variables."""
        return self.basis[self._core_rows(variables)]

    def residuals(self, child: int, parents: int) -> Floats:
        """A continuous child's residuals: as they are, and divided by their fitted spread."""
        self._in_full(np.array([self._better_view(child, parents)]), np.array([parents]))
        return self.work[[3, 0]].astype(float)

    def is_straight(self, child: int, parents: int) -> bool:
        """Whether the child's values, not its ranks, are modelled, and curves add under a tenth."""
        view, rows = self._better_view(child, parents), self._core_rows(parents)
        shared = self.gram[rows, self.starts[view]]
        linear = shared @ np.linalg.lstsq(self.gram[np.ix_(rows, rows)], shared)[0]
        ranked = view == child and self.twins[child] >= 0
        explained = 1 - self.residuals(child, parents)[0].var()
        return not ranked and bool(0.05 < explained < 1.1 * linear)

    def _better_view(self, child: int, parents: int) -> int:
        if self.twins[child] < 0:
            return child
        views = np.array([child, self.twins[child]])
        return int(views[self._regressions(views, np.array([parents, parents])).argmax()])

    def _core_rows(self, parents: int) -> list[int]:
        members = np.flatnonzero(to_flags(np.array(parents), len(self.twins)))
        return [self.starts[v] + k for v in members for k in range(self.cores[v])]

    def _regressions(self, children: Ints, parents: Ints, rivals: Floats | None = None) -> Floats:
        """Regression scores; only rough where they are far below `rivals`.

        Reading the rows takes ten times as long as the rest. Parents that have no part in the
        mean hardly change what the rows add, so that is worked out once without them.
        """
        active = np.empty_like(parents)
        quick = self._run(children, parents, active)
        scores = quick - self.base[children]
        if not self.flexible:
            return scores
        active |= parents & self.watched[children]
        hopeful = slice(None) if rivals is None else scores + 0.3 * np.abs(quick) >= rivals
        keys = list(zip(children[hopeful].tolist(), active[hopeful].tolist(), strict=True))
        if new := [key for key in dict.fromkeys(keys) if key not in self.corrections]:
            nodes, masks = np.array(new).T.copy()
            full = self._in_full(nodes, masks)
            rough = self._run(nodes, masks, np.empty_like(masks))
            if self.tables is not None:
                # A discrete child's free link may do what its curves were bought for.
                again = rough > self._run(nodes, masks, np.empty_like(masks), curves=False)
                again &= self.n_levels[nodes] > 1
                straight = self._run(nodes[again], masks[again], active[:0], curves=False)
                full[again] = np.maximum(full[again], straight)
            added = full - rough
            self.corrections.update(zip(new, added.tolist(), strict=True))
        scores[hopeful] += [self.corrections[key] for key in keys]
        return scores

    def _in_full(self, children: Ints, parents: Ints) -> Floats:
        return self._run(children, parents, np.empty(0, np.int64))

    def _run(self, children: Ints, parents: Ints, active: Ints, curves: bool = True) -> Floats:
        scores = np.empty(len(children))
        regression_scores(
            children,
            parents,
            self.basis,
            self.gram,
            self.starts,
            self.cores,
            self.codes,
            self.n_levels,
            self.n_effective,
            self.slope_cost,
            self.flexible and curves,
            active,
            self.work,
            scores,
        )
        return scores

    def _has_curves(self) -> bool:
        """Whether the splines of any variable explain more of another than chance would."""
        lines = self.starts[:-1]
        straight = self.gram[np.ix_(lines, lines)] ** 2
        curved = np.add.reduceat(self.gram[: self.starts[-1], lines] ** 2, lines) - straight
        return bool((self.n_effective * curved > 40 * (1 - straight) + 1e-3).any())


def _negentropy(standardised: Floats) -> float:
    """How far the entropy, estimated from spacings, is below a Gaussian's."""
    ranked, step = np.sort(standardised), max(1, round(len(standardised) ** (1 / 3)))
    spacings = ranked[step:] - ranked[:-step]
    # The outermost rows are in fewer spacings, yet hold the tails: count their spacings again.
    spacings = np.pad(np.maximum(spacings, spacings[spacings > 0].min()), step // 2, "edge")
    entropy = np.log(spacings * len(ranked) / (step - 0.5)).mean()
    return float(0.5 * np.log(2 * np.pi * np.e) - entropy)
