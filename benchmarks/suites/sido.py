"""All five strategies on simulated SIDO, where Cawley could run three, beside the peers' loop."""

from benchmarks.cawley_loop import compare, print_race
from benchmarks.harness import print_table
from featroles.simulate import stand_in


def run(quick: bool) -> None:
    n_models = 10 if quick else 100
    sido = stand_in("sido", n_train=1500 if quick else None)
    X, y = sido.X_train, sido.y_train
    table, seconds = compare(X, y, n_models, (sido.X_test, sido.y_test))
    print_table(f"Simulated SIDO0, {n_models} models", table.reset_index().to_dict("records"))
    print_race("Simulated SIDO0", X, y, n_models, seconds, 1, [0.05 / X.shape[1]], table)
