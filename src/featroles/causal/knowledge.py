"""What the user knows before the data are seen."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from featroles.errors import InputError
from featroles.findings import Name
from featroles.table.names import find_column

Names = Name | Iterable[Name] | None
Groups = Iterable[Names] | Mapping[Any, Names] | None
_LISTS = ("causes", "not_causes", "effects", "exclude")


@dataclass(frozen=True, init=False)
class Knowledge:
    """Facts that an analysis obeys. Where the data disagree, it says so and still obeys.

    Parameters
    ----------
    causes, effects
        Direct causes and direct effects of the target.
    not_causes
        Columns that are not direct causes of the target.
    tiers
        Lists of columns, earliest first. Nothing causes a column of an earlier tier. The target
        may be named; columns that are in no tier are free.
    exclude
        Columns to leave out.
    blocks
        Lists of columns that are judged as one, such as one-hot sets.

    Examples
    --------
    >>> Knowledge(causes="smoking", tiers=[["age", "sex"], ["cancer"]]).causes
    ('smoking',)
    """

    causes: tuple[Name, ...]
    not_causes: tuple[Name, ...]
    effects: tuple[Name, ...]
    tiers: tuple[tuple[Name, ...], ...]
    exclude: tuple[Name, ...]
    blocks: tuple[tuple[Name, ...], ...]

    def __init__(
        self,
        causes: Names = None,
        not_causes: Names = None,
        effects: Names = None,
        tiers: Groups = None,
        exclude: Names = None,
        blocks: Groups = None,
    ) -> None:
        for option, names in zip(_LISTS, (causes, not_causes, effects, exclude), strict=True):
            object.__setattr__(self, option, _names(option, names))
        object.__setattr__(self, "tiers", _groups("tiers", tiers))
        object.__setattr__(self, "blocks", _groups("blocks", blocks))
        for block in self.blocks:
            if len(block) == 1:
                raise InputError(
                    f"Knowledge has a block that holds only {block[0]!r}. Give each block as a "
                    "list of two or more columns, as in blocks=[['red', 'green', 'blue']]."
                )
        self._check_lists()
        self._check_time_order(target=None)

    def matched(self, columns: Iterable[Name], target: Name) -> Knowledge:
        """This knowledge, with its names spelt as the table's are: "7" finds column 7.

        Raises `InputError` unless it can hold of a table with these columns and this target.
        """
        if not any(self._by_option().values()):
            return self
        known = list(dict.fromkeys([*columns, target]))
        exact = set(known)

        def spelt(option: str, names: Iterable[Name]) -> list[Name]:
            asker = f"Knowledge's {option}"
            found = [name if name in exact else find_column(name, known, asker) for name in names]
            if target in found and option != "tiers":
                raise InputError(
                    f"Knowledge names the target, {target!r}, in {option}. Only tiers can hold "
                    "the target: remove it there."
                )
            return found

        matched = Knowledge(
            **{option: spelt(option, getattr(self, option)) for option in _LISTS},
            tiers=[spelt("tiers", tier) for tier in self.tiers],
            blocks=[spelt("blocks", block) for block in self.blocks],
        )
        matched._check_time_order(target)
        return matched

    def with_blocks(self, names: Iterable[Name]) -> set[Name]:
        """`names`, and every column that shares a block with one of them."""
        found = set(names)
        return found.union(*(block for block in self.blocks if not found.isdisjoint(block)))

    def tier_numbers(self) -> dict[Name, int]:
        """The 0-based tier of each column that has one, itself or through its block."""
        return {name: k for k, tier in enumerate(self.tiers) for name in self.with_blocks(tier)}

    def _by_option(self) -> dict[str, tuple[Name, ...]]:
        return {
            "causes": self.causes,
            "not_causes": self.not_causes,
            "effects": self.effects,
            "tiers": tuple(name for tier in self.tiers for name in tier),
            "exclude": self.exclude,
            "blocks": tuple(name for block in self.blocks for name in block),
        }

    def _check_lists(self) -> None:
        options = self._by_option()
        for option in ("tiers", "blocks"):
            for name, count in Counter(options[option]).items():
                if count > 1:
                    raise InputError(f"Knowledge puts {name!r} in two {option}. Keep it in one.")
        for one, other in (
            ("causes", "not_causes"),
            ("causes", "effects"),
            ("causes", "exclude"),
            ("effects", "exclude"),
        ):
            claimed = self.with_blocks(options[one])
            for name in options[other]:
                if name in claimed:
                    how = "" if name in options[one] else " (through its block)"
                    raise InputError(
                        f"Knowledge lists {name!r} in both {one}{how} and {other}. Remove one."
                    )
        tier = self.tier_numbers()
        for k, names in enumerate(self.tiers):
            for name in names:
                if tier[name] != k:
                    raise InputError(
                        f"Knowledge spreads the block of {name!r} over two tiers. A block is "
                        "judged as one: put it in one tier."
                    )

    def _check_time_order(self, target: Name | None) -> None:
        tier = self.tier_numbers()
        middle = [] if target is None else [target]
        for earlier in (*self.causes, *middle):
            for later in (*middle, *self.effects):
                if earlier in tier and later in tier and tier[earlier] > tier[later]:
                    raise InputError(
                        f"Knowledge's causes and effects make {earlier!r} a cause of {later!r}, "
                        f"but its tiers put {later!r} first. Change one or the other."
                    )


def _names(option: str, names: Any) -> tuple[Name, ...]:
    if names is None:
        return ()
    if isinstance(names, str) or not isinstance(names, Iterable):
        names = [names]
    found: list[Name] = []
    for name in names:
        if not isinstance(name, str | Integral) or isinstance(name, bool):
            raise InputError(
                f"Knowledge has {name!r} in {option}, which is not a column name. Give names as "
                "strings, or as positions for an array."
            )
        found.append(str(name) if isinstance(name, str) else int(name))
    return tuple(dict.fromkeys(found))


def _groups(option: str, groups: Any) -> tuple[tuple[Name, ...], ...]:
    if groups is None:
        return ()
    unordered = option == "tiers" and isinstance(groups, set | frozenset | Mapping)
    if isinstance(groups, Mapping) and not unordered:
        groups = groups.values()
    if isinstance(groups, str) or not isinstance(groups, Iterable) or unordered:
        raise InputError(
            f"Knowledge's {option} must be a list of lists of columns, as in "
            f"{option}=[['a', 'b'], ['c', 'd']], not {groups!r}."
        )
    return tuple(names for group in groups if (names := _names(option, group)))
