"""A vector of WIDTH numbers that kernels keep in registers.

Left to itself, LLVM vectorises a distance loop only through memory, unless the number of features
is compiled in. These few operations run faster than either and compile once for any number. Every
lane does the same arithmetic, so a sample's result does not depend on its place in the array.

Numba's cache does not see this file: after editing it, touch kernels.py.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

WIDTH = 64
TILE = 8

# Kernels call these without their first argument, which Numba's own annotations do not allow for.
intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic


class Lanes(types.Type):
    def __init__(self, dtype: types.Type) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), WIDTH))


def _address(context: Any, builder: Any, kind: Any, array: Any, offset: Any, width: int = WIDTH) -> Any:
    """A pointer to `width` items, `offset` items into the memory of an array of Numba type `kind`."""
    item = builder.gep(context.make_array(kind)(context, builder, array).data, [offset])
    return builder.bitcast(item, ir.VectorType(context.get_value_type(kind.dtype), width).as_pointer())


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    """WIDTH consecutive items. Bounds are not checked."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, *args), align=1)

    return Lanes(array.dtype)(array, types.intp), build


@intrinsic
def store(typing: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """Write WIDTH consecutive items, as whole numbers if the array holds those."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, array, *args[:2])
        values = args[2]
        if isinstance(array.dtype, types.Integer):
            values = builder.fptosi(values, ir.VectorType(ir.IntType(32), WIDTH))
            values = builder.trunc(values, address.type.pointee)
        builder.store(values, address, align=1)

    return types.void(array, types.intp, lanes), build


@intrinsic
def transpose_tile(typing: Any, rows: Any, offset: Any, stride: Any, block: Any, place: Any) -> Any:
    """Turn TILE runs of TILE items, `stride` apart in `rows`, into runs WIDTH apart in `block`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        def runs(kind: Any, array: Any, first: Any, step: Any) -> list[Any]:
            offsets = (builder.add(first, builder.mul(step, step.type(i))) for i in range(TILE))
            return [_address(context, builder, kind, array, offset, TILE) for offset in offsets]

        half = TILE // 2
        zipped = [item for i in range(TILE) for item in (i, i + TILE)]
        masks = [ir.VectorType(ir.IntType(32), TILE)(part) for part in (zipped[:TILE], zipped[TILE:])]
        tile = [builder.load(address, align=1) for address in runs(rows, *args[:3])]
        for _ in range(half.bit_length()):  # log2(TILE) perfect shuffles make a transposition.
            tile = [
                builder.shuffle_vector(tile[i], tile[i + half], mask) for i in range(half) for mask in masks
            ]
        for run, address in zip(tile, runs(block, args[3], args[4], args[4].type(WIDTH)), strict=True):
            builder.store(run, address, align=1)

    return types.void(rows, types.intp, types.intp, block, types.intp), build


@intrinsic
def spread(typing: Any, like: Any, value: Any) -> Any:
    """`value` in every lane, with the type of the items of `like`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        blank = context.get_value_type(signature.return_type)(ir.Undefined)
        first = builder.insert_element(blank, args[1], ir.IntType(32)(0))
        return builder.shuffle_vector(first, blank, ir.VectorType(ir.IntType(32), WIDTH)(None))

    return Lanes(like.dtype)(like, like.dtype), build


@intrinsic
def minus(typing: Any, a: Any, b: Any) -> Any:
    return a(a, a), lambda context, builder, signature, args: builder.fsub(*args)


@intrinsic
def multiply_add(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, in one instruction where the processor has it."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        shape = ir.FunctionType(args[0].type, [args[0].type] * 3)
        name = f"llvm.fmuladd.v{WIDTH}f{a.dtype.bitwidth}"
        return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), args)

    return a(a, a, a), build


@intrinsic
def if_less(typing: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """Lane by lane, `then if a < b else otherwise`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", args[0], args[1]), args[2], args[3])

    return a(a, a, a, a), build
