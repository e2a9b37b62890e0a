import pytest

from featroles import Finding
from featroles.report.wording import listed, percent


def line_of(result, label):
    return next(line for line in str(result).splitlines() if line.strip().startswith(label))


def test_each_list_is_named_with_the_most_important_first(make_result):
    result = make_result()
    assert repr(result) == str(result)
    assert "5 of 11 columns" in str(result)
    assert "65% of its variance" in str(result)
    assert "price, reviews, region, season  [" in line_of(result, "strong (4)")
    assert line_of(result, "causes (2)").endswith("price, weather")
    assert line_of(result, "substitutes").endswith("list_price for weather")
    assert "log-loss" in str(make_result(classes=["no", "yes"]))


def test_a_curve_that_stops_short_is_not_credited_to_the_blanket(make_result):
    assert "the leading ones explain 62%" in str(make_result(curve=make_result().curve[:3]))


def test_an_empty_blanket_is_said_plainly(empty):
    assert str(empty).startswith("No column was found to carry information about sales.")


def test_the_summary_stays_short_and_shows_a_leak_first(make_result):
    findings = [Finding("constant", [k], f"Column {k} is constant. " * 9) for k in range(500)]
    findings.append(Finding("leak", ["copy"], "'copy' restates the target."))
    names = [f"{'long name ' * 30}{k}" for k in range(8)]
    text = str(make_result(names, target="t" * 500, noise=10_000, findings=findings))
    assert len(text.splitlines()) <= 18
    assert max(map(len, text.splitlines())) <= 100
    assert "irrelevant (10,000)" in text
    assert text.index("restates the target") < text.index("more findings")


def test_control_characters_do_not_reach_the_terminal(hostile):
    assert all(line.isprintable() for line in str(hostile).split("\n"))
    assert r"red\x1b[31m\nline" in str(hostile)


@pytest.mark.parametrize("width", range(20, 60))
def test_a_list_fits_its_width_and_counts_what_it_drops(width):
    text = listed([f"name{k}" for k in range(12)], width)
    assert len(text) <= width
    assert text.endswith(f" and {12 - text.count('name')} more")


def test_percentages():
    shares = [0.314, 0.0996, 0.0123, -0.0001, float("nan")]
    assert list(map(percent, shares)) == ["31%", "10%", "1.2%", "0.0%", ""]
