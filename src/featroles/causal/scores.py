"""How well a set of parents explains a child: a log Bayes factor against no parents."""

import numpy as np

from featroles.arrays import Floats, Ints
from featroles.causal.sampler import to_flags, to_masks
from featroles.causal.tables import TableScore
from featroles.causal.variables import Variables
from featroles.kernels.additive_scores import MAX_TERMS, additive_scores
from featroles.kernels.orders import LARGE_FAMILY
from featroles.kernels.regression_scores import SCRATCH, regression_scores

# A table on this many parents, with fewer rows than this for each probability, is starved.
MANY_PARENTS, STARVED = 4, 10
HOPELESS = -1e6
FAINT_NOISE = 0.01
# A chi-squared that the best of many products seldom reaches by chance.
INTERACTING = 15.0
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
        self.continuous = int(to_masks(continuous[:size]))
        _loosen_exact_sums(self.basis, self.starts[:size][continuous[:size]])
        # Single precision cannot tell a close fit of a continuous child from an exact one.
        used = self.basis[: len(rows)].astype(float if continuous.any() else "f4", copy=False)
        self.gram = np.zeros((len(self.basis), len(self.basis)))
        self.gram[: len(rows), : len(rows)] = used @ used.T / n_rows
        self.work = np.empty((4, n_rows), np.float32)
        self.factor = np.empty((MAX_TERMS + 1, MAX_TERMS + self.n_levels.max()))
        self.corrections: dict[tuple[int, int], float] = {}
        self.tables = None
        if not continuous.all():
            self.tables = TableScore(self.codes[:size], self.n_levels[:size], row_weight)

        self.flexible = True
        self.link: Floats | None = None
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
        # An index of many parents is near Gaussian whichever they are, so one curve serves all.
        # A class of under 5% lies in the index's tail, where that does not hold.
        is_large = self.n_levels[0] > 1 and int(watched[0]).bit_count() >= LARGE_FAMILY
        if is_large and np.bincount(self.codes[0]).max() < 0.95 * n_rows:
            self.link = self._target_link(int(watched[0]))

    def __call__(self, children: Ints, parents: Ints) -> Floats:
        if self.tables is None:
            scores = self._regressions(children, parents)
        else:
            scores, sizes = self.tables(children, parents)
            many = np.bitwise_count(parents) >= MANY_PARENTS
            starved = many & (sizes * STARVED > self.n_effective) & (children == 0)
            # Elsewhere than at the target, a rival to such a table costs much and changes no role.
            discrete = (parents | 1 << children) & self.continuous == 0
            scores[many & discrete & (children != 0) & np.isinf(scores)] = HOPELESS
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

    def interact(self, child: int, parents: int) -> bool:
        """Whether a product of two of `parents` clearly explains what their lines leave."""
        lines, own = self.lines(parents), self.lines(1 << child)[0]
        left = own - np.linalg.lstsq(lines.T, own)[0] @ lines
        squares = np.square(lines)
        chi_squared = ((lines * left) @ lines.T) ** 2 / ((squares * left**2) @ squares.T + 1e-9)
        return bool(np.triu(chi_squared, 1).max() > max(INTERACTING, 0.01 * len(own)))

    def views(self, child: int) -> list[int]:
        """The scales on which a continuous child is modelled: itself, and any twin."""
        return [child, int(self.twins[child])] if self.twins[child] >= 0 else [child]

    def residuals(self, view: int, parents: int) -> Floats:
        """A continuous child's residuals: as they are, and divided by their fitted spread."""
        self._in_full(np.array([view]), np.array([parents]))
        return self.work[[3, 0]].astype(float)

    def is_straight(self, child: int, parents: int) -> bool:
        """Whether the child's values, not its ranks, are modelled, and curves add under a tenth."""
        view, rows = self._better_view(child, parents), self._core_rows(parents)
        shared = self.gram[rows, self.starts[view]]
        linear = shared @ np.linalg.lstsq(self.gram[np.ix_(rows, rows)], shared)[0]
        ranked = view == child and self.twins[child] >= 0
        explained = 1 - self.residuals(view, parents)[0].var()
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
        quick, active = self._additive(children, parents)
        scores = quick - self.base[children]
        if not self.flexible:
            return scores
        active |= parents & self.watched[children]
        hopeful = np.ones(len(scores), bool)
        if rivals is not None:
            hopeful = scores + 0.3 * np.abs(quick) >= rivals
        if self.link is not None:
            own = children == 0
            scores[own] += np.interp(quick[own], *self.link)
            hopeful &= ~own
        keys = list(zip(children[hopeful].tolist(), active[hopeful].tolist(), strict=True))
        if new := [key for key in dict.fromkeys(keys) if key not in self.corrections]:
            nodes, masks = np.array(new).T.copy()
            full = self._in_full(nodes, masks)
            rough = self._additive(nodes, masks)[0]
            if self.tables is not None:
                # A discrete child's free link may do what its curves were bought for.
                again = rough > self._additive(nodes, masks, curves=False)[0]
                again &= self.n_levels[nodes] > 1
                straight = self._in_full(nodes[again], masks[again], curves=False)
                full[again] = np.maximum(full[again], straight)
            added = full - rough
            self.corrections.update(zip(new, added.tolist(), strict=True))
        scores[hopeful] += [self.corrections[key] for key in keys]
        return scores

    def _target_link(self, parents: int) -> Floats:
        """What the rows add to the target's additive score, as a smooth curve in that score."""
        members = np.flatnonzero(to_flags(np.array(parents), len(self.twins)))
        children = np.zeros_like(members)
        alone = self._additive(children, 1 << members)[0]
        nested = np.cumsum(1 << members[np.argsort(-alone.round(3), kind="stable")])
        quick = self._additive(children, nested)[0]
        top = max(float(quick.max()), 1.0)
        grid, powers = np.linspace(0, 1.2, 49), np.array([1, 2])
        added = self._in_full(children, nested) - quick
        slopes = np.linalg.lstsq((quick[:, None] / top) ** powers, added)[0]
        # A better additive fit never scores worse.
        curve = np.maximum.accumulate(grid[:, None] ** powers @ slopes + 0.9 * top * grid)
        return np.array([top * grid, curve - 0.9 * top * grid])

    def _additive(self, children: Ints, parents: Ints, curves: bool = True) -> tuple[Floats, Ints]:
        """Scores that read no rows, and the parents that have a part in each mean."""
        scores, active = np.empty(len(children)), np.empty_like(parents)
        additive_scores(children, parents, *self._model(curves), active, scores)
        return scores, active

    def _in_full(self, children: Ints, parents: Ints, curves: bool = True) -> Floats:
        scores, rows = np.empty(len(children)), (self.basis, self.codes, self.work)
        regression_scores(children, parents, *self._model(curves), *rows, scores)
        return scores

    def _model(self, curves: bool) -> tuple[Floats, Ints, Ints, Ints, float, float, bool, Floats]:
        shapes = self.gram, self.starts, self.cores, self.n_levels
        return *shapes, self.n_effective, self.slope_cost, self.flexible and curves, self.factor

    def _has_curves(self) -> bool:
        """Whether the splines of any variable explain more of another than chance would."""
        lines = self.starts[:-1]
        straight = self.gram[np.ix_(lines, lines)] ** 2
        curved = np.add.reduceat(self.gram[: self.starts[-1], lines] ** 2, lines) - straight
        return bool((self.n_effective * curved > 40 * (1 - straight) + 1e-3).any())


def _loosen_exact_sums(basis: Floats, lines: Ints) -> None:
    """Add faint noise to those `lines` of `basis` that the others determine almost exactly.

    Without noise, rounding and floors would decide which of them is the sum of the rest.
    """
    rows, n_rows = basis[lines].astype(float), basis.shape[1]
    precision = np.linalg.inv(rows @ rows.T / n_rows + 1e-9 * np.eye(len(lines)))
    if len(exact := lines[precision.diagonal() > 1 / FAINT_NOISE**2]):
        noise = np.random.default_rng(0).normal(0, FAINT_NOISE, (len(exact), n_rows))
        noisy = basis[exact] + noise - noise.mean(axis=1, keepdims=True)
        basis[exact] = noisy / noisy.std(axis=1, keepdims=True)


def _negentropy(standardised: Floats) -> float:
    """How far the entropy, estimated from spacings, is below a Gaussian's."""
    ranked, step = np.sort(standardised), max(1, round(len(standardised) ** (1 / 3)))
    spacings = ranked[step:] - ranked[:-step]
    # The outermost rows are in fewer spacings, yet hold the tails: count their spacings again.
    spacings = np.pad(np.maximum(spacings, spacings[spacings > 0].min()), step // 2, "edge")
    entropy = np.log(spacings * len(ranked) / (step - 0.5)).mean()
    return float(0.5 * (1 + np.log(2 * np.pi)) - entropy)
