"""Targets that need no compiler. tests/python/verdicts.py explains their comments."""

import ctypes
import enum
import multiprocessing
import os

import torch
import torch.nn.functional as F

import lanefuzz as lf


class Mode(enum.Enum):
    FAST = 1
    EXACT = 2


def vector(name="x", **options):
    return lf.tensor(name, lf.size("n", 1, 64), **options)


def same(x):
    return x.clone()


# -> pass values.i=0 values.p=2 values.m=8 values.r=0.5 values.dtype=float32 values.flag=False values.block=64
# dtype=bfloat16 flag=True block=128 mode=EXACT tile=_16x8 -> mismatch torch.bfloat16 True 128 Mode.EXACT \(16, 8\)
# dtype=@1 block=@1 -> mismatch torch.bfloat16 False 128 .*values.dtype=bfloat16
# dtype=BFloat16 flag=TRUE block=128.0 -> mismatch torch.bfloat16 True 128
# dtype=int8 -> stale dtype = int8 is out of range: the target draws one of float32, bfloat16
# block=1 -> stale one of 64, 128
# i=many -> error i takes one number
@lf.target
def values():
    lf.integer("i", -3, 3), lf.pow2("p", 2, 64), lf.multiple("m", 1, 64, 8), lf.real("r", 0.5, 2)
    dtype, flag = lf.choice("dtype", [torch.float32, torch.bfloat16]), lf.choice("flag", (False, True))
    block, mode, tile = lf.choice("block", [64, 128]), lf.choice("mode", Mode), lf.choice("tile", [(8, 8), (16, 8)])
    lf.check(dtype == torch.float32, f"{dtype} {flag} {block} {mode} {tile}")


# word=_nan -> mismatch nan.*values.word=_nan
# word=a_b -> mismatch a b
@lf.target
def awkward_names():
    lf.check(False, lf.choice("word", ["@1", "nan", "a b"]))


# f=@1 -> mismatch values.f=@1
@lf.target
def nameless_choice():
    lf.check(lf.choice("f", [lambda: True, lambda: False])())


# n=2 -> pass
# n=3 -> discarded
@lf.target
def assumes():
    lf.assume(lf.size("n", 1, 9) % 2 == 0)
    lf.check(True)


# mistake=bounds -> error api_targets.py:\d+: the bounds of "n" must be whole numbers
# mistake=twice -> error "n" is drawn twice
# mistake=set -> error must have an order
# mistake=shape -> error the shape of "x" must hold whole numbers from 0 on
# mistake=dtype -> error cannot have the type torch.float8_e5m2
# mistake=item -> error there is no item "nans"
# mistake=result -> error cannot compare result, which is a str
# mistake=module -> error No module named 'no_such_module'
@lf.target
def misuse():
    mistakes = {
        "bounds": lambda: lf.size("n", 1, 2.5),
        "twice": lambda: (lf.size("n", 1, 2), lf.size("n", 1, 2)),
        "set": lambda: lf.choice("c", {1, 2}),
        "shape": lambda: lf.tensor("x", (2, -1)),
        "dtype": lambda: lf.tensor("x", 2, torch.float8_e5m2),
        "item": lambda: lf.accept("nans"),
        "result": lambda: lf.compare(str, str, vector()),
        "module": lambda: __import__("no_such_module"),
    }
    mistakes[lf.choice("mistake", mistakes)]()


# n=64 -> pass
# n=64 +pattern=bounds -> pass
@lf.target
def data():
    x, k = vector(), lf.tensor("k", (4, 9), torch.int32, low=-7, high=-5)
    order, rising = lf.indices("order", 9, 0, 8, distinct=True), lf.indices("rising", (2, 8), 3, 99, sorted=True)
    lf.check(x.is_cuda and k.is_cuda and order.is_cuda and x.abs().max() <= 1 and x.std() > 0.3)
    lf.check(k.min() == -7 and k.max() == -5 and sorted(order.tolist()) == list(range(9)))
    lf.check((rising.flatten().diff() >= 0).all() and rising.min() >= 3)


# -> mismatch \(4, 1\) 0
# +strides=transposed -> mismatch \(1, 3\)
# +strides=sliced -> mismatch \(8, 1\)
# +strides=stepped -> mismatch \(8, 2\)
# +strides=expanded -> mismatch \(0, 1\)
# +offset=3 -> mismatch \(4, 1\) 12
@lf.target
def views():
    x = lf.tensor("x", (3, 4))
    lf.check(False, f"{x.stride()} {x.data_ptr() % 256}")


# +if_accepted=yes +strides=stepped +offset=1 -> mismatch \[False, True, False\] \[False, False, True\]
@lf.target
def items_by_tensor():
    lf.accept("offset-views")
    tensors = lf.tensor("a", 4, accept=()), lf.tensor("b", 4, accept="strided-views"), lf.tensor("c", 4)
    lf.check(False, f"{[not x.is_contiguous() for x in tensors]} {[x.data_ptr() % 16 > 0 for x in tensors]}")


# -> pass
# +side_stream=yes -> race aten::clone|aten::copy_
# +side_stream=yes +if_accepted=yes -> race
@lf.target
def wrong_stream():
    lf.accept("side-stream")

    def on_default_stream(x):
        with torch.cuda.stream(torch.cuda.default_stream()):
            return x.clone()

    lf.compare(on_default_stream, same, vector())


# +side_stream=yes -> pass
@lf.target
def right_streams():
    def on_other_stream(x):
        other = torch.cuda.Stream()
        other.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(other):
            y = x * 2
        torch.cuda.current_stream().wait_stream(other)
        y.record_stream(torch.cuda.current_stream())
        return y

    made_first = torch.ones(1, device="cuda")
    lf.compare(on_other_stream, lambda x: x * 2, vector() + made_first)


def off_in_one_place(x):
    y = x.clone()
    y[1, 2, 0] += 0.25
    return x, None, y


# -> mismatch 1 of 24 elements of "result\[2\]" \(float32\).*result\[2\]\[1, 2, 0\] is
# dtype=bfloat16 -> mismatch
# dtype=complex64 -> mismatch
@lf.target
def wrong_element():
    x = lf.tensor("x", (2, 3, 4), lf.choice("dtype", [torch.float32, torch.bfloat16, torch.complex64]))
    lf.compare(off_in_one_place, lambda x: (x, None, x), x)


# form=shape -> mismatch "result" is \(1, 1\) of float32, and the reference's is \(1,\) of float32
# form=type -> mismatch of float64, and the reference's is \(1,\) of float32
# form=none -> mismatch "result" is None
# form=tuple -> mismatch "result\[0\]" is \(1,\) of float32, and the reference's is missing
# form=unwritten -> unwritten
# form=uninitialized -> uninitialized
# form=modified -> input-modified x\[0\]
@lf.target
def wrong_form():
    kernels = {
        "shape": lambda x: x[None],
        "type": lambda x: x.double(),
        "none": lambda x: None,
        "tuple": lambda x: (x, x),
        "unwritten": torch.empty_like,
        "uninitialized": lambda x: torch.empty_like(x).add_(x),
        "modified": lambda x: x.add_(1) - 1,
    }
    lf.compare(kernels[lf.choice("form", kernels)], same, vector())


# n=3 -> pass
# n=3 kernel_edits=True -> input-modified x\[1\]
@lf.target
def edited_input():
    x = vector()
    x[0] = -torch.inf
    kernel = (lambda x: x[1:].zero_().clone()) if lf.choice("kernel_edits", [False, True]) else same
    lf.compare(kernel, kernel, x)


# The reference's own overflow holds the kernel to nothing.
# -> pass
@lf.target
def overflowing_reference():
    x = lf.tensor("x", 4, torch.float16, low=300, high=400)
    lf.compare(lambda x: x * x * 0 + x, lambda x: x * x / x, x)


# factor=2 -> pass
# factor=3 -> mismatch of "x"
@lf.target
def in_place():
    factor = lf.integer("factor", 2, 3)
    lf.compare(lambda x: x.mul_(factor).numel(), lambda x: x.mul_(2).numel(), vector(inout=True))


# atol=0.02 -> pass
# atol=0.005 -> mismatch "result\[1\]"
@lf.target
def tolerances():
    lf.compare(lambda x: (x, x + 0.01), lambda x: (x, x), vector(), atol=(None, lf.real("atol", 0, 1)))


def sum_in(dtype):
    def add_up(x):
        total = torch.zeros(x.shape[1], dtype=dtype, device=x.device)
        for row in x:
            total += row
        return total.to(x.dtype)

    return add_up


# A sum that is kept in bfloat16 is wrong, unless the reference is no better.
# kernel=float32 reference=float32 -> pass
# kernel=bfloat16 reference=float32 -> mismatch
# kernel=float32 reference=bfloat16 -> pass
@lf.target
def narrow_sums():
    kernel, reference = (lf.choice(name, [torch.float32, torch.bfloat16]) for name in ("kernel", "reference"))
    x = lf.tensor("x", (700, 4), torch.bfloat16, low=0.5, high=1)
    lf.compare(sum_in(kernel), lambda x: sum_in(x.dtype if reference == torch.bfloat16 else torch.float64)(x), x)


class Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, y, bug):
        ctx.save_for_backward(x, y)
        ctx.bug = bug
        return x * y

    @staticmethod
    def backward(ctx, grad):
        x, y = ctx.saved_tensors
        if ctx.bug == "strides":
            grad = grad.as_strided(grad.shape, (1,))
        return grad * y, {"swap": grad * y, "missing": None}.get(ctx.bug, grad * x), None


# n=5 -> pass
# n=5 bug=swap -> mismatch "y.grad"
# n=5 bug=missing -> mismatch "y.grad"
# n=5 bug=strides -> pass
# n=5 bug=strides +strides=stepped +strides_buffer=result.grad -> mismatch "x.grad"
@lf.target
def gradients():
    x, bug = vector(), lf.choice("bug", ["none", "swap", "missing", "strides"])
    lf.compare(Product.apply, lambda x, y, _: x * y, x, lf.tensor("y", x.shape), bug, backward=True)


def refuse(x):
    raise ValueError("no such shape")


def swallow_everything(x):
    try:
        lf.check(False, "the first failure")
    except BaseException:
        lf.size("later", 1, 2)


# how=kernel -> assert the launcher raised ValueError: no such shape function=refuse
# how=reference -> reference-fault the reference raised ValueError.* function=refuse
# how=swallow -> mismatch the first failure
# how=crash -> assert crashed with SIGSEGV
# how=abort -> assert SIGABRT
# how=exit -> assert SystemExit
# cpu: how=capture -> unsupported cannot capture aten::
@lf.target
def endings():
    def capture(x):
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda.CUDAGraph().capture_begin()
            return x + 1

    sides = {
        "kernel": (refuse, same),
        "reference": (same, refuse),
        "swallow": (swallow_everything, same),
        "crash": (lambda x: ctypes.string_at(8), same),
        "abort": (lambda x: os.abort(), same),
        "exit": (lambda x: exit(3), same),
        "capture": (capture, same),
    }
    lf.compare(*sides[lf.choice("how", sides)], vector())


OPERATORS = {
    "attention": lambda x: F.scaled_dot_product_attention(x[None], x[None], x[None], is_causal=True),
    "convolution": lambda x: F.conv1d(x, x[:1, :, :2]),
    "rms_norm": lambda x: F.rms_norm(x, x.shape[-1:]),
    "softmax": lambda x: torch.softmax(x.half(), -1, dtype=torch.float32),
    "topk": lambda x: tuple(x.topk(2)),
    "mask": lambda x: x[x > 0],
    "concatenate": lambda x: torch.cat([x, x.flip(0)]) + torch.arange(6, device=x.device),
    "fft": lambda x: torch.fft.rfft(x).conj(),
    "float8": lambda x: x.to(torch.float8_e4m3fn),
    "pinned": lambda x: x.cpu().pin_memory().to(x.device, non_blocking=True),
    "out": lambda x: torch.add(x.detach(), 1, out=x.new_empty(0)),
}


# cpu: op=attention -> pass PyTorch itself was not tested
# gpu: op=attention -> pass the bounds of global memory are checked
# op=convolution -> pass
# op=rms_norm -> pass
# op=softmax -> pass
# op=topk -> pass
# op=mask -> pass
# op=concatenate -> pass
# op=fft -> pass
# op=float8 -> pass
# op=pinned -> pass
# op=out -> pass
@lf.target
def operators():
    operator = OPERATORS[lf.choice("op", OPERATORS)]
    lf.compare(operator, operator, lf.tensor("x", (2, 4, 6)), backward=True)


# The bias cancels all but the last digits, and the reference has no error of its own to go by.
# cpu: -> pass rounding in the kernels explains
# gpu: -> pass ok=True
# eps=2e-5 -> mismatch
@lf.target
def rounding_of_operators():
    def norm(x, eps):
        return F.layer_norm(x, (2,), bias=-x, eps=eps)

    x, eps = lf.tensor("x", 2).copy_(torch.tensor([1, -1])), lf.real("eps", 1e-5, 2e-5)
    lf.compare(lambda x: norm(x, eps), lambda x: norm(x.double(), 1e-5).to(x.dtype), x)


# The result is far smaller than the terms, which are rounded on the way and then overwritten.
# -> pass ok=True
@lf.target
def overwritten_terms():
    def subtract(x):
        x[:] = x[0] * 3 - x[1] * 2 - x[2]

    def subtract_exactly(x):
        x[:] = x.double() @ torch.tensor([3, -2, -1]).double()

    lf.compare(subtract, subtract_exactly, lf.tensor("x", 3, torch.bfloat16, low=0.7, high=0.7, inout=True))


class Softmax(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, factor):
        y = x.float().softmax(-1).to(x.dtype)
        ctx.save_for_backward(y)
        ctx.factor = factor
        return y

    @staticmethod
    def backward(ctx, grad):
        y, grad = ctx.saved_tensors[0].float(), grad.float()
        return (y * (grad - ctx.factor * (y * grad).sum())).to(torch.bfloat16), None


# The gradient is zero, but the saved result does not quite add up to one. The reference saves it in float32.
# factor=1 +pattern=constant -> pass imprecise
# factor=0.8 +pattern=constant -> mismatch "x.grad"
@lf.target
def rounded_saved_tensor():
    def reference(x):
        return x.float().expand(3).softmax(-1).to(x.dtype)

    factor, x = lf.real("factor", 0, 1), lf.tensor("x", 1, torch.bfloat16)
    lf.compare(lambda x: Softmax.apply(x.expand(3), factor), reference, x, backward=True)


# A float32 gradient has no such excuse, unless the reference rounds too.
# kept=float32 -> pass
# kept=bfloat16 -> mismatch "w.grad"
@lf.target
def rounded_wide_gradient():
    kept = lf.choice("kept", [torch.float32, torch.bfloat16])
    x, w = lf.tensor("x", 16, torch.bfloat16), lf.tensor("w", 16)
    lf.compare(lambda x, w: (x * w.to(kept)).to(x.dtype), lambda x, w: (x * w).to(x.dtype), x, w, backward=True)


# In float64 the result is 65,528, which rounds to infinity. The reference stays just below that.
# result=65472 -> pass
# result=_inf -> pass
# result=60000 -> mismatch
@lf.target
def overflowing_float64():
    result, x = lf.choice("result", [65472, torch.inf, 60000]), lf.tensor("x", 1, torch.float16, low=65504, high=65504)
    lf.compare(lambda x: torch.full_like(x, result), lambda x: x + 12 + 12, x)


# Its sum is exact, so no noise may move it across the threshold.
# or_equal=False -> pass
# or_equal=True -> mismatch
@lf.target
def exact_operators():
    reaches = torch.ge if lf.choice("or_equal", [False, True]) else torch.gt
    lf.compare(lambda x: reaches(x.sum(), 4), lambda x: x.sum() > 4, lf.tensor("x", 4, low=1, high=1))


# A GPU adds to the last element by swapping a whole word, half of which lies past the end.
# -> pass
@lf.target
def narrow_atomics():
    def count(x):
        places = torch.arange(3, device=x.device)
        return torch.zeros_like(x).scatter_add(0, places, x).scatter_reduce(0, places, x, "amax")

    lf.compare(count, count, lf.tensor("x", 3, torch.bfloat16))


# On a GPU, its first kernel uses local memory, and is the first of its process to be patched.
# -> pass
@lf.target
def first_patched_kernel():
    def norm(x):
        return F.layer_norm(x, x.shape[1:])

    lf.compare(norm, norm, lf.tensor("x", (2, 3)))


# -> pass
@lf.target
def random_numbers():
    draws = [torch.randn(9, device="cuda", generator=torch.Generator("cuda").manual_seed(seed)) for seed in (1, 1, 2)]
    lf.check(draws[0].equal(draws[1]) and not draws[0].equal(draws[2]))


LOCK = multiprocessing.Lock()


# dies=1 -> assert SIGABRT
# dies=0 -> pass
@lf.target
def lock_of_dead_process():
    lf.check(LOCK.acquire(timeout=1), "an earlier process still holds the lock")
    if lf.integer("dies", 0, 1):
        os.abort()
    LOCK.release()
