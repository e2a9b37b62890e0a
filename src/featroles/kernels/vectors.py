"""Vector operations on bit sets, for use inside kernels.

They are written in LLVM's portable vector types, because its loop vectoriser leaves a scalar tail
that outweighs the vector part on bit sets of a few thousand rows. All arrays are C-ordered.
"""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

# A bit set is a whole number of vectors of this many 64-bit words.
LANES = 8

# Callers omit the first argument of an intrinsic, which numba's annotations do not say.
intrinsic: Any = extending.intrinsic

_WORD = ir.IntType(64)
_VECTOR = ir.VectorType(_WORD, LANES)


def _call(builder: Any, name: str, returns: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _row(context: Any, builder: Any, kind: Any, array: Any, row: Any) -> tuple[Any, Any]:
    """The address and length of one row of a 2-D array."""
    fields = context.make_array(kind)(context, builder, array)
    length = builder.extract_value(fields.shape, 1)
    return builder.gep(fields.data, [builder.mul(row, length)]), length


def _load(builder: Any, start: Any, offset: Any, vector: Any) -> Any:
    address = builder.bitcast(builder.gep(start, [offset]), vector.as_pointer())
    return builder.load(address, align=1)


def _is_matrix(kind: Any) -> bool:
    return isinstance(kind, types.Array) and kind.ndim == 2 and kind.layout == "C"


@intrinsic
def popcount(typing: Any, word: Any) -> Any:
    """The number of set bits in a word."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), generate


@intrinsic
def lowest_bit(typing: Any, word: Any) -> Any:
    """The position of a word's lowest set bit."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.uint64), generate


@intrinsic
def count_both(typing: Any, left: Any, i: Any, right: Any, j: Any) -> Any:
    """The number of bits set in both ``left[i]`` and ``right[j]``."""
    if not (_is_matrix(left) and _is_matrix(right)):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first, n_words = _row(context, builder, left, *arguments[:2])
        second, _ = _row(context, builder, right, *arguments[2:])
        total = cgutils.alloca_once(builder, _VECTOR)
        builder.store(_VECTOR(None), total)
        with cgutils.for_range_slice(builder, _WORD(0), n_words, _WORD(LANES)) as (word, _):
            both = builder.and_(*(_load(builder, at, word, _VECTOR) for at in (first, second)))
            counts = _call(builder, f"llvm.ctpop.v{LANES}i64", _VECTOR, both)
            builder.store(builder.add(builder.load(total), counts), total)
        return _call(builder, f"llvm.vector.reduce.add.v{LANES}i64", _WORD, builder.load(total))

    return types.int64(left, types.int64, right, types.int64), generate


@intrinsic
def split_set(typing: Any, sets: Any, rest: Any, part: Any, planes: Any, plane: Any) -> Any:
    """Move the bits of ``sets[rest]`` in ``planes[plane]`` to ``sets[part]``, and count them."""
    if not (_is_matrix(sets) and _is_matrix(planes)):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source, n_words = _row(context, builder, sets, arguments[0], arguments[1])
        destination, _ = _row(context, builder, sets, arguments[0], arguments[2])
        selector, _ = _row(context, builder, planes, *arguments[3:])
        total = cgutils.alloca_once(builder, _VECTOR)
        builder.store(_VECTOR(None), total)
        with cgutils.for_range_slice(builder, _WORD(0), n_words, _WORD(LANES)) as (word, _):
            whole = _load(builder, source, word, _VECTOR)
            moved = builder.and_(whole, _load(builder, selector, word, _VECTOR))
            for start, value in ((destination, moved), (source, builder.xor(whole, moved))):
                address = builder.bitcast(builder.gep(start, [word]), _VECTOR.as_pointer())
                builder.store(value, address, align=1)
            counts = _call(builder, f"llvm.ctpop.v{LANES}i64", _VECTOR, moved)
            builder.store(builder.add(builder.load(total), counts), total)
        return _call(builder, f"llvm.vector.reduce.add.v{LANES}i64", _WORD, builder.load(total))

    return types.int64(sets, types.int64, types.int64, planes, types.int64), generate


@intrinsic
def equal_word(typing: Any, values: Any, row: Any, start: Any, value: Any) -> Any:
    """A word whose bit k says ``values[row, start + k] == value``. NaN equals NaN."""
    if not _is_matrix(values):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address, _ = _row(context, builder, values, *arguments[:2])
        vector = ir.VectorType(arguments[3].type, 64)
        found = _load(builder, address, arguments[2], vector)
        lane = builder.insert_element(vector(None), arguments[3], _WORD(0))
        wanted = builder.shuffle_vector(lane, lane, ir.VectorType(ir.IntType(32), 64)(None))
        if isinstance(values.dtype, types.Float):
            gaps = (builder.fcmp_unordered("uno", side, side) for side in (found, wanted))
            equal = builder.or_(builder.fcmp_ordered("==", found, wanted), builder.and_(*gaps))
        else:
            equal = builder.icmp_unsigned("==", found, wanted)
        return builder.bitcast(equal, _WORD)

    return types.uint64(values, types.int64, types.int64, values.dtype), generate
