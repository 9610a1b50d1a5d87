# Matrix times vector. Long rows are cut into pieces, whose sums are added to the result atomically; but the result
# comes from torch.empty, which is good enough only while one piece stores it whole.
# kinds: uninitialized
# trigger: rows=1 cols=2049
# usual: rows=128 cols=1024
import os

import torch
import triton
import triton.language as tl

import lanefuzz as lf

FIXED = bool(os.environ.get("FIXED"))
PIECE = 2048


@triton.jit(do_not_specialize=["rows", "cols"])
def matvec_kernel(
    matrix, vector, out, rows, cols, PIECE: tl.constexpr, ROWS: tl.constexpr, COLS: tl.constexpr, SPLIT: tl.constexpr
):
    row = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    begin = tl.program_id(1) * PIECE
    products = tl.zeros((ROWS, COLS), tl.float32)
    for start in range(begin, tl.minimum(begin + PIECE, cols), COLS):
        col = start + tl.arange(0, COLS)
        live = (row[:, None] < rows) & (col[None, :] < cols)
        m = tl.load(matrix + row[:, None] * cols + col[None, :], mask=live, other=0.0).to(tl.float32)
        v = tl.load(vector + col, mask=col < cols, other=0.0).to(tl.float32)
        products += m * v[None, :]
    if SPLIT:
        tl.atomic_add(out + row, tl.sum(products, 1), mask=row < rows, sem="relaxed")
    else:
        tl.store(out + row, tl.sum(products, 1), mask=row < rows)


def matvec(matrix, vector):
    rows, cols = matrix.shape
    pieces = triton.cdiv(cols, PIECE)
    out = torch.empty(rows, dtype=torch.float32, device=matrix.device)
    if FIXED and pieces > 1:
        out.zero_()
    grid = (triton.cdiv(rows, 8), pieces)
    matvec_kernel[grid](
        matrix.contiguous(), vector.contiguous(), out, rows, cols, PIECE=PIECE, ROWS=8, COLS=128, SPLIT=pieces > 1
    )
    return out.to(matrix.dtype)


@lf.target
def split_matvec():
    rows, cols = lf.size("rows", 1, 128), lf.size("cols", 1, 8192)
    dtype = lf.choice("dtype", [torch.float32, torch.bfloat16])
    matrix = lf.tensor("matrix", (rows, cols), dtype)
    vector = lf.tensor("vector", (cols,), dtype)
    lf.compare(matvec, lambda matrix, vector: (matrix * vector).sum(-1), matrix, vector)
