"""Guarded CUDA tensors of seeded data."""

import ctypes
import enum
import functools
import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any

import torch

from . import _failures, _values
from ._library import Tensor, encode, library, running
from ._run import Current, Input

# By enum lf_scalar.
_SCALARS = [
    None,
    torch.bool,
    torch.int8,
    torch.uint8,
    torch.int16,
    torch.uint16,
    torch.int32,
    torch.uint32,
    torch.int64,
    torch.uint64,
    torch.float16,
    torch.bfloat16,
    torch.float32,
    torch.float64,
]
TYPES = {
    dtype: (encode(str(dtype).removeprefix("torch.")), _SCALARS.index(dtype.to_real()))
    for dtype in (*filter(None, _SCALARS), torch.complex32, torch.complex64, torch.complex128)
}
DEVICE, CPU = torch.device("cuda", 0), torch.device("cpu")

_ALL_ITEMS = 0xFF
_STRIDED_VIEWS = 16
_SORTED, _DISTINCT = 1, 2


class _Strides(enum.IntEnum):
    """As enum strides."""

    CONTIGUOUS = 0
    TRANSPOSED = 1
    SLICED = 2
    STEPPED = 3
    EXPANDED = 4


@functools.lru_cache(maxsize=4096)
def describe(name: str, shape: tuple[int, ...], dtype: torch.dtype) -> Tensor:
    if dtype not in TYPES:
        known = ", ".join(type_name.decode() for type_name, _ in TYPES.values())
        _failures.refuse(f'"{name}" cannot have the type {dtype}; make one of these and convert it: {known}')
    sizes = (ctypes.c_int64 * len(shape))(*shape)
    return Tensor(encode(name), *TYPES[dtype], dtype.itemsize, len(shape), sizes)


def _as_iterable(shape: Any) -> Iterable[Any]:
    return shape if hasattr(shape, "__iter__") else (shape,)


def _checked_shape(name: str, shape: int | Sequence[int]) -> tuple[int, ...]:
    if isinstance(shape, int) and 0 <= shape < 2**63:
        return (shape,)
    try:
        sizes = tuple(map(operator.index, _as_iterable(shape)))
    except TypeError:
        sizes = (-1,)
    if sizes and not 0 <= min(sizes) <= max(sizes) < 2**63:
        _failures.refuse(f'the shape of "{name}" must hold whole numbers from 0 on, unlike {shape}')
    return sizes


def _storage_shape(shape: tuple[int, ...], strides: _Strides) -> tuple[int, ...]:
    """That of the tensor which it is a view of."""
    if strides == _Strides.TRANSPOSED:
        return (*shape[:-2], shape[-1], shape[-2])
    return (1, *shape[1:]) if strides == _Strides.EXPANDED else (*shape[:-1], 2 * shape[-1])


def _view(base: torch.Tensor, shape: tuple[int, ...], strides: _Strides) -> torch.Tensor:
    match strides:
        case _Strides.TRANSPOSED:
            return base.mT
        case _Strides.SLICED:
            return base[..., : shape[-1]]
        case _Strides.STEPPED:
            return base[..., ::2]
    return base.expand(shape)


@functools.lru_cache(maxsize=4096)
def _contiguous_layout(shape: tuple[int, ...], dtype: torch.dtype) -> tuple[dict[str, Any], int]:
    """As PyTorch wants it, and its bytes."""
    strides, count = [], 1
    for size in reversed(shape):
        strides.append(count)
        count *= size or 1
    layout = {"size": shape, "stride": strides[::-1], "storage_offset": 0, "dtype": dtype}
    return layout, math.prod(shape) * dtype.itemsize


def _adopt(address: int, shape: tuple[int, ...], dtype: torch.dtype, name: str, is_inout: bool) -> torch.Tensor:
    layout, size = _contiguous_layout(shape, dtype)
    # Unlike an operator, this goes through no dispatcher.
    storage = torch._C._construct_storage_from_data_pointer(address, DEVICE, size)
    base: torch.Tensor = torch._C._construct_CUDA_Tensor_From_Storage_And_Metadata(layout, storage)
    run = Current.run
    if not run.inputs:
        run.work_count = library.count_work()
    run.inputs[address] = Input(name, is_inout, address, base, _version(base))
    return base


def _version(tensor: torch.Tensor) -> int:
    return 0 if tensor.is_inference() else tensor._version


def current_stream() -> int:
    return int(torch._C._cuda_getCurrentRawStream(0))


def host_view(tensor: torch.Tensor, address: int, size: int, offset: int) -> torch.Tensor:
    """A CPU tensor with its layout, at `offset` elements into `size` bytes of the host's."""
    storage = torch._C._construct_storage_from_data_pointer(address, CPU, size)
    view: torch.Tensor = torch.empty(0, dtype=tensor.dtype, device=CPU).set_(
        storage, offset, tensor.shape, tensor.stride()
    )
    if tensor.is_conj() or tensor.is_neg():
        torch._C._set_conj(view, tensor.is_conj())
        torch._C._set_neg(view, tensor.is_neg())
    return view


def keep_changes() -> None:
    """Tells the library which inputs the target itself has changed. On the executor, the operators have done so."""
    run = Current.run
    if not library.has_gpu:
        return
    # PyTorch does not count a change through `.data`, or by another library.
    may_be_unseen = not run.comparisons and library.count_work() != run.work_count
    for address, made in run.inputs.items():
        if may_be_unseen or _version(made.base) != made.version:
            library.keep_change(address, current_stream())


def disown_changes() -> None:
    """Those so far are the kernel's."""
    for made in Current.run.inputs.values():
        made.version = _version(made.base)


def make(
    name: str,
    shape: tuple[int, ...],
    dtype: torch.dtype,
    *,
    bounds: tuple[float, float] | None = None,
    inout: bool = False,
    suiting: int = _ALL_ITEMS,
    accepted: int = 0,
) -> torch.Tensor:
    """`suiting` has the items that it may get at all, and `accepted` those that need not be the target's."""
    running()
    chosen = ctypes.c_int()
    address = library.tensor(
        describe(name, shape, dtype),
        inout,
        suiting if shape else suiting & ~_STRIDED_VIEWS,
        accepted,
        bounds and (ctypes.c_longdouble * 2)(*bounds),
        chosen,
    )
    if not chosen.value:
        return _adopt(address, shape, dtype, name, inout)
    strides = _Strides(chosen.value)
    return _view(_adopt(address, _storage_shape(shape, strides), dtype, name, inout), shape, strides)


def tensor(
    name: str,
    shape: int | Sequence[int],
    dtype: torch.dtype = torch.float32,
    *,
    low: float | None = None,
    high: float | None = None,
    inout: bool = False,
    accept: str | Iterable[str] | None = None,
) -> torch.Tensor:
    """A guarded CUDA tensor of seeded data, from -1 to 1 for floating types and from 0 to 100 for integers.

    Unless it is `inout`, the kernel must not change it. With `accept`, it gets just those items, whatever the target
    accepts.
    """
    running()
    bounds = None
    if low is not None or high is not None:
        usual = (-1, 1) if dtype.is_floating_point or dtype.is_complex else (0, 100)
        bounds = (usual[0] if low is None else low, usual[1] if high is None else high)
    accepted = 0 if accept is None else _values.item_set(accept)
    suiting = _ALL_ITEMS if accept is None else accepted
    return make(
        name, _checked_shape(name, shape), dtype, bounds=bounds, inout=inout, suiting=suiting, accepted=accepted
    )


def indices(
    name: str,
    shape: int | Sequence[int],
    low: int,
    high: int,
    *,
    distinct: bool = False,
    sorted: bool = False,
    dtype: torch.dtype = torch.int64,
) -> torch.Tensor:
    """A guarded CUDA tensor of whole numbers from `low` to `high`, for slots, offsets and permutations."""
    running()
    sizes = _checked_shape(name, shape)
    address = library.indices(describe(name, sizes, dtype), low, high, _SORTED * sorted | _DISTINCT * distinct)
    return _adopt(address, sizes, dtype, name, is_inout=False)
