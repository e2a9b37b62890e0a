"""Dates and times of day, typed or as text, as days since 1970."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from featroles.arrays import Floats
from featroles.errors import InputError
from featroles.findings import Name

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?"
_TIME = rf"(?:(?:T|,? ){_CLOCK} ?(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?)?"
_FLAGS = re.IGNORECASE | re.ASCII
_YEAR_FIRST = re.compile(rf"(\d{{4}})([-/.])(\d\d?)\2(\d\d?)({_TIME})", _FLAGS)
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.])(\d\d?)\2(\d{{4}}|\d\d)({_TIME})", _FLAGS)
_YEAR_MONTH = re.compile(r"(?:19|20)\d\d-(?:0[1-9]|1[0-2])", _FLAGS)
_IN_WORDS = re.compile(
    rf"(?:[a-z]{{3,9}},? )?(?:\d\d?(?:st|nd|rd|th)?[- /]?{_MONTH}[-, /]{{0,2}}(?:\d{{4}}|\d\d)"
    rf"|{_MONTH}[- ](?:\d\d?(?:st|nd|rd|th)?,? )?\d{{4}}){_TIME}",
    _FLAGS,
)
_TIME_OF_DAY = re.compile(r"(\d{1,3}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?(?: ?([ap])m)?", _FLAGS)
_FORMS = (_YEAR_FIRST, _YEAR_LAST, _YEAR_MONTH, _IN_WORDS, _TIME_OF_DAY)


def days(moments: Any) -> Floats:
    """Days since 1970 (UTC) of a pandas array of dates, or the length in days of durations."""
    if getattr(moments, "tz", None) is not None:
        moments = moments.tz_convert(None)
    stamps = np.asarray(moments)
    if stamps.dtype.kind == "M":
        stamps = stamps - np.datetime64(0, "s")
    return stamps / np.timedelta64(1, "D")


def looks_like_date(text: str) -> bool:
    return len(text) < 60 and any(form.fullmatch(text) for form in _FORMS)


def is_time_of_day(text: str) -> bool:
    return _TIME_OF_DAY.fullmatch(text) is not None


def parse_dates(name: Name, cells: Sequence[str]) -> tuple[Floats, bool]:
    """Each cell in days, NaN where it is no date; and whether day and month were in doubt."""
    values = np.full(len(cells), np.nan)
    spelled: dict[int, str] = {}
    year_last: dict[int, re.Match[str]] = {}
    for i, cell in enumerate(cells):
        if _YEAR_FIRST.fullmatch(cell) or _YEAR_MONTH.fullmatch(cell) or _IN_WORDS.fullmatch(cell):
            spelled[i] = cell
        elif match := _YEAR_LAST.fullmatch(cell):
            year_last[i] = match
        elif match := _TIME_OF_DAY.fullmatch(cell):
            values[i] = _share_of_day(*match.groups(""))
    doubt = False
    if year_last and _start_with_the_year(list(year_last.values())):
        spelled |= {i: f"20{m[1]:0>2}-{m[3]:0>2}-{m[4]}{m[5]}" for i, m in year_last.items()}
    elif year_last:
        day_first, doubt = _day_comes_first(name, list(year_last.values()))
        for i, match in year_last.items():
            first, _, second, year, time = match.groups()
            day, month = (first, second) if day_first else (second, first)
            century = "" if len(year) == 4 else "20" if year < "69" else "19"
            spelled[i] = f"{century}{year}-{month:0>2}-{day:0>2}{time}"
    places, texts = np.array(list(spelled), dtype=np.intp), np.array([*spelled.values()], object)
    # The fixed forms are read in bulk; the last takes whatever is left, one cell at a time.
    for form in ("ISO8601", "%Y-%m-%d %I:%M:%S %p", "%Y-%m-%d %I:%M %p", "mixed"):
        left = np.isnan(values[places])
        if left.any():
            moments = pd.to_datetime(texts[left], format=form, errors="coerce", utc=True)
            values[places[left]] = days(moments)
    return values, doubt


def _share_of_day(hours: str, minutes: str, seconds: str, half: str) -> float:
    hour = int(hours) % 12 + 12 * (half.lower() == "p") if half else int(hours)
    return (hour * 3600 + int(minutes) * 60 + float(seconds or 0)) / 86_400


def _start_with_the_year(dates: list[re.Match[str]]) -> bool:
    """Whether dates like 24-01-31 end with the day: their last field runs through a month."""
    firsts, months, lasts = ({int(date[field]) for date in dates} for field in (1, 3, 4))
    is_day = min(lasts) <= 3 and 28 <= max(lasts) <= 31 and len(lasts) > 2 * len(firsts)
    return is_day and max(months) <= 12 and min(firsts) > 12


def _day_comes_first(name: Name, dates: list[re.Match[str]]) -> tuple[bool, bool]:
    """Whether dates like 01/02/2024 start with the day, and whether that is a guess."""
    pairs = np.array([(int(date[1]), int(date[3])) for date in dates])
    must_be_day = (pairs > 12) & (pairs[:, ::-1] <= 12)
    first, second = must_be_day[:, 0].any(), must_be_day[:, 1].any()
    remedy = "Write the dates year first, like 2024-01-31."
    if first and second:
        one, other = (dates[i][0] for i in must_be_day.argmax(axis=0))
        raise InputError(
            f"Column {name!r} has dates with the day first ({one}) and with the month first "
            f"({other}). {remedy}"
        )
    if first or second:
        return bool(first), False
    differ = pairs[:, 0] != pairs[:, 1]
    if dates[0][2] == "." or not differ.any():
        return True, False
    # With one field fixed (the first of each month), both readings put the dates in one order.
    fixed = (pairs == pairs[0]).all(axis=0)
    if fixed.any():
        return bool(fixed[0]), True
    raise InputError(
        f"Column {name!r} has dates like {dates[differ.argmax()][0]}, and none of them shows "
        f"whether the day or the month comes first. {remedy}"
    )
