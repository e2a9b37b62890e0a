from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from featroles import simulate
from featroles.analysis import ensembles
from featroles.analysis.resamples import held_out_tenths
from featroles.analysis.strategies import Selection
from featroles.analysis.strategy_names import STRATEGIES
from featroles.independence.classical import classical_test
from featroles.independence.filled_wilks import FilledWilks
from featroles.learners.auc import concordance
from featroles.learners.ridge import fit_ridge
from featroles.learners.shared_ridge import SharedRidge
from featroles.search.separation import separate_by_scans
from featroles.table.prepare import prepare


def network_rows(kind, n=600):
    network = simulate.random_network(15, kind, degree=3, seed=2)
    target = max(network.nodes, key=lambda node: len(network.blanket(node)))
    return network.sample(n), target


@pytest.mark.parametrize("kind", ["linear-gaussian", "discrete", "mixed"])
def test_shared_counts_select_what_the_kept_rows_alone_do(kind):
    rows, target = network_rows(kind)
    held = np.arange(0, 600, 10)
    shared = Selection(prepare(rows, target), STRATEGIES).select(held)
    alone = Selection(prepare(rows.drop(index=held), target), STRATEGIES).select()
    assert len(alone["blanket"]) > 2
    for strategy in STRATEGIES:
        np.testing.assert_array_equal(shared[strategy], alone[strategy])


@pytest.mark.parametrize("shared_work", [ensembles.SHARED_RIDGE_WORK, 0])
def test_no_member_reads_its_held_out_targets(shared_work, monkeypatch):
    monkeypatch.setattr(ensembles, "SHARED_RIDGE_WORK", shared_work)
    dataset = replace(prepare(*network_rows("linear-gaussian")), groups=np.arange(600))
    values = dataset.target.values.copy()
    values[held_out_tenths(dataset, 1, 0)[0]] *= -3
    changed = replace(dataset, target=replace(dataset.target, values=values))
    first, second = (ensembles.fit_ensembles(d, STRATEGIES, 1) for d in (dataset, changed))
    for strategy in STRATEGIES:
        np.testing.assert_allclose(first[strategy].coef, second[strategy].coef, atol=1e-12)
    assert first["none"].held_out_auc + second["none"].held_out_auc == pytest.approx(1)


def test_a_member_is_ridge_on_its_kept_rows():
    rows, target = network_rows("linear-gaussian")
    dataset = prepare(rows, target)
    kept = rows.drop(index=held_out_tenths(dataset, 1, 0)[0])
    y = kept.pop(target).to_numpy()
    member = ensembles.fit_ensembles(dataset, ["none"], 1)["none"]
    np.testing.assert_allclose(member.coef[:, 0], fit_ridge(kept.to_numpy(), y).coef, atol=1e-8)


@pytest.mark.parametrize("form", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize("shape", [(300, 40), (200, 190), (120, 400)])
def test_the_shared_decomposition_equals_a_refit_and_tunes_as_well(shape, form):
    rng = np.random.default_rng(0)
    X = rng.normal(3, 2, shape) + rng.normal(size=(shape[0], 1))
    targets = X[:, :8] @ rng.normal(size=(8, 2)) + rng.normal(0, 3, (shape[0], 2))
    held = np.arange(0, shape[0], 10)
    coef, intercept, alpha = SharedRidge(form(X)).fit(targets, held)
    kept = np.delete(X / X.std(axis=0), held, axis=0), np.delete(targets, held, axis=0)
    refit = fit_ridge(*kept, alpha=alpha, standardize=False)
    np.testing.assert_allclose(X @ coef + intercept, refit.predict(X / X.std(axis=0)), atol=1e-5)
    assert refit.press < 1.02 * fit_ridge(*kept, standardize=False).press


def test_tenths_cover_the_rows_and_respect_classes_groups_and_time():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 2)), rng.permutation(200) < 20
    tenths = held_out_tenths(prepare(X, y), 20, 0)
    assert np.bincount(np.concatenate(tenths)).tolist() == [2] * 200
    assert {(len(held), y[held].sum()) for held in tenths} == {(20, 2)}
    groups = rng.integers(30, size=200)
    for held in held_out_tenths(prepare(X, y, groups=groups), 20, 0):
        assert not set(groups[held]) & set(np.delete(groups, held))
    time = rng.permutation(200)
    for held in held_out_tenths(prepare(X, y, time=time), 20, 0):
        assert len(set((time[held] + 1) % 200) - set(time[held])) == 1


def test_concordance_counts_every_pair():
    values, scores = np.random.default_rng(0).integers(7, size=(2, 60))
    wins = (np.sign(scores[:, None] - scores) + 1) / 2
    assert concordance(values, scores) == pytest.approx(wins[values[:, None] > values].mean())


@pytest.mark.parametrize("log_alpha", [-3.0, 0.0])
def test_the_compiled_loop_over_categories_equals_one_scan_at_a_time(log_alpha):
    rows, target = network_rows("mixed")
    rows = rows.mask(np.random.default_rng(0).random(rows.shape) < 0.05)
    dataset = prepare(rows, target)
    test = FilledWilks.like(classical_test(dataset.features, dataset.target))
    question = 14, np.array([3]), np.arange(4, 10), range(4), np.arange(6, 14), log_alpha
    for found, expected in zip(
        test.separate(*question), separate_by_scans(test, *question), strict=True
    ):
        np.testing.assert_allclose(found, expected)
