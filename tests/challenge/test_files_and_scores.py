import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from featroles import InputError, challenge


def test_auc_agrees_with_scikit_learn_under_ties():
    rng = np.random.default_rng(0)
    labels, scores = rng.choice([-1, 1], 300), rng.integers(6, size=300)
    assert challenge.auc(labels, scores) == pytest.approx(roc_auc_score(labels, scores))


@pytest.mark.parametrize(
    ("length", "sizes"), [(0, [0]), (1, [1]), (2, [1, 2]), (4, [1, 2, 4]), (5, [1, 2, 4, 5])]
)
def test_nested_subsets_double_and_end_with_the_whole_list(length, sizes):
    ranking = list(range(length))[::-1]
    assert challenge.nested_subsets(ranking) == [ranking[:size] for size in sizes]


def test_fscore_counts_order_and_ties_unlisted_features_last():
    # Of the 2 x 3 pairs of a member and another feature, 0 wins all and 1 ties with two.
    assert challenge.fscore([0, 4], [0, 1], 5, ordered=True) == pytest.approx(4 / 6)
    assert challenge.fscore([4, 0], [0, 1], 5, ordered=True) == pytest.approx(3 / 6)
    assert challenge.fscore([4, 0], [0, 1], 5) == pytest.approx(3.5 / 6)
    with pytest.raises(InputError, match="feature number 6"):
        challenge.fscore([5], [0], 5)


def test_a_nested_entry_survives_its_files_and_is_scored_on_its_best_subset(tmp_path):
    labels = np.array([1, 1, -1, -1])
    train = np.array([[4, 4, 4], [3, 1.5, 3], [2, 2, 2], [1, 1, 1]]) / 3
    test = np.array([[1, 4, 4], [2, 3, 1], [3, 2, 2], [4, 1, 3]]) / 7
    challenge.Submission([2, 0, 3], True, train, test).write(tmp_path / "toy")
    assert (tmp_path / "toy_feat.slist").read_text() == "3 1 4\n"
    entry = challenge.Submission.read(tmp_path / "toy")
    np.testing.assert_array_equal(entry.test, test)
    scores = challenge.score(entry, labels, labels, blanket=[0, 2], n_features=5)
    assert scores == challenge.Scores(fnum=2, fscore=1.0, dscore=0.75, tscore=1.0)
    assert challenge.score(entry, labels) == challenge.Scores(1, None, 1.0, None)
    with pytest.raises(InputError, match="unordered"):
        challenge.Submission([2, 0, 3], False, train)


@pytest.mark.parametrize(
    ("read", "text"),
    [
        (challenge.read_data, ""),
        (challenge.read_data, "1 2\n3\n"),
        (challenge.read_data, "a b\n1 2\n"),
        (challenge.read_targets, "1\n0\n"),
        (challenge.read_features, "0 1"),
        (challenge.read_features, "2 2"),
        (challenge.read_features, "1.5"),
    ],
)
def test_a_malformed_file_is_refused_by_name(tmp_path, read, text):
    (tmp_path / "bad").write_text(text)
    with pytest.raises(InputError, match="bad"):
        read(tmp_path / "bad")


def test_the_real_reged_files_are_read(shared_data):
    assert challenge.read_data(shared_data / "reged0/reged0_train.data").shape == (500, 999)
    assert (challenge.read_targets(shared_data / "reged0/reged0_train.targets") == 1).sum() == 59
