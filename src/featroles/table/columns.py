"""One column of any type becomes numbers, dates or the codes of a category."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
lazy import pyarrow as pa

from featroles.arrays import Bools, Floats, Ints
from featroles.errors import InputError
from featroles.findings import Finding, Name
from featroles.table import dates, limits
from featroles.table.labels import TRUTH, fold, label, respellings, without_gaps
from featroles.table.numbers import NUMBER_GAPS, parse_numbers, split_number

# So few distinct whole numbers, each repeated, are taken for codes rather than amounts.
FEW_VALUES = 10
_DIGIT = re.compile(r"\d")
_SAMPLE = 200


@dataclass(frozen=True)
class Origin:
    """What the source of a column says about how to read its text."""

    is_file: bool = False
    """A file cannot say that 1, 2 and 3 are labels; text in a program's table does."""
    decimal: str | None = None


@dataclass(frozen=True)
class Column:
    """Numbers, days since 1970, or codes into `levels`. NaN is a gap."""

    values: NDArray[Any]
    levels: tuple[str, ...] | None = None
    labels: tuple[Any, ...] | None = None
    """The user's own value for each level."""
    is_date: bool = False
    findings: tuple[Finding, ...] = ()


def are_few(n_distinct: int, n_rows: int) -> bool:
    return n_distinct <= FEW_VALUES and n_rows >= 3 * n_distinct


def type_column(name: Name, cells: Any, origin: Origin) -> Column:
    """Type a 1-D NumPy or pandas array."""
    if isinstance(cells, pd.Categorical):
        return _declared_category(name, cells, origin)
    if isinstance(cells.dtype, pd.ArrowDtype):
        return type_column(name, _from_arrow(cells), origin)
    if isinstance(cells.dtype, pd.PeriodDtype):
        cells = cells.to_timestamp()
    elif isinstance(cells, pd.arrays.NumpyExtensionArray | pd.arrays.SparseArray):
        cells = np.asarray(cells)
    kind = cells.dtype.kind
    if kind in "biuf":
        return _numbers(name, cells)
    if kind in "mM":
        return Column(dates.days(pd.array(cells)), is_date=kind == "M")
    if kind == "c":
        raise _complex(name)
    try:
        codes, distinct = pd.factorize(cells)
    except TypeError:
        raise InputError(
            f"Column {name!r} holds lists or other nested values. "
            "Give each value a column of its own, or drop the column."
        ) from None
    return _text(name, codes, _listed(distinct), origin)


def _listed(cells: Any) -> list[Any]:
    """`cells.tolist()`, which for pandas' own strings goes through NumPy at six times the cost."""
    array = cells.array if isinstance(cells, pd.Index) else cells
    if isinstance(array, pd.arrays.ArrowStringArray):
        return array.__arrow_array__().to_pylist()
    return cells.tolist()


def _from_arrow(cells: Any) -> Any:
    return pa.array(cells).to_pandas(date_as_object=False).array


def _complex(name: Name) -> InputError:
    return InputError(
        f"Complex data not supported (column {name!r}). Split it into real and imaginary parts."
    )


def _numbers(name: Name, cells: Any) -> Column:
    labels = (False, True) if cells.dtype.kind == "b" else None
    if not isinstance(cells, np.ndarray):
        has_gaps = cells.isna().any()
        cells = cells.to_numpy(np.float64, na_value=np.nan) if has_gaps else cells.to_numpy()
    limits.check_finite(cells[:, None], [name])
    return Column(cells, labels=labels)


def _counts(codes: Ints, n_distinct: int) -> Ints:
    return np.bincount(codes.astype(np.intp) + 1, minlength=n_distinct + 1)[1:]


def _spread(values: NDArray[Any], codes: Ints) -> NDArray[Any]:
    """Each row's value, from the value of each distinct cell. Code -1 is a gap."""
    return np.append(values, values.dtype.type(np.nan)).take(codes)


def _declared_category(name: Name, cells: pd.Categorical, origin: Origin) -> Column:
    codes, distinct = cells.codes, _listed(cells.categories)
    if cells.categories.dtype.kind == "M":
        return Column(_spread(dates.days(cells.categories), codes), is_date=True)
    return _category(name, codes, distinct, origin)


def _text(name: Name, codes: Ints, distinct: list[Any], origin: Origin) -> Column:
    if all(isinstance(cell, bool | np.bool_) for cell in distinct):
        return Column(_spread(np.array(distinct, np.float32), codes), labels=(False, True))
    step = max(1, len(distinct) // _SAMPLE)
    sample = [text for text in map(label, distinct[::step]) if _DIGIT.search(text)]
    if sample or any(isinstance(cell, Real) for cell in distinct[:_SAMPLE]):
        if any(isinstance(cell, complex) for cell in distinct[:_SAMPLE]):
            raise _complex(name)
        n_dates = sum(map(dates.looks_like_date, sample))
        n_numbers = sum(split_number(text) is not None for text in sample)
        column = None
        if 2 * n_dates > len(sample):
            column = _dates_from_text(name, codes, distinct)
        elif 4 * n_numbers >= len(sample):
            column = _numbers_from_text(name, codes, distinct, origin)
        if column is not None:
            return column
    return _category(name, codes, distinct, origin)


def _strays(texts: Sequence[Any], values: Floats) -> Bools:
    """Which distinct cells are neither a value nor a spelling of a gap."""
    strays = np.isnan(values)
    for i in np.flatnonzero(strays).tolist():
        strays[i] = isinstance(texts[i], str) and texts[i].lower() not in NUMBER_GAPS
    return strays


def _mostly_read(values: Floats, strays: Bools, counts: Ints) -> bool:
    """Whether the cells that could not be read are slips in a column of values."""
    read = ~np.isnan(values)
    n_read, n_strays = int(counts[read].sum()), int(counts[strays].sum())
    if n_strays <= max(n_read // 19, min(3, n_read // 3)):
        return n_read > 0
    # Many measurements beside a few words, such as "<LOD" or "refused".
    return bool(read.sum() > 2 * FEW_VALUES and strays.sum() <= 5)


def _stray_text(
    name: Name, texts: Sequence[Any], strays: Bools, counts: Ints, what: str
) -> tuple[Finding, ...]:
    if not strays.any():
        return ()
    examples = ", ".join(repr(texts[i][:30]) for i in np.flatnonzero(strays)[:3])
    count = counts[strays].sum()
    cells = "1 cell holds" if count == 1 else f"{count:,} cells hold"
    message = f"{name!r} is a column of {what}, but {cells} other text ({examples}), read as gaps."
    return (Finding("stray-text", [name], message),)


def _numbers_from_text(
    name: Name, codes: Ints, distinct: list[Any], origin: Origin
) -> Column | None:
    cells = [cell if isinstance(cell, Real | Decimal) else label(cell) for cell in distinct]
    counts = _counts(codes, len(cells))
    try:
        values, doubt = parse_numbers(cells, counts, origin.decimal)
    except OverflowError:
        raise limits.too_large(name, np.inf) from None
    strays = _strays(cells, values)
    if not _mostly_read(values, strays, counts):
        return None
    unread = np.isnan(values)
    all_text = all(isinstance(cell, str) for cell in cells)
    if not origin.is_file and all_text and not unread.any() and are_few(len(cells), len(codes)):
        return None
    limits.check_finite(values[:, None], [name])
    findings = _stray_text(name, cells, strays, counts, "numbers")
    if not findings and "" in cells and "" not in distinct:
        count = sum(n for cell, n in zip(cells, counts, strict=True) if cell == "")
        message = f"{name!r} is a column of numbers; cells of blank text ({count:,}) are gaps."
        findings = (Finding("stray-text", [name], message),)
    if doubt:
        message = f"In {name!r} a comma is read as a thousands mark: 1,234 is 1234."
        findings += (Finding("assumed-format", [name], message),)
    return Column(_spread(values, codes), findings=findings)


def _dates_from_text(name: Name, codes: Ints, distinct: list[Any]) -> Column | None:
    texts = [label(cell) for cell in distinct]
    counts = _counts(codes, len(texts))
    # Dates of unclear order are an error, but only in a column that is one of dates.
    sample = slice(None, None, max(1, len(texts) // (10 * _SAMPLE)))
    shaped = np.array([0.0 if dates.looks_like_date(text) else np.nan for text in texts[sample]])
    if not _mostly_read(shaped, _strays(texts[sample], shaped), counts[sample]):
        return None
    values, doubt = dates.parse_dates(name, texts)
    strays = _strays(texts, values)
    if not _mostly_read(values, strays, counts):
        return None
    findings = _stray_text(name, texts, strays, counts, "dates")
    first = int(np.isnan(values).argmin())
    if doubt:
        day = np.datetime64(int(values[first] // 1), "D")
        message = f"{name!r} does not show which field is the day; {texts[first]} is read as {day}."
        findings += (Finding("assumed-format", [name], message),)
    is_date = not dates.is_time_of_day(texts[first])
    return Column(_spread(values, codes), is_date=is_date, findings=findings)


@lru_cache(maxsize=256)
def _are_tidy(texts: tuple[str, ...]) -> bool:
    """Whether a few labels can be levels as they stand, whatever their counts."""
    keys = {fold(text) for text in texts}
    if keys <= TRUTH.keys() and len({TRUTH[key] for key in keys}) < len(keys):
        return False
    return len(keys) == len(texts) and without_gaps([*map(label, texts)]) == list(texts)


def _category(name: Name, codes: Ints, distinct: list[Any], origin: Origin) -> Column:
    if len(distinct) < 32 and all(type(cell) is str for cell in distinct):
        # The usual column, of a few clean labels and no gaps, needs no counting.
        codes = codes.astype(np.int8, copy=False)
        packed, levels = codes.tobytes(), tuple(sorted(distinct))
        if _are_tidy(levels) and 255 not in packed and all(i in packed for i in range(len(levels))):
            if list(levels) == distinct:
                return Column(codes, levels, levels)
            ranks = bytes(map(levels.index, distinct)).ljust(256)
            return Column(np.frombuffer(packed.translate(ranks), np.int8), levels, levels)
    counts = _counts(codes, len(distinct))
    cleaned = without_gaps([label(cell) for cell in distinct])
    texts = [text if count else None for text, count in zip(cleaned, counts.tolist(), strict=True)]
    changes = respellings(texts, counts) if len(texts) <= limits.MAX_LEVELS else {}
    originals = {
        text: text if origin.is_file else cell
        for text, cell in zip(texts, distinct, strict=True)
        if text is not None and text not in changes
    }
    levels = tuple(sorted(originals))
    code_of: dict[str | None, float] = {text: code for code, text in enumerate(levels)}
    code_of.update({text: code_of[usual] for text, usual in changes.items()})
    dtype = np.float32 if len(levels) < 2**24 else np.float64
    values = _spread(np.array([code_of.get(text, np.nan) for text in texts], dtype), codes)
    findings: tuple[Finding, ...] = ()
    if changes:
        pairs = ", ".join(f"{text!r} as {changes[text]!r}" for text in sorted(changes)[:3])
        message = f"{name!r} spells some labels in more than one way; read {pairs}."
        findings = (Finding("spelling", [name], message),)
    return Column(values, levels, tuple(originals[text] for text in levels), findings=findings)
