import numpy as np
import pytest

from featroles import InputError
from featroles.simulate import stand_in


def links(X, y):
    """Each column's correlation with the labels."""
    X = X - X.mean(axis=0)
    return (y - y.mean()) @ X / (len(y) * y.std() * X.std(axis=0))


def test_reged_has_the_real_shape_and_shares_one_training_set():
    sets = [stand_in("reged", version, n_test=3000) for version in range(3)]
    assert sets[0].X_train.shape == (500, 999)
    assert sets[0].X_train.min() >= 0
    assert sets[0].X_train.max() <= 999
    assert [len(part) for part in (sets[0].causes, sets[0].effects, sets[0].spouses)] == [2, 13, 6]
    assert [len(one.manipulated) for one in sets] == [0, 100, 500]
    assert sets[2].blanket == sets[2].causes
    np.testing.assert_array_equal(sets[0].X_train, sets[2].X_train)
    for one in sets:
        linked = abs(links(one.X_test, one.y_test)) > 0.08
        assert [j for j in one.effects if not linked[j]] == sorted(
            {*one.effects} & {*one.manipulated}
        )


def test_marti_adds_smooth_noise_to_training_rows_only():
    marti = stand_in("marti", n_test=200)
    assert marti.X_train.shape == (500, 1024)
    assert [spot + 1 for spot in marti.calibrants[3:8]] == [64, 199, 209, 219, 354]
    assert len(marti.calibrants) == 25
    assert marti.X_test[:, marti.calibrants].std() < 6
    noise = np.corrcoef((marti.X_train - marti.X_train_clean).T)[0]
    distance = np.linalg.norm(marti.coordinates, axis=1)
    np.testing.assert_allclose(noise, np.exp(-(distance**2) / 50), atol=0.16)


def test_probes_are_randomised_then_reversed_and_causes_are_left_alone():
    sets = [stand_in("cina", version) for version in range(3)]
    assert sets[0].X_train.shape == (16_033, 132)
    usual, random, against = (links(*one.sample(10_000)) for one in sets)
    effects, causes = sets[0].effects, sets[0].causes
    assert abs(random[sets[1].manipulated]).max() < 0.04
    assert np.corrcoef(usual[effects], against[effects])[0, 1] < -0.9
    np.testing.assert_array_equal(usual[causes], against[causes])


def test_sido_is_binary_with_a_rare_class():
    sido = stand_in("sido", n_train=1000)
    assert sido.X_train.shape == (1000, 4932)
    assert set(np.unique(sido.X_train)) == {0, 1}
    assert 0.015 < (sido.y_train == 1).mean() < 0.06


@pytest.mark.parametrize("arguments", [("lucap",), ("reged", 3)])
def test_an_unknown_set_is_refused(arguments):
    with pytest.raises(InputError):
        stand_in(*arguments)
