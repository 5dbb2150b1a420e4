"""Running totals of a post's weights, which make the sum over any range one subtraction.

This loop waits on memory for most of a post's time. As vector instructions it is a quarter as
long, so the CPU has four times as many reads under way; numba does not find that by itself.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 4  # detectors that are added up together
_WEIGHTS, _SUMS = (ir.VectorType(ir.IntType(bits), LANES) for bits in (16, 64))


@intrinsic
def add_running(typing_context: Any, plane: Any, rows: Any, totals: Any) -> Any:
    """For each `i` in turn, `totals[i + 1] = totals[i] + plane[rows[i]]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        plane, rows, totals = _arrays(context, builder, signature, arguments)
        sums = builder.bitcast(totals.data, _SUMS.as_pointer())
        running = cgutils.alloca_once_value(builder, builder.load(sums, align=8))
        with cgutils.for_range(builder, rows.nitems) as loop:
            weights = builder.load(_address(builder, plane, rows, loop.index), align=2)
            total = builder.add(builder.load(running), builder.sext(weights, _SUMS))
            builder.store(total, running)
            following = builder.add(loop.index, loop.index.type(1))
            builder.store(total, builder.gep(sums, [following]), align=8)

    return _if_contiguous(generate, plane, rows, totals)


@intrinsic
def prefetch(typing_context: Any, plane: Any, rows: Any) -> Any:
    """Start loading `plane[rows]` into the cache, so that other work overlaps the wait."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        plane, rows = _arrays(context, builder, signature, arguments)
        options = [ir.IntType(32)(value) for value in (0, 3, 1)]  # read, high locality, data
        kind = ir.FunctionType(ir.VoidType(), [_WEIGHTS.as_pointer(), *[ir.IntType(32)] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        with cgutils.for_range(builder, rows.nitems) as loop:
            builder.call(function, [_address(builder, plane, rows, loop.index), *options])

    return _if_contiguous(generate, plane, rows)


def _if_contiguous(generate: Any, *arrays: Any) -> Any:
    return (types.void(*arrays), generate) if all(one.layout == "C" for one in arrays) else None


def _arrays(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    pairs = zip(signature.args, arguments, strict=True)
    return [context.make_array(kind)(context, builder, value) for kind, value in pairs]


def _address(builder: Any, plane: Any, rows: Any, index: Any) -> Any:
    """Of `plane[rows[index]]`."""
    row = builder.load(builder.gep(rows.data, [index]))
    return builder.gep(builder.bitcast(plane.data, _WEIGHTS.as_pointer()), [row])
