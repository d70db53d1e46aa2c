"""Vectors of floats that kernels keep in registers, with the usual arithmetic operators.

LLVM vectorises a loop over pixels only through memory when a loop over features lies inside it.
These run faster and compile sooner. Every lane does the same arithmetic, so a pixel's result does
not depend on its place in the array. A plain number beside a vector stands for all its lanes.

Numba's cache does not see this file: after editing it, delete the kernels' *.nbi files.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, extending, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import lower_builtin, models, register_model, type_callable

_OVERRIDE = config.CPU_FEATURES  # type: ignore[attr-defined]
AVX512 = "+avx512f" in (get_host_cpu_features() if _OVERRIDE is None else _OVERRIDE)
"""Kernels choose the widest vectors that fit the registers. The width does not affect results."""

TILE = 8

_CACHE_LINE = 64
_INT = ir.IntType(32)
intrinsic: Any = extending.intrinsic  # Callers do not pass the first argument, which mypy cannot know.


def aligned(shape: tuple[int, ...], dtype: type | np.dtype) -> np.ndarray:
    """Zeros that start on a cache line: vectors that straddle two lines load at half the speed."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    skip = -memory.ctypes.data % _CACHE_LINE
    return memory[skip : skip + size].view(dtype).reshape(shape)


class Vector(types.Type):
    def __init__(self, dtype: types.Type, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Vector({dtype}, {width})")


@register_model(Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(
            manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), kind.width)
        )


def _repeated(builder: Any, value: Any, width: int) -> Any:
    blank = ir.VectorType(value.type, width)(ir.Undefined)
    first = builder.insert_element(blank, value, _INT(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(_INT, width)(None))


def _address(context: Any, builder: Any, kind: Any, array: Any, offset: Any, width: int) -> Any:
    """A pointer to `width` items, `offset` items into the memory of an array of Numba type `kind`."""
    item = builder.gep(context.make_array(kind)(context, builder, array).data, [offset])
    return builder.bitcast(item, ir.VectorType(context.get_value_type(kind.dtype), width).as_pointer())


def loader(width: int) -> Any:
    """Make `load(array, offset)`, which reads `width` items from an offset into an array's memory."""

    @intrinsic
    def load(typing: Any, array: Any, offset: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.load(_address(context, builder, array, args[0], args[1], width), align=1)

        return Vector(array.dtype, width)(array, types.intp), build

    return load


@intrinsic
def store(typing: Any, array: Any, offset: Any, vector: Any) -> Any:
    """Write all the lanes, as whole numbers if the array holds those. Bounds are not checked."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address, values = _address(context, builder, array, args[0], args[1], vector.width), args[2]
        if isinstance(array.dtype, types.Integer) and isinstance(vector.dtype, types.Float):
            values = builder.fptosi(values, ir.VectorType(_INT, vector.width))
            values = builder.trunc(values, address.type.pointee)
        builder.store(values, address, align=1)

    return types.void(array, types.intp, vector), build


@intrinsic
def transpose_tile(typing: Any, source: Any, start: Any, step: Any, target: Any, place: Any, gap: Any) -> Any:
    """Transpose TILE runs of TILE items, `step` apart in `source`, into runs `gap` apart in `target`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        def runs(kind: Any, array: Any, first: Any, stride: Any) -> list[Any]:
            offsets = (builder.add(first, builder.mul(stride, stride.type(i))) for i in range(TILE))
            return [_address(context, builder, kind, array, offset, TILE) for offset in offsets]

        tile = [builder.load(address, align=1) for address in runs(source, *args[:3])]
        for side in (4, 2, 1):  # Swap the off-diagonal squares of each side: cheap shuffles on AVX2 too.
            low = [lane + TILE - side if lane & side else lane for lane in range(TILE)]
            masks = [ir.VectorType(_INT, TILE)([lane + shift for lane in low]) for shift in (0, side)]
            tile = [
                builder.shuffle_vector(tile[i & ~side], tile[i | side], masks[bool(i & side)])
                for i in range(TILE)
            ]
        for run, address in zip(tile, runs(target, *args[3:]), strict=True):
            builder.store(run, address, align=1)

    return types.void(source, types.intp, types.intp, target, types.intp, types.intp), build


def _first_vector(*kinds: Any) -> Vector | None:
    return next((kind for kind in kinds if isinstance(kind, Vector)), None)


def _lowering(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap `emit(builder, *vectors)` so that it accepts plain numbers too."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = signature.return_type
        vectors = (
            value
            if given == kind
            else _repeated(builder, context.cast(builder, value, given, kind.dtype), kind.width)
            for value, given in zip(args, signature.args, strict=True)
        )
        return emit(builder, *vectors)

    return build


def _define(function: Callable[..., Any], arity: int, emit: Callable[..., Any]) -> Any:
    typers: dict[int, Callable[..., Any]] = {
        1: lambda a: _first_vector(a),
        2: lambda a, b: _first_vector(a, b),
        3: lambda a, b, c: _first_vector(a, b, c),
        4: lambda a, b, c, d: _first_vector(a, b, c, d),
    }
    type_callable(function)(lambda context: typers[arity])
    for first in range(arity):
        pattern = [types.Number] * first + [Vector] + [types.Any] * (arity - first - 1)
        lower_builtin(function, *pattern)(_lowering(emit))
    return function


def _operation(emit: Callable[..., Any]) -> Any:
    """Turn `emit(builder, *vectors)` into a function of the vectors that kernels can call."""
    return _define(emit, emit.__code__.co_argcount - 1, emit)


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *vectors: Any) -> Any:
        kind = vectors[0].type
        full_name = f"llvm.{name}.v{kind.count}{kind.element.intrinsic_name}"
        shape = ir.FunctionType(kind, [kind] * len(vectors))
        return builder.call(cgutils.get_or_insert_function(builder.module, shape, full_name), vectors)

    return emit


def _add(builder: Any, a: Any, b: Any) -> Any:
    """The one operator that takes whole numbers too. They wrap round."""
    return builder.add(a, b) if isinstance(a.type.element, ir.IntType) else builder.fadd(a, b)


_define(operator.add, 2, _add)
_define(operator.sub, 2, ir.IRBuilder.fsub)
_define(operator.mul, 2, ir.IRBuilder.fmul)
_define(operator.truediv, 2, ir.IRBuilder.fdiv)
_define(abs, 1, _llvm("fabs"))


@_operation
def like(builder: Any, vector: Any, number: Any) -> Any:
    """`number` in every lane of such a vector."""
    return number


@_operation
def multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, in one instruction where the processor has it."""
    return _llvm("fmuladd")(builder, a, b, c)


@_operation
def sqrt(builder: Any, a: Any) -> Any:
    return _llvm("sqrt")(builder, a)


@_operation
def copysign(builder: Any, size: Any, sign: Any) -> Any:
    return _llvm("copysign")(builder, size, sign)


@_operation
def if_less(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """Lane by lane, `then if a < b else otherwise`."""
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


@_operation
def nearest_exponent(builder: Any, a: Any) -> Any:
    """For positive float32, the whole number e that puts a / 2^e between 0.707 and 1.414."""
    whole = ir.VectorType(_INT, a.type.count)
    above_root_half = builder.sub(builder.bitcast(a, whole), whole(0x3F3504F3))
    return builder.sitofp(builder.ashr(above_root_half, whole(23)), a.type)


@_operation
def ldexp(builder: Any, a: Any, exponent: Any) -> Any:
    """a * 2^exponent, for float32, a whole exponent and a result that is a normal number."""
    whole = ir.VectorType(_INT, a.type.count)
    shifted = builder.shl(builder.fptosi(exponent, whole), whole(23))
    return builder.bitcast(builder.add(builder.bitcast(a, whole), shifted), a.type)
