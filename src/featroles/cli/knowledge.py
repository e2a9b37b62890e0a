"""The options that say what the user already knows, and the `Knowledge` that they make."""

import argparse
from collections.abc import Collection
from typing import TYPE_CHECKING

from featroles.cli.options import add_column_list
from featroles.findings import Name

if TYPE_CHECKING:
    from featroles.causal.knowledge import Knowledge

_LISTS = {
    "causes": "direct causes of the target",
    "not_causes": "columns that are not direct causes",
    "effects": "direct effects of the target",
    "exclude": "columns to leave out",
}
_GROUPS = {
    "tiers": "columns of one period; repeat it, earliest first (nothing causes an earlier tier)",
    "blocks": "columns to judge as one, such as a one-hot set; repeat it for each set",
}


def add_knowledge_options(parser: argparse.ArgumentParser) -> None:
    """--causes, --not-causes, --effects, --exclude, --tier and --block."""
    group = parser.add_argument_group("what you already know")
    for option, text in _LISTS.items():
        add_column_list(group, f"--{option.replace('_', '-')}", text)
    for option, text in _GROUPS.items():
        flag = f"--{option.removesuffix('s')}"
        group.add_argument(
            flag, dest=option, nargs="+", action="append", default=[], metavar="COL", help=text
        )


def may_give_positions(args: argparse.Namespace) -> bool:
    """Whether those options hold a number, which only the table can show to be a position."""
    lists = [*(getattr(args, option) for option in _LISTS), *args.tiers, *args.blocks]
    return any(text.isdecimal() for texts in lists for text in texts)


def knowledge_from(args: argparse.Namespace, names: Collection[Name] = ()) -> "Knowledge | None":
    """What those options say, or `None`. "7" stands for 7 if that is among the table's `names`."""
    from featroles.causal.knowledge import Knowledge

    def column(text: str) -> Name:
        return int(text) if text.isdecimal() and int(text) in names else text

    if not any(getattr(args, option) for option in _LISTS | _GROUPS):
        return None
    lists = {option: list(map(column, getattr(args, option))) for option in _LISTS}
    return Knowledge(
        **lists,
        tiers=[list(map(column, tier)) for tier in args.tiers],
        blocks=[list(map(column, block)) for block in args.blocks],
    )
