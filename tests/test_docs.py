"""The manual's Python blocks run as they stand, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

from featroles.simulate import shop

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PUBLIC_FILES = ["telco_churn/Telco_customer_churn.xlsx", "colon/alon.RData"]


def code_of(page):
    return "".join(re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL))


# The blocks on scaling need a cluster and large files; tests/scale covers what they show.
@pytest.mark.parametrize(
    "page", [p for p in PAGES if code_of(p) and p.name != "scaling.md"], ids=lambda p: p.name
)
def test_python_blocks_run(page, tmp_path, monkeypatch, request):
    code = code_of(page)
    for file in map(Path, PUBLIC_FILES):
        if file.name in code:
            (tmp_path / file.name).symlink_to(request.getfixturevalue("shared_data") / file)
    customers = shop(500)
    customers.X.assign(Churn=customers.y).to_csv(tmp_path / "churn.csv", index=False)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    exec(compile(code, page.name, "exec"), {})


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
