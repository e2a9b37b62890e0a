import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from featroles import InputError, SpatialDenoiser
from featroles.learners.spatial_noise import fit_noise_filter

SPOTS, CALIBRANTS = 200, list(range(12))


def scene(n=300, width=4.0, unevenness=1.0, seed=0):
    """Scattered spots, their signal and noise, and the covariance of the noise."""
    rng = np.random.default_rng(seed)
    places = rng.uniform(0, 16, (SPOTS, 2))
    covariance = np.exp(-cdist(places, places, "sqeuclidean") / (2 * width**2))
    noise = rng.multivariate_normal(np.zeros(SPOTS), covariance, n, method="eigh")
    signal = rng.normal(size=(n, SPOTS)) * np.exp(unevenness * rng.normal(size=SPOTS))
    signal[:, CALIBRANTS] = 0.02 * rng.normal(size=(n, len(CALIBRANTS)))
    return places, signal, noise, covariance


def error(cleaned, signal):
    return np.sqrt(np.mean((cleaned - signal) ** 2))


def best_filter(X, covariance, signal_covariance):
    return X - (X - X.mean(0)) @ np.linalg.solve(covariance + signal_covariance, covariance)


@pytest.mark.parametrize("width", [2.0, 6.0])
@pytest.mark.parametrize("calibrants", [CALIBRANTS, None])
def test_finds_the_width_and_matches_the_filter_that_knows_the_truth(width, calibrants):
    places, signal, noise, covariance = scene(width=width)
    X = signal + noise
    model = SpatialDenoiser(places, calibrants).fit(X)
    assert model.width_ == pytest.approx(width, rel=0.1)
    known = best_filter(X, covariance, np.diag(signal.var(0)))
    assert error(model.transform(X), signal) < 1.05 * error(known, signal)


def test_leaves_under_half_the_noise_that_one_variance_does():
    places, signal, noise, _ = scene()
    X = signal + noise
    plain = fit_noise_filter(X, places, np.zeros(SPOTS, int), correlated=False).remove(X)
    ours = SpatialDenoiser(places, CALIBRANTS).fit_transform(X)
    assert error(ours, signal) < error(plain, signal) / 2


def test_a_factor_common_to_the_signals_is_not_taken_for_noise():
    places, signal, noise, _ = scene(unevenness=0)
    alone = error(SpatialDenoiser(places, CALIBRANTS).fit_transform(signal + noise), signal)
    signal[:, 12:] += np.random.default_rng(1).normal(size=(300, 1))
    cleaned = SpatialDenoiser(places, CALIBRANTS).fit_transform(signal + noise)
    assert error(cleaned, signal) < 1.15 * alone


def test_spots_that_move_together_help_on_new_rows():
    places, signal, noise, covariance = scene(n=600, unevenness=0)
    signal[:, 106:] = 0.3 * signal[:, 106:] - signal[:, 12:106]
    X = signal + noise
    cleaned = SpatialDenoiser(places, CALIBRANTS).fit(X[:400]).transform(X[400:])
    independent = best_filter(X, covariance, np.diag(signal.var(0)))[400:]
    assert error(cleaned, signal[400:]) < 0.85 * error(independent, signal[400:])


def test_rows_without_noise_are_left_nearly_alone():
    places, signal, _, _ = scene(unevenness=0)
    assert error(SpatialDenoiser(places).fit_transform(signal), signal) < 0.02


def test_order_and_units_do_not_matter_and_a_stuck_spot_is_kept():
    places, signal, noise, _ = scene(n=80)
    X = signal + noise
    X[:, 50] = 7
    expected = SpatialDenoiser(places, CALIBRANTS).fit_transform(X)
    assert_array_equal(expected[:, 50], 7)
    moved = SpatialDenoiser(1e3 * places[::-1] + 5, [SPOTS - 1 - j for j in CALIBRANTS])
    assert_allclose(moved.fit_transform(100 * X[:, ::-1])[:, ::-1] / 100, expected, atol=1e-3)


def test_keeps_column_names_and_the_input():
    places, signal, noise, _ = scene(n=20)
    frame = pd.DataFrame(signal + noise).add_prefix("spot")
    cleaned = SpatialDenoiser(places, width=4).set_output(transform="pandas").fit_transform(frame)
    assert list(cleaned) == list(frame)
    assert_array_equal(frame, signal + noise)


@pytest.mark.parametrize(
    "option",
    [
        {"coordinates": np.eye(2)},
        {"coordinates": [0, 1, np.nan]},
        {"calibrants": [3]},
        {"width": 0},
    ],
)
def test_bad_options_are_refused_by_name(option):
    with pytest.raises(InputError, match=next(iter(option))):
        SpatialDenoiser(**option).fit(np.eye(3))
