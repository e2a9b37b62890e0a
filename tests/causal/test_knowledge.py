import numpy as np
import pytest

from featroles import InputError, Knowledge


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
        ({"effects": ["y"]}, "names the target"),
        ({"causes": ["age"], "tiers": [["y"], ["age"]]}, "put 'y' first"),
        ({"effects": ["age"], "tiers": [["age"], ["y"]]}, "put 'age' first"),
    ],
)
def test_knowledge_is_checked_against_the_table(options, message):
    with pytest.raises(InputError, match=message):
        Knowledge(**options).check(["age", "sex"], "y")
