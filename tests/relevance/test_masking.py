"""Columns that hide others: a score made from the causes, and classes that are separated."""

import numpy as np
import pytest

import featroles

SIGNALS = {
    "sum": lambda X: X.sum(axis=1),
    "ratio": lambda X: np.exp(0.3 * (X[:, 0] + X[:, 1] - X[:, 2] + X[:, 3])),
    "curves": lambda X: np.sin(2 * X[:, 0]) + X[:, 1] ** 2 + np.abs(X[:, 2]) + X[:, 3],
}


@pytest.mark.parametrize("is_class", [False, True])
@pytest.mark.parametrize("kind", SIGNALS)
def test_a_precise_score_does_not_hide_its_parts(kind, is_class):
    exact = 0
    for seed in range(5):
        random = np.random.default_rng(seed)
        X = random.normal(size=(1500, 40))
        signal = SIGNALS[kind](X[:, :4])
        signal = (signal - signal.mean()) / signal.std()
        X[:, 4] = signal + 0.18 * X[:, 4]
        y = signal + 0.5 * random.normal(size=1500)
        exact += featroles.markov_blanket(X, y > 0 if is_class else y) == [0, 1, 2, 3]
    assert exact >= 3


def test_a_score_that_is_the_cause_keeps_its_place():
    random = np.random.default_rng(0)
    X = random.normal(size=(2000, 12))
    X[:, 4] = X[:, :4].sum(axis=1) + 0.5 * X[:, 4]
    result = featroles.analyse(X, X[:, 4] + random.normal(size=2000), causal=False)
    assert (result.strong, result.weak, result.blanket) == ([4], [0, 1, 2, 3], [4])


def test_a_proxy_of_a_product_is_tested_against_both_factors():
    for seed in range(3):
        random = np.random.default_rng(seed)
        X = random.normal(size=(3000, 10))
        signal = X[:, 0] + X[:, 1] * X[:, 2] + X[:, 2]
        X[:, 3:6] = X[:, :3] + 0.6 * X[:, 3:6]
        X[:, 6] = np.tanh(signal) + 0.2 * X[:, 6]
        X[:, 7] = np.exp(signal / 2) + 0.3 * X[:, 7]
        y = 1.5 * signal + random.logistic(size=3000) > 1
        assert set(featroles.analyse(X, y, causal=False).strong) <= {0, 1, 2}


def markers(seed, n_rows, n_columns, shift):
    """A class with eight effects, each of which has a noisy copy."""
    random = np.random.default_rng(seed)
    X, y = random.normal(size=(n_rows, n_columns)), random.random(n_rows) < 0.5
    X[:, :8] += shift * y[:, None]
    X[:, 8:16] += X[:, :8]
    return X, y


def test_effects_that_mask_each_other_in_few_rows_reach_the_blanket():
    found = [set(featroles.markov_blanket(*markers(seed, 100, 500, 1.1))) for seed in range(5)]
    assert sum(len(own & set(range(8))) for own in found) >= 20
    assert sum(len(own - set(range(8))) for own in found) <= 8


def test_separated_classes_leave_their_effects_undecided_and_not_weak():
    result = featroles.analyse(*markers(0, 1000, 30, 2.5), causal=False)
    assert set(range(8)) <= {*result.strong, *result.undecided}
    assert result.weak == list(range(8, 16))
