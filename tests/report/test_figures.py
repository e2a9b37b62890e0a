import io

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.patches import ArrowStyle, FancyArrowPatch

from featroles.analysis.record import Relation


@pytest.fixture(autouse=True)
def no_windows():
    matplotlib.use("agg")
    yield
    pyplot.close("all")


def axes_of(result, label):
    return next(figure for figure in result.plot() if figure.get_label() == label).axes


def arrowheads(result):
    (ax,) = axes_of(result, "neighbourhood")
    lines = [patch for patch in ax.patches if isinstance(patch, FancyArrowPatch)]
    return [isinstance(line.get_arrowstyle(), ArrowStyle.CurveFilledB) for line in lines]


def test_plot_gives_each_figure_and_leaves_the_style_alone(make_result, empty):
    before = dict(matplotlib.rcParams)
    labels = [figure.get_label() for figure in make_result().plot()]
    assert labels == ["neighbourhood", "relevance", "relations", "curve"]
    assert dict(matplotlib.rcParams) == before
    assert empty.plot() == []


def test_arrows_only_where_the_direction_is_known(make_result):
    result = make_result()
    assert arrowheads(result) == [edge.kind == "directed" for edge in result.edges]
    assert arrowheads(make_result(causal=False, edges=[])) == [False] * 5


def test_the_relevance_chart_shows_the_tables_numbers(make_result):
    result = make_result()
    (ax,) = axes_of(result, "relevance")
    rows = result.table.loc[[text.get_text() for text in ax.get_yticklabels()]]
    assert sorted(rows.index) == sorted(result.strong + result.weak)
    np.testing.assert_array_equal([bar.get_width() for bar in ax.patches], rows["alone"])
    np.testing.assert_array_equal(ax.lines[0].get_xdata(), rows["unique"])
    assert ax.collections[0].get_segments()[0][:, 0].tolist() == [0.26, 0.36]


def test_lines_share_one_scale_so_that_noise_looks_flat(make_result):
    relations = [
        Relation(name, list("abc"), [1.0, 2.0, 3.0], [9, 9, 9], {"sales": means})
        for name, means in {"price": [10, 20, 30], "season": [20.1, 19.9, 20]}.items()
    ]
    steep, flat = axes_of(make_result(relations=relations), "relations")
    assert steep.get_ylim() == flat.get_ylim() == pytest.approx((8, 32))


def test_many_levels_and_classes_are_cut_to_the_commonest(make_result):
    shares = {f"class {k}": [k / 45] * 30 for k in range(10)}
    relation = Relation("region", list(map(str, range(30))), [None] * 30, [*range(30)], shares)
    (ax,) = axes_of(make_result(classes=list(shares), relations=[relation]), "relations")
    assert [text.get_text() for text in ax.get_yticklabels()] == list(map(str, range(17, 30)))
    assert [text.get_text() for text in ax.figure.legends[0].texts] == list(shares)[2:]


@pytest.mark.filterwarnings("ignore:Glyph")
def test_dollar_signs_are_not_maths(hostile):
    for figure in hostile.plot():
        picture = io.StringIO()
        with matplotlib.rc_context({"svg.fonttype": "none"}):
            figure.savefig(picture, format="svg")
        if figure.get_label() == "relevance":
            assert r">$\frac{$ and $x^2$</text>" in picture.getvalue()
