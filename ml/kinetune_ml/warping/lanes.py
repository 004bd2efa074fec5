"""A SIMD vector type for numba: `LANES` float32 numbers that are worked on at once.

LLVM maps it to whatever vector registers the processor has. Left to vectorise a loop over lanes by itself,
it would keep the DTW recurrence in memory, and check for aliasing at every cell.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

#: Several vector registers' worth, so that the processor has independent work while one result is on its way.
LANES = 32
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _LanesType(types.Type):
    pass


_lanes = _LanesType("lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _address(context: Any, builder: Any, array_type: Any, array: Any, row: Any) -> Any:
    first = context.make_array(array_type)(context, builder, array).data
    return builder.gep(builder.bitcast(first, _VECTOR.as_pointer()), [row])


@intrinsic
def load(typing: Any, array: Any, row: Any) -> Any:
    """Load row `row` of a contiguous float32 array (rows, LANES)."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values), align=4)

    return _lanes(array, types.intp), emit


@intrinsic
def store(typing: Any, array: Any, row: Any, value: Any) -> Any:
    """Store a vector in row `row` of such an array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, array, *values[:2]), align=4)

    return types.void(array, types.intp, _lanes), emit


@intrinsic
def broadcast(typing: Any, number: Any) -> Any:
    """Return a vector with one number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        single = builder.insert_element(_VECTOR(ir.Undefined), values[0], ir.IntType(32)(0))
        return builder.shuffle_vector(single, single, ir.VectorType(ir.IntType(32), LANES)(None))

    return _lanes(types.float32), emit


@intrinsic
def any_less(typing: Any, first: Any, second: Any) -> Any:
    """Return whether `first` is less than `second` in any lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<", *values), ir.IntType(LANES))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(_lanes, _lanes), emit


def _lane_wise(operation: Callable[[Any, Any, Any], Any]) -> Any:
    def typed(typing: Any, first: Any, second: Any) -> Any:
        return _lanes(_lanes, _lanes), lambda context, builder, signature, values: operation(builder, *values)

    return intrinsic(typed)


add = _lane_wise(lambda builder, a, b: builder.fadd(a, b, flags=["contract"]))
subtract = _lane_wise(lambda builder, a, b: builder.fsub(a, b))
multiply = _lane_wise(lambda builder, a, b: builder.fmul(a, b, flags=["contract"]))
minimum = _lane_wise(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
