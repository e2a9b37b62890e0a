"""The classical searches beside bnlearn and causal-learn, on samples of the standard networks."""

import tempfile
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.harness import DATA, print_table, run_r, timed
from featroles.analysis.graphs import classical_blanket, learn_graph
from featroles.independence.classical import classical_test
from featroles.search.graph import dag_to_cpdag
from featroles.search.hiton import hiton_pc
from featroles.simulate.network_files import read_network
from featroles.simulate.networks import Network
from featroles.table.prepare import as_table, prepare
from featroles.table.table import Table

NETWORKS = (
    "asia",
    "child",
    "insurance",
    "alarm",
    "hepar2",
    "ecoli70",
    "magic-niab",
    "andes",
    "pigs",
)
N_ROWS = 5000
N_TARGETS = 20
CAP = 10
# causal-learn takes minutes past this many columns, and cannot be stopped in this process.
CAUSAL_LEARN_COLUMNS = 50

Arcs = set[tuple[Any, ...]]


@dataclass(frozen=True)
class Sample:
    name: str
    network: Network
    frame: pd.DataFrame
    path: Path
    targets: list[str]

    def true_arcs(self) -> Arcs:
        nodes = self.network.nodes
        dag = np.array([[a in self.network.parents[b] for b in nodes] for a in nodes])
        return {(nodes[a], nodes[b]) for a, b in np.argwhere(dag_to_cpdag(dag))}

    def true_sets(self, task: str) -> list[Collection[str]]:
        network = self.network
        if task == "hiton-pc":
            return [network.parents[t] + network.children[t] for t in self.targets]
        return [network.blanket(t) for t in self.targets]


def draw(name: str, folder: Path, n_rows: int = N_ROWS, seed: int = 0) -> Sample:
    network = read_network(next((DATA / "networks").glob(f"{name}.*")))
    frame = network.sample(n_rows, seed)
    path = folder / f"{name}.csv"
    # A prefix keeps R from reading levels such as 0 and TRUE as numbers.
    frame.apply(lambda c: c if c.dtype == float else "L" + c.cat.codes.astype(str)).to_csv(
        path, index=False
    )
    linked = [node for node in network.nodes if network.blanket(node)]
    return Sample(
        name,
        network,
        frame,
        path,
        np.random.default_rng(seed).permutation(linked)[:N_TARGETS].tolist(),
    )


def hamming(found: Arcs, truth: Arcs) -> int:
    """Structural Hamming distance: the pairs whose edge is missing, extra or marked otherwise."""
    return len({frozenset(arc) for arc in found ^ truth})


def mean_f1(found: Sequence[Collection[Any]], truth: Sequence[Collection[Any]]) -> float:
    pairs = zip(found, truth, strict=True)
    return float(np.mean([2 * len({*a} & {*b}) / (len(a) + len(b)) for a, b in pairs]))


def bnlearn(sample: Sample, task: str, alpha: float) -> tuple[list[tuple[str, ...]], float] | None:
    targets = [] if task in ("pc", "mmhc") else sample.targets
    printed = run_r("bnlearn_searches.R", sample.path, task, alpha, *targets, cap=CAP)
    if printed is None:
        return None
    seconds, *lines = printed.splitlines()
    return [tuple(filter(None, line.split("\t"))) for line in lines], float(seconds)


def causal_learn(sample: Sample) -> tuple[Arcs, float]:
    from causallearn.search.ConstraintBased.PC import pc

    is_discrete = sample.frame.dtypes.iloc[0] == "category"
    frame = sample.frame.apply(lambda c: c.cat.codes) if is_discrete else sample.frame
    test = "gsq" if is_discrete else "fisherz"
    found, seconds = timed(lambda: pc(frame.to_numpy(), 0.01, test, show_progress=False).G.graph)
    return {(frame.columns[a], frame.columns[b]) for a, b in np.argwhere(found == -1)}, seconds


def own_graph(sample: Sample, method: str) -> Arcs:
    graph = learn_graph(sample.frame, method, n_jobs=1)
    return {*graph.directed, *graph.undirected, *((b, a) for a, b in graph.undirected)}


def own_sets(sample: Sample, task: str, table: Table | None = None) -> list[list[Any]]:
    """Each call starts from the DataFrame, or from a `table` whose columns are typed already."""
    found = []
    for target in sample.targets:
        dataset = prepare(sample.frame if table is None else table, target)
        features = dataset.features
        if task == "hiton-pc":
            test = classical_test(features, dataset.target)
            members = hiton_pc(test, features.n_columns, 0.05 / features.n_columns, symmetry=False)
            found.append([features.names[j] for j in members])
        else:
            found.append(classical_blanket(dataset, task))
    return found


def warm(work: Callable[[], Any]) -> tuple[Any, float]:
    """The quicker of two runs, so that neither compiling nor loading code counts."""
    return min(timed(work), timed(work), key=lambda run: run[1])


def compare(sample: Sample, task: str) -> dict[str, Any]:
    """bnlearn runs at two levels, and is credited with the better accuracy and the better time."""
    is_graph = task in ("pc", "mmhc")
    found, seconds = warm(partial(own_graph if is_graph else own_sets, sample, task))
    seconds /= 1 if is_graph else len(sample.targets)
    truth: Any = sample.true_arcs() if is_graph else sample.true_sets(task)
    measure, best = ("SHD", min) if is_graph else ("F1", max)

    def accuracy(answer: Any) -> float:
        return hamming(set(answer), truth) if is_graph else mean_f1(answer, truth)

    row: dict[str, Any] = {"network": sample.name, "ms": 1000 * seconds, measure: accuracy(found)}
    if not is_graph:
        typed = warm(partial(own_sets, sample, task, as_table(sample.frame)))[1]
        row["ms, typed table"] = 1000 * typed / len(sample.targets)
    runs = []
    for alpha in (0.01 if is_graph else 0.05 / sample.frame.shape[1], 0.05):
        if (answer := bnlearn(sample, task, alpha)) is None:
            break
        runs.append(answer)
    fastest = min((spent for _, spent in runs), default=None)
    row["bnlearn ms"] = f"over {CAP} s in all" if fastest is None else 1000 * fastest
    row[f"bnlearn {measure}"] = best((accuracy(answer) for answer, _ in runs), default="")
    if task == "pc" and sample.frame.shape[1] <= CAUSAL_LEARN_COLUMNS:
        arcs, spent = causal_learn(sample)
        row |= {"causal-learn ms": 1000 * spent, "causal-learn SHD": accuracy(arcs)}
        fastest = min(spent, fastest or spent)
    return row | {"times faster": "" if fastest is None else fastest / seconds}


def run(quick: bool) -> None:
    with tempfile.TemporaryDirectory() as folder:
        samples = [draw(name, Path(folder)) for name in NETWORKS[: 4 if quick else None]]
        for task in ("iamb", "hiton-pc", "hiton", "pc", "mmhc"):
            rows = [compare(sample, task) for sample in samples]
            print_table(f"{task}, {N_ROWS} simulated rows, per call", rows)
