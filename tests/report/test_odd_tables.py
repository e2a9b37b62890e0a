"""Whatever an analysis finds in an odd table can be printed, drawn, saved and loaded."""

import numpy as np
import pandas as pd
import pytest

import featroles

# Ways to write down a driver of the target.
FORMS = {
    "huge": lambda x: x * 1e50,
    "tiny": lambda x: x * 1e-50,
    "offset": lambda x: x + 1e12,
    "flag": lambda x: x > 0,
    "date": lambda x: pd.Timestamp("2020-01-01") + pd.to_timedelta(np.round(x * 300), "D"),
    "gaps": lambda x: np.where(x > 0.5, np.nan, x),
    "levels": lambda x: [f"<i>${level}$\ufffe" for level in np.round(x * 4)],
}
TARGETS = {
    "number": lambda y: -y * 1e9,
    "classes": lambda y: [f"_<{k}>$" for k in pd.qcut(y, 7, labels=False)],
}


@pytest.mark.parametrize("target", TARGETS)
def test_every_output_of_an_odd_table(target, tmp_path):
    x = np.random.default_rng(0).normal(size=(len(FORMS), 1500))
    table = pd.DataFrame({name: form(v) for (name, form), v in zip(FORMS.items(), x, strict=True)})
    result = featroles.analyse(table, TARGETS[target](x.sum(axis=0)), causal=False, n_jobs=1)
    assert {relation.column for relation in result.relations} == set(FORMS)
    result.to_json(tmp_path / "r.json")
    loaded = featroles.load(tmp_path / "r.json")
    assert str(loaded) == str(result)
    loaded.to_html(tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert page.count("<svg") == len(FORMS) + 3
    assert ">from 20" in page
    assert "<i>$" not in page
