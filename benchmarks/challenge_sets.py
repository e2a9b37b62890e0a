"""The two real training sets of the Causation and Prediction Challenge, as ``(X, y)``."""

from scipy.io import loadmat

from benchmarks.harness import DATA
from featroles import challenge


def reged0():
    stem = DATA / "reged0" / "reged0_train"
    return challenge.read_data(f"{stem}.data"), challenge.read_targets(f"{stem}.targets")


def cina0():
    X = loadmat(DATA / "cina0" / "CINA_train_scale.mat")["A"]
    return X, loadmat(DATA / "cina0" / "CINA_labels.mat")["b"].ravel()
