"""A product of thin matrices, for use inside Numba's loops.

BLAS first copies its operands into blocks, which costs as much as the product when one side has ten
columns. Numba cannot keep a block of sums in vector registers, so this is written in LLVM's terms.
"""

from __future__ import annotations

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 8  # the numbers in the widest register, and in a cache line
ROWS = 10  # enough independent sums to keep a core busy, and few enough for 16 registers


@intrinsic
def multiply(_: Any, left: Any, right: Any, out: Any, add: Any) -> tuple:
    """out = left @ right, or out += that. ``right`` and ``out`` have whole rows of ``LANES``."""
    if right.layout == out.layout == "C":
        return types.void(left, right, out, types.boolean), _emit
    raise TypeError("The rows must be contiguous.")


def _emit(context: Any, code: ir.IRBuilder, signature: Any, arguments: tuple) -> None:
    width = LANES if "+avx512f" in context.codegen().magic_tuple()[2] else LANES // 2
    vector = ir.VectorType(ir.DoubleType(), width)
    whole = cgutils.intp_t
    left, right, out = (
        (kind, context.make_array(kind)(context, code, value))
        for kind, value in zip(signature.args[:3], arguments, strict=False)
    )
    rows, columns = cgutils.unpack_tuple(code, out[1].shape)
    inner, _ = cgutils.unpack_tuple(code, right[1].shape)

    def number_at(matrix: tuple, *index: ir.Value) -> ir.Value:
        return cgutils.get_item_pointer(context, code, *matrix, index)

    def vector_at(matrix: tuple, *index: ir.Value) -> ir.Value:
        return code.bitcast(number_at(matrix, *index), vector.as_pointer())

    def repeated(number: ir.Value) -> ir.Value:
        one = code.insert_element(vector(None), number, whole(0))
        return code.shuffle_vector(one, one, ir.VectorType(cgutils.int32_t, width)(None))

    def at_most(index: ir.Value, last: ir.Value) -> ir.Value:
        return code.select(code.icmp_signed("<", index, last), index, last)

    with cgutils.for_range_slice(code, whole(0), rows, whole(ROWS)) as (top, _):
        # A block that overhangs the end computes the last row several times.
        block = [at_most(code.add(top, whole(i)), code.sub(rows, whole(1))) for i in range(ROWS)]
        with cgutils.for_range_slice(code, whole(0), columns, whole(width)) as (column, _):
            places = [vector_at(out, row, column) for row in block]
            starts = (
                code.select(arguments[3], code.load(p, align=8), vector(None)) for p in places
            )
            sums = [cgutils.alloca_once_value(code, start) for start in starts]
            with cgutils.for_range(code, inner) as loop:
                shared = code.load(vector_at(right, loop.index, column), align=8)
                for row, total in zip(block, sums, strict=True):
                    factor = repeated(code.load(number_at(left, row, loop.index)))
                    term = code.fmul(factor, shared, flags=["contract"])
                    code.store(code.fadd(code.load(total), term, flags=["contract"]), total)
            for place, total in zip(places, sums, strict=True):
                code.store(code.load(total), place, align=8)
