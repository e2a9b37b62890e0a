import numpy as np
import pytest

from featroles import InputError, Knowledge, analyse


def test_names_are_normalised():
    knowledge = Knowledge(
        causes="a", effects=np.array([3, 3, 1]), tiers=["a", ["b", "c"]], blocks={"k": ["c", "d"]}
    )
    assert knowledge.causes == ("a",)
    assert knowledge.effects == (3, 1)
    assert knowledge.tier_numbers() == {"a": 0, "b": 1, "c": 1, "d": 1}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"causes": ["a"], "effects": ["a"]}, "'a' in both causes and effects"),
        ({"causes": ["a"], "not_causes": ["a"]}, "'a' in both causes and not_causes"),
        ({"effects": ["a"], "exclude": ["a"]}, "'a' in both effects and exclude"),
        ({"causes": ["a"], "effects": ["b"], "blocks": [["a", "b"]]}, "through its block"),
        ({"tiers": [["a"], ["b", "a"]]}, "'a' in two tiers"),
        ({"blocks": [["a", "b"], ["b", "c"]]}, "'b' in two blocks"),
        ({"tiers": [["a"], ["b"]], "blocks": [["a", "b"]]}, "over two tiers"),
        ({"causes": ["a"], "effects": ["b"], "tiers": [["b"], ["a"]]}, "put 'b' first"),
        ({"blocks": ["a", "b"]}, "holds only 'a'"),
        ({"tiers": "a"}, "list of lists"),
        ({"tiers": {"a", "b"}}, "list of lists"),
        ({"causes": [1.5]}, "not a column name"),
    ],
)
def test_contradictions_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        Knowledge(**options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"causes": ["agee"]}, "Did you mean 'age'"),
        ({"causes": ["age"], "effects": ["AGE"]}, "'age' in both causes and effects"),
        ({"effects": ["y"]}, "names the target"),
        ({"causes": ["age"], "tiers": [["y"], ["age"]]}, "put 'y' first"),
        ({"effects": ["age"], "tiers": [["age"], ["y"]]}, "put 'age' first"),
    ],
)
def test_knowledge_is_checked_against_the_table(options, message):
    with pytest.raises(InputError, match=message):
        Knowledge(**options).matched(["age", "sex"], "y")


def test_text_names_the_columns_of_an_array():
    X = np.random.default_rng(0).standard_normal((300, 9))
    knowledge = Knowledge(causes="7", exclude=["2"], tiers=[["0"], [1]])
    result = analyse(X, X[:, 7] + X[:, 2], knowledge=knowledge, n_jobs=1)
    assert (result.causes, result.excluded) == ([7], [2])
