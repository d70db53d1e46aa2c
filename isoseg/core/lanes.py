"""A vector of WIDTH numbers that kernels keep in registers.

Left to itself, LLVM vectorises a distance loop only through memory, unless the number of features
is compiled in. These few operations run faster than either and compile once for any number. Every
lane does the same arithmetic, so a sample's result does not depend on its place in the array.

Numba's cache does not see this file: after editing it, touch kernels.py.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

WIDTH = 64


class Lanes(types.Type):
    def __init__(self, dtype: types.Type) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), WIDTH))


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """A pointer to WIDTH items, from the first two arguments: an array and an offset into its memory."""
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    vector = context.get_value_type(Lanes(signature.args[0].dtype))
    return builder.bitcast(builder.gep(data, [args[1]]), vector.as_pointer())


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    """WIDTH consecutive items. Bounds are not checked."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=1)

    return Lanes(array.dtype)(array, types.intp), build


@intrinsic
def store(typing: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """Write WIDTH consecutive items, as whole numbers if the array holds those."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, signature, args)
        values = args[2]
        if isinstance(array.dtype, types.Integer):
            values = builder.fptosi(values, ir.VectorType(ir.IntType(32), WIDTH))
            values = builder.trunc(values, address.type.pointee)
        builder.store(values, address, align=1)

    return types.void(array, types.intp, lanes), build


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
