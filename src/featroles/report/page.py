"""The HTML report: a file of its own, or a fragment for a notebook."""

import secrets
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from featroles import __version__
from featroles.analysis.record import Record
from featroles.report import answer, charts, figures, neighbourhood, style, wording
from featroles.report.listing import listing

PAGE_ROWS = 25


def document(record: Record, note: str = "") -> str:
    """A whole page that needs no other file. The same result gives the same text."""
    return _render("document.html", record, "featroles", note)


def fragment(record: Record) -> str:
    """The report as one element. Its ids are new each time: a notebook may show it twice."""
    return _render("report.html", record, f"featroles-{secrets.token_hex(4)}", "")


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("featroles.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    for function in (wording.printable, wording.shortened, wording.percent, wording.counted):
        environment.filters[function.__name__] = function
    environment.tests["urgent"] = answer.is_urgent
    environment.globals.update(style=style, version=__version__, page_rows=PAGE_ROWS)
    return environment


def _render(template: str, record: Record, uid: str, note: str) -> str:
    table = answer.ranked_table(record)
    drawn = {
        name: [figures.inline_svg(panel, f"{uid}-{name}{k}-") for k, panel in enumerate(group)]
        for name, group in figures.panels(record).items()
    }
    verdicts = {name: table.index[table["relevance"] == name].tolist() for name in answer.VERDICTS}
    return (
        _templates()
        .get_template(template)
        .render(
            uid=uid,
            note=note,
            record=record,
            answer=answer,
            verdicts=verdicts,
            verdict_of=table["relevance"].to_dict(),
            blanket=answer.ranked(record, record.blanket),
            charts=drawn,
            few_rows=charts.FEW_ROWS,
            not_drawn={
                "neighbourhood": len(record.blanket) - neighbourhood.MAX_NODES,
                "relevance": len(charts.relevance_rows(record)) - charts.MAX_BARS,
                "relations": len(record.relations) - figures.MAX_RELATIONS,
            },
            listing=listing(record),
        )
    )
