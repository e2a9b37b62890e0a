import numpy as np
import pandas as pd
import pytest

import featroles


def draw(n, seed=0, classes=0, **manipulations):
    """Two causes; the effects `first` and `second`, where `first` also feeds `second`."""
    rng = np.random.default_rng(seed)
    columns = {}

    def add(name, signal, noise=1.0):
        usual = signal + noise * rng.normal(size=n)
        columns[name] = {
            None: usual,
            "randomised": rng.permutation(usual),
            "shifted": rng.permutation(usual) + 2 * usual.std(),
            "constant": np.full(n, 1.5),
            "flipped": usual - 2 * signal,
            "offset": usual + 3,
        }[manipulations.get(name)]
        return columns[name]

    y = add("cause1", 0) - add("cause2", 0) + rng.normal(size=n)
    if classes:
        y = np.digitize(y, np.linspace(-2, 2, classes + 1)[1:-1])
    add("second", y + add("spouse", 0) + add("first", y, 0.7))
    add("noise", 0)
    return pd.DataFrame(columns), y


def customers(n, seed=0):
    """A raw table in which every column but `name` and `noise` is a cause of `left`."""
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(
        {
            "name": [f"customer {k}" for k in rng.permutation(n)],
            "plan": rng.choice(["Basic", "Plus", "Max"], n),
            "sex": rng.choice(["M", "F"], n),
            "zone": rng.choice(["01", "02", "3b"], n),
            "fee": rng.normal(50, 10, n).round(2),
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, n), "D"),
            "noise": rng.normal(size=n).round(3),
        }
    )
    odds = 2.0 * (rows["plan"] == "Max") + 1.5 * (rows["sex"] == "F") + (rows["fee"] - 60) / 6
    odds += 2 * (rows["zone"] == "02") - (rows["joined"] - rows["joined"].min()).dt.days / 300
    rows.loc[rng.random(n) < 0.05, "fee"] = np.nan
    return rows, pd.Series(np.where(odds + rng.logistic(size=n) > 0, "yes", "no"), name="left")


@pytest.fixture(name="draw", scope="session")
def draw_fixture():
    return draw


@pytest.fixture(name="customers", scope="session")
def customers_fixture():
    return customers


@pytest.fixture(scope="session")
def churn_model():
    rows, left = customers(1500)
    causes = featroles.Knowledge(causes=["plan", "sex", "zone", "fee", "joined"])
    return featroles.StableClassifier(knowledge=causes).fit(rows, left)
