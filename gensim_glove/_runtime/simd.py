"""Explicit float32 vectors for Numba, which otherwise vectorises only one simple loop at a time.

A value holds 8 floats, or 16 if it is *wide*. Functions with an argument `like` give a value as wide as that one.
These are LLVM's generic vectors, so the same code compiles for AVX2, AVX-512 and NEON.
Nothing here checks bounds. Addresses are byte addresses; offsets count values.
"""

import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES, WIDE = 8, 16  # the floats in a register of AVX2, and of AVX-512
SHORT_FLOAT_SHIFT = 15  # a short float is the 16 bits that follow the sign of a float32

_FLOAT = ir.FloatType()
_INT = ir.IntType(32)


class Floats(types.Type):
    """Numba's type for `size` floats held in registers."""

    def __init__(self, size: int) -> None:
        self.size = size
        super().__init__(name=f"Floats({size})")


@register_model(Floats)
class _FloatsModel(models.PrimitiveModel):
    def __init__(self, manager: Any, floats: Floats) -> None:
        super().__init__(manager, floats, ir.VectorType(_FLOAT, floats.size))


_VECTOR, _WIDE = Floats(LANES), Floats(WIDE)
_LIKE_FIRST = None


def _instruction(result: types.Type | None) -> Callable[[Callable[..., Any]], Any]:
    """Make `emit(builder, *llvm_values)` callable from compiled code."""

    def define(emit: Callable[..., Any]) -> Any:
        def typer(typing_context: Any, *arguments: Any) -> Any:
            def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
                value = emit(builder, *cgutils.unpack_tuple(builder, values[0]))
                return context.get_dummy_value() if value is None else value

            return (arguments[0] if result is _LIKE_FIRST else result)(
                types.StarArgTuple.from_types(arguments)
            ), generate

        return intrinsic(typer)

    return define


def _pointer(builder: Any, address: Any, offset: Any, size: int, kind: Any = _FLOAT) -> Any:
    first = builder.gep(builder.inttoptr(address, kind.as_pointer()), [offset])
    return builder.bitcast(first, ir.VectorType(kind, size).as_pointer())


def _load_16_bits(builder: Any, address: Any, offset: Any) -> Any:
    return builder.load(_pointer(builder, address, offset, LANES, ir.IntType(16)), align=2)


def _pick(builder: Any, vector: Any, lanes: Iterable[int], second: Any = None) -> Any:
    chosen = [_INT(lane) for lane in lanes]
    mask = ir.Constant(ir.VectorType(_INT, len(chosen)), chosen)
    return builder.shuffle_vector(vector, vector if second is None else second, mask)


def _load_each(builder: Any, addresses: Any, offset: Any, size: int) -> list[Any]:
    rows = cgutils.unpack_tuple(builder, addresses)
    return [builder.load(_pointer(builder, row, offset, size), align=4) for row in rows]


def _join(builder: Any, a: Any, b: Any) -> Any:
    return _pick(builder, a, range(2 * a.type.count), b)


def _transpose_halves(builder: Any, vectors: Sequence[Any]) -> list[Any]:
    """Transpose the two 4 x 4 matrices that the low and the high halves of four vectors form."""
    singles, doubles = [0, 8, 1, 9, 4, 12, 5, 13], [0, 1, 8, 9, 4, 5, 12, 13]
    first, second = (
        [_pick(builder, a, [lane + shift for lane in singles], b) for shift in (0, 2)]
        for a, b in (vectors[:2], vectors[2:])
    )
    return [
        _pick(builder, a, [lane + shift for lane in doubles], b)
        for a, b in zip(first, second, strict=True)
        for shift in (0, 2)
    ]


def _add(builder: Any, a: Any, b: Any) -> Any:
    return builder.fadd(a, b, flags=["contract"])


@_instruction(_LIKE_FIRST)
def load(builder: Any, like: Any, address: Any, offset: Any) -> Any:
    """Read consecutive floats."""
    return builder.load(_pointer(builder, address, offset, like.type.count), align=4)


@_instruction(_VECTOR)
def load_shorts(builder: Any, address: Any, offset: Any) -> Any:
    """Read eight consecutive int16 as floats."""
    return builder.sitofp(_load_16_bits(builder, address, offset), ir.VectorType(_FLOAT, LANES))


@_instruction(_VECTOR)
def load_short_floats(builder: Any, address: Any, offset: Any) -> Any:
    """Read eight consecutive short floats."""
    wide = builder.zext(_load_16_bits(builder, address, offset), ir.VectorType(_INT, LANES))
    bits = builder.shl(wide, ir.Constant(wide.type, [SHORT_FLOAT_SHIFT] * LANES))
    return builder.bitcast(bits, ir.VectorType(_FLOAT, LANES))


@_instruction(types.none)
def store(builder: Any, address: Any, offset: Any, vector: Any) -> None:
    """Write consecutive floats."""
    builder.store(vector, _pointer(builder, address, offset, vector.type.count), align=4)


@_instruction(types.none)
def store_first(builder: Any, address: Any, offset: Any, vector: Any) -> None:
    """Write one float."""
    builder.store(_pick(builder, vector, [0]), _pointer(builder, address, offset, 1), align=4)


@_instruction(_LIKE_FIRST)
def load_one(builder: Any, like: Any, address: Any, offset: Any) -> Any:
    """Read one float into every lane."""
    return _pick(builder, builder.load(_pointer(builder, address, offset, 1), align=4), [0] * like.type.count)


@_instruction(types.UniTuple(_VECTOR, 4))
def load_columns(builder: Any, addresses: Any, offset: Any) -> Any:
    """Read four consecutive columns of eight rows, as one vector a column."""
    rows = _load_each(builder, addresses, offset, 4)
    pairs = [_join(builder, rows[n], rows[n + 4]) for n in range(4)]
    return cgutils.pack_array(builder, _transpose_halves(builder, pairs))


@_instruction(types.none)
def add_to_columns(builder: Any, addresses: Any, offset: Any, *changes: Any) -> None:
    """Add to what `load_columns` reads. A row that is named twice gets both changes."""
    pairs = _transpose_halves(builder, changes)
    for n, row in enumerate(cgutils.unpack_tuple(builder, addresses)):
        place, half = _pointer(builder, row, offset, 4), range(4) if n < 4 else range(4, 8)
        builder.store(builder.fadd(builder.load(place, align=4), _pick(builder, pairs[n % 4], half)), place, align=4)


@_instruction(types.none)
def prefetch(builder: Any, address: Any) -> None:
    """Start loading the cache line at `address`."""
    pointer = builder.inttoptr(address, cgutils.voidptr_t)
    signature = ir.FunctionType(ir.VoidType(), [pointer.type, _INT, _INT, _INT])
    function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
    builder.call(function, [pointer, _INT(0), _INT(3), _INT(1)])


@_instruction(types.uint64)
def trailing_zeros(builder: Any, bits: Any) -> Any:
    """The position of the lowest set bit of a nonzero uint64."""
    return builder.cttz(bits, cgutils.true_bit)


@_instruction(_VECTOR)
def fill(builder: Any, value: Any) -> Any:
    """Eight copies of a float32."""
    single = builder.insert_element(ir.Constant(ir.VectorType(_FLOAT, 1), None), value, _INT(0))
    return _pick(builder, single, [0] * LANES)


@_instruction(_WIDE)
def wide_zeros(builder: Any) -> Any:
    """Sixteen zeros."""
    return ir.Constant(ir.VectorType(_FLOAT, WIDE), None)


@_instruction(_VECTOR)
def fold(builder: Any, wide: Any) -> Any:
    """The sum of the two halves of a wide value."""
    return _add(builder, _pick(builder, wide, range(LANES)), _pick(builder, wide, range(LANES, WIDE)))


@_instruction(_VECTOR)
def totals(builder: Any, vectors: Any) -> Any:
    """The sum of each of eight vectors."""
    # Adding neighbours inside 128-bit halves first is the pattern of x86's horizontal add.
    within = [0, 2, 8, 10, 4, 6, 12, 14]
    across = [0, 1, 2, 3, 8, 9, 10, 11]
    rows = cgutils.unpack_tuple(builder, vectors)
    for lanes, gap in ((within, 1), (within, 1), (across, 4)):
        rows = [
            _add(builder, _pick(builder, a, lanes, b), _pick(builder, a, [n + gap for n in lanes], b))
            for a, b in zip(rows[::2], rows[1::2], strict=True)
        ]
    return rows[0]


@_instruction(types.float32)
def total(builder: Any, vector: Any) -> Any:
    """Sum eight floats."""
    for half in (4, 2, 1):
        vector = _add(builder, _pick(builder, vector, range(half)), _pick(builder, vector, range(half, 2 * half)))
    return builder.extract_element(vector, _INT(0))


@_instruction(_VECTOR)
def sqrt(builder: Any, vector: Any) -> Any:
    """The square root of each float."""
    signature = ir.FunctionType(vector.type, [vector.type])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, "llvm.sqrt.v8f32"), [vector])


@_instruction(_VECTOR)
def maximum(builder: Any, a: Any, b: Any) -> Any:
    """The larger of each pair."""
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _define_operator(symbol: Callable[..., Any], name: str) -> None:
    @type_callable(symbol)
    def result_type(context: Any) -> Any:
        return lambda a, b: a if isinstance(a, Floats) and a == b else None

    @lower_builtin(symbol, Floats, Floats)
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, name)(*values, flags=["contract"])


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")
