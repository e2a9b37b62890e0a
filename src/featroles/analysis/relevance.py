"""Strong, weak, undecided or irrelevant: the verdicts of the default method."""

from dataclasses import dataclass, replace
from math import exp, log

import numpy as np
from scipy.special import log_ndtr

from featroles.analysis.rivals import Standing, from_its_side, standing
from featroles.analysis.selection import Selection
from featroles.analysis.study import Study
from featroles.analysis.verdicts import Verdicts
from featroles.arrays import Floats, Ints
from featroles.causal.hints import separate_classes
from featroles.findings import Finding
from featroles.independence.links import Links
from featroles.independence.pair_links import pair_links
from featroles.independence.score import scan_context
from featroles.parallel import with_progress
from featroles.search.closure import Closure, closure

# The weak list spends alpha in parts: on links to the target, between columns, and with pairs.
_TARGET_SHARE = 0.3
_LINK_SHARE = 0.3
_PAIR_SHARE = 0.1
# A p-value within this factor of its threshold leaves a column undecided.
_DOUBT = 8.0
_MOST_DOUBTS = 10
_CLOSURE_CELLS = 2e10
# Up to this many cells every column gets the full test; beyond, only the screen's shortlist.
_FULLY_TESTED_CELLS = 3_000_000
_MIN_USABLE_ROWS = 5
_UNTESTABLE = (
    "It is a good bet for the blanket, but the other columns all but separate the classes, so too "
    "little doubt is left to test what it adds."
)
_NO_LINK = "No evidence of a link to the target or to a relevant column."


@dataclass(frozen=True)
class Evidence:
    """The tests behind the verdicts. Arrays have an entry for every column of the study."""

    given_blanket: Floats
    """Log p-values given the selected columns; for one of those, given the others."""
    by_itself: Floats
    on_these_rows: Floats
    """Like `by_itself`, but counting a link that only runs through a grouping feature."""
    sizes: Ints
    """The size of basis that suits a column by itself."""
    standings: dict[int, Standing]
    untestable: list[int]
    """Blanket columns that may fail their test only because the others separate the classes."""
    closure: Closure
    log_alone: float
    log_doubt: float


def gather(
    study: Study, selection: Selection, blanket: list[int], alpha: float, progress: bool | None
) -> Evidence:
    """`blanket` may hold columns that the test did not select, as the better bet."""
    model, candidates = selection.model, study.candidates
    members, count = model.members, max(len(candidates), 1)
    log_alone = log(_TARGET_SHARE * alpha / count)
    plain, sizes = _by_itself(study, selection, log_alone)
    by_itself = plain.copy()
    if study.number_rows is not study.test.rows:
        numbers = [j for j in candidates.tolist() if not model.variables.is_category(j)]
        by_itself[numbers] = scan_context(model.empty.on(study.number_rows), numbers)[0]
    direct = candidates[by_itself[candidates] < log_alone]
    relevant = list(dict.fromkeys([*members, *direct[np.argsort(by_itself[direct])].tolist()]))
    # Where nothing at all is found, a near miss is most likely chance.
    doubt = _DOUBT if relevant else 1.3
    log_doubt = min(selection.log_level + log(doubt), max(selection.log_level, log(0.02)))

    links = Links(model.variables, model.screen, study.test.rows, study.number_rows)
    most_pairs = _CLOSURE_CELLS / model.variables.n_rows
    reached = closure(links, relevant, candidates, _LINK_SHARE * alpha, doubt, most_pairs)
    known, joint = [*relevant, *reached.links], {}
    if not study.number_rows.dependent:
        joint = pair_links(model, members, known, _PAIR_SHARE * alpha)
    if joint:
        rest = np.setdiff1d(candidates, known)
        further = closure(links, joint, rest, _PAIR_SHARE * alpha / len(known), 1.0, most_pairs)
        reached = replace(reached, links=reached.links | joint | further.links)
    given = _given_blanket(study, selection) if members else by_itself.copy()
    for j, value in selection.removed.items():
        given[j] = max(value, given[j])

    near = [j for j in np.argsort(given)[:_MOST_DOUBTS].tolist() if given[j] < log_doubt]
    examined = list(dict.fromkeys([*members, *blanket, *near]))
    others = np.array(sorted({*relevant, *reached.links} - {*members}), dtype=np.intp)
    strengths = links.strengths(np.array(examined, dtype=np.intp), others)
    standings = {}
    for k, j in with_progress(enumerate(examined), len(examined), "Testing columns", progress):
        strengths[np.isin(others, [i for i in joint if joint[i][0] == j]), k] = np.inf
        close = np.flatnonzero((strengths[:, k] > 2 * log(count) + 6) & (others != j))
        neighbours = others[close[np.argsort(-strengths[close, k], kind="stable")]]
        if j in members or len(neighbours):
            standings[j] = standing(model, j, neighbours, selection.log_level, log_doubt)
            given[j] = standings[j].log_p if j in members else max(given[j], standings[j].log_p)
    untestable = _untestable(study, members, blanket, standings)
    return Evidence(
        given, by_itself, plain, sizes, standings, untestable, reached, log_alone, log_doubt
    )


def _untestable(
    study: Study, members: list[int], blanket: list[int], standings: dict[int, Standing]
) -> list[int]:
    failed = [j for j in blanket if j not in members or not standings[j].is_irreplaceable]
    if not failed or not separate_classes(study.dataset, np.array(blanket, dtype=np.intp)):
        return []
    return [
        j
        for j in failed
        if j not in members
        or from_its_side(study.test, j, [*blanket, *standings[j].closest]) < log(0.01)
    ]


def _screened(evidence: Floats) -> Floats:
    """A cautious log p-value from the screen alone, for columns far from any threshold."""
    return np.minimum(log_ndtr(-np.sqrt(evidence.astype(np.float64))) + log(8), 0.0)


def _given_blanket(study: Study, selection: Selection) -> Floats:
    model, columns = selection.model, study.candidates
    logs = np.zeros(len(study.names))
    if not model.context.channels:
        return logs
    if len(columns) * model.variables.n_rows > _FULLY_TESTED_CELLS:
        places, evidence = model.shortlist(model.context, selection.log_level / 2, 100)
        logs[columns] = np.maximum(_screened(evidence), selection.log_level / 2)
        columns = columns[places]
    columns = columns[~np.isin(columns, model.members)]
    logs[columns] = model.outsiders(columns)
    return logs


def _by_itself(study: Study, selection: Selection, log_level: float) -> tuple[Floats, Ints]:
    model, candidates = selection.model, study.candidates
    logs, sizes = np.zeros(len(study.names)), np.ones(len(study.names), dtype=np.intp)
    if not len(candidates):
        return logs, sizes
    places, evidence = model.shortlist(model.empty, log_level, len(candidates))
    logs[candidates] = np.maximum(_screened(evidence), log_level / 2)
    columns = candidates[places]
    if not model.members and len(candidates) * model.variables.n_rows <= _FULLY_TESTED_CELLS:
        columns = candidates
    logs[columns], sizes[columns] = scan_context(model.empty, columns)
    return logs, sizes


def judge(study: Study, selection: Selection, evidence: Evidence, blanket: list[int]) -> Verdicts:
    names, verdicts = study.names, Verdicts(len(study.names), _NO_LINK, blanket=blanket)
    judged, given, alone = verdicts.judged, evidence.given_blanket, evidence.by_itself
    candidates = study.candidates
    verdicts.numbers["p_value"][candidates] = np.exp(given[candidates])

    # Later statements overrule earlier ones, as stronger evidence does weaker.
    for j in _short_of_rows(study):
        judged[j] = ("undecided", "Too few rows have a value of their own in it to tell.")
    for j, (source, value) in evidence.closure.doubts.items():
        judged[j] = ("undecided", f"It may be linked to {names[source]!r} ({_p(value)}).")
    margin = evidence.log_doubt - selection.log_level
    for j in candidates[alone[candidates] < evidence.log_alone + margin].tolist():
        judged[j] = ("undecided", f"It may predict the target by itself ({_p(alone[j])}).")
    for j, (source, value) in evidence.closure.links.items():
        link = f"It is linked to the relevant column {names[source]!r} ({_p(value)})"
        judged[j] = ("weak", f"{link}, but adds nothing to the blanket.")
    for j in candidates[alone[candidates] < evidence.log_alone].tolist():
        link = f"It predicts the target by itself ({_p(alone[j])})"
        judged[j] = ("weak", f"{link}, but adds nothing to the blanket.")
    for j in candidates[given[candidates] < evidence.log_doubt].tolist():
        start = "It is relevant, and" if verdicts.relevance(j) == "weak" else "It"
        judged[j] = ("undecided", f"{start} may add to the blanket ({_p(given[j])}).")
    for j in set(blanket) - set(selection.model.members):
        if verdicts.relevance(j) == "weak" and given[j] > log(0.01):
            judged[j] = (
                "weak",
                "It is relevant and the graph picks it, but others can replace it.",
            )
        else:
            test = f"its own test leaves open whether it adds anything ({_p(given[j])})"
            judged[j] = ("undecided", f"It is a good bet for the blanket, but {test}.")
    for j in selection.model.members:
        judged[j] = _judge_member(study, selection, evidence, j)
        if substitutes := [k for k in evidence.standings[j].substitutes if k not in blanket]:
            verdicts.substitutes[j] = substitutes
        for k in substitutes:
            judged[k] = ("weak", f"It can stand in for {names[j]!r}, which is in the blanket.")
    for j in evidence.untestable:
        judged[j] = ("undecided", _UNTESTABLE)
    verdicts.findings += _limits(study, selection, evidence)
    return verdicts


def _judge_member(
    study: Study, selection: Selection, evidence: Evidence, j: int
) -> tuple[str, str]:
    own, names = evidence.standings[j], study.names
    if own.is_irreplaceable:
        terms = selection.model.context.terms
        partners = dict.fromkeys(k for term in terms if j in term for k in term if k != j)
        how = f" It acts together with {quoted(study, list(partners))}." if partners else ""
        return (
            "strong",
            f"It tells about the target what no other column does ({_p(own.log_p)}).{how}",
        )
    if own.substitutes:
        return "weak", f"It predicts the target, but {names[own.substitutes[0]]!r} can replace it."
    if not own.rivals and own.log_p > evidence.log_doubt:
        return "weak", "It predicts the target, but adds nothing to a finer model of the others."
    if own.log_p > evidence.log_doubt:
        return (
            "weak",
            f"It predicts the target, but {quoted(study, own.rivals)} can replace it together.",
        )
    return "undecided", f"It is relevant, and perhaps cannot be replaced ({_p(own.log_p)})."


def quoted(study: Study, columns: list[int]) -> str:
    shown = ", ".join(repr(study.names[j]) for j in columns[:4])
    return shown if len(columns) <= 4 else f"{shown} and {len(columns) - 4} more"


def _p(log_p: float) -> str:
    return "p < 1e-16" if log_p < log(1e-16) else f"p = {exp(log_p):.1g}"


def _short_of_rows(study: Study) -> list[int]:
    """Columns that are nearly all gaps, so that no effect of theirs could show."""
    known = study.test.screen.known_cells()[study.candidates]
    least = min(2 * _MIN_USABLE_ROWS, study.test.rows.count // 2)
    return study.candidates[known < least].tolist()


def _limits(study: Study, selection: Selection, evidence: Evidence) -> list[Finding]:
    """What the searches left out."""
    model, count, messages = selection.model, len(study.candidates), []
    extents = []
    for order, extent in model.reaches.items():
        kind = "pairs" if order == 2 else "triples"
        if extent.columns < count:
            extents.append(f"{kind} among the {extent.columns:,} likeliest columns")
        elif extent.rows < min(model.variables.n_rows, 5000):
            extents.append(f"{kind} on {extent.rows:,} of the rows")
    if extents:
        messages.append(
            "Effects that show only when columns are taken together were sought in "
            f"{' and in '.join(extents)}."
        )
    if model.is_full:
        messages.append("The model reached its size limit, so the blanket may lack columns.")
    if unexplored := evidence.closure.unexplored:
        messages.append(
            f"Links from {unexplored:,} weak columns were not followed, so columns that are "
            "linked only to those appear as irrelevant."
        )
    return [Finding("search-limit", [], message) for message in messages]


def with_counts(
    study: Study, verdicts: Verdicts, evidence: Evidence, n_strong: int | None, n_weak: int | None
) -> None:
    """Cut or extend the lists to the counts that the user knows, by rank of evidence."""
    candidates = study.candidates.tolist()
    if n_strong is not None:
        ranked = sorted(candidates, key=lambda j: (j in study.copies, evidence.given_blanket[j]))
        for j in verdicts.having("strong"):
            if j not in ranked[:n_strong]:
                verdicts.judged[j] = ("weak", f"It is relevant, but not among the top {n_strong}.")
        for j in ranked[:n_strong]:
            if verdicts.relevance(j) != "strong":
                verdicts.judged[j] = ("strong", f"It is among the {n_strong} that add the most.")
        verdicts.blanket = ranked[:n_strong] + [
            j
            for j in verdicts.blanket
            if j not in ranked[:n_strong] and (j in verdicts.substitutes or j in study.copies)
        ]
    if n_weak is None:
        return
    strong = [j for j in verdicts.having("strong") if j not in study.copies]
    rest = np.setdiff1d(study.candidates, strong)
    links = Links(study.test.variables, study.test.screen, study.test.rows)
    linked = _screened(
        links.strengths(np.array(strong, dtype=np.intp), rest).max(axis=1, initial=0)
    )
    support = dict(zip(rest.tolist(), np.minimum(linked, evidence.by_itself[rest]), strict=True))
    left = n_weak
    for j in sorted(
        support, key=lambda j: (verdicts.relevance(j) not in ("weak", "strong"), support[j])
    ):
        if left > 0 and verdicts.relevance(j) not in ("weak", "strong"):
            verdicts.judged[j] = ("weak", f"It is among the {n_weak} with the clearest links.")
        elif left <= 0 and j in verdicts.judged:
            verdicts.judged[j] = (
                "irrelevant",
                f"It is not among the {n_weak} weak columns asked for.",
            )
        left -= 1 + len(study.copies.get(j, ()))
    verdicts.blanket = [j for j in verdicts.blanket if verdicts.relevance(j) != "irrelevant"]
