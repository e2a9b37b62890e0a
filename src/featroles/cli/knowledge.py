"""The options that say what the user already knows, and the `Knowledge` that they make."""

import argparse

from featroles.cli.options import add_column_list
lazy from featroles.causal.knowledge import Knowledge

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


def knowledge_from(args: argparse.Namespace) -> Knowledge | None:
    """What those options say, or `None`."""
    stated = {option: getattr(args, option) for option in _LISTS | _GROUPS}
    return Knowledge(**stated) if any(stated.values()) else None
