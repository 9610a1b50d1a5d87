# PyTorch's own CUDA operators against its CPU ones. The trap: these kernels come as machine code, some from cuBLAS,
# keep workspaces between calls, and add in another order than the CPU, whose float cumsum even runs in double.
# trigger: op=cumsum rows=1 cols=4096 dtype=float32
# usual: op=softmax rows=32 cols=256 dtype=float32
import lanefuzz as lf
import torch
import torch.nn.functional as F

# Otherwise cuBLAS may add its partial sums in 16 bits.
torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction = False


def cumsum(x):
    # On CUDA the running sum has the result's type, so ask for float at least.
    return torch.cumsum(x, -1, dtype=torch.promote_types(x.dtype, torch.float32))


OPS = {
    "softmax": lambda x: torch.softmax(x, -1),
    "matmul": torch.matmul,
    "cumsum": cumsum,
    "layer_norm": lambda x, weight, bias: F.layer_norm(x, x.shape[1:], weight, bias),
    "sum": lambda x: x.sum(0),
}


@lf.target
def torch_ops():
    op = lf.choice("op", list(OPS))
    rows, cols = lf.size("rows", 1, 64), lf.size("cols", 1, 4096)
    dtype = lf.choice("dtype", [torch.float32, torch.bfloat16, torch.float16])
    args = [lf.tensor("x", (rows, cols), dtype)]
    if op == "matmul":
        args.append(lf.tensor("w", (lf.size("outputs", 1, 64), cols), dtype).T)
    if op == "layer_norm":
        args += [lf.tensor("weight", (cols,), dtype), lf.tensor("bias", (cols,), dtype)]
    lf.compare(OPS[op], OPS[op], *args)
