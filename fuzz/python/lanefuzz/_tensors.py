"""Guarded CUDA tensors of seeded data."""

import array
import ctypes
import enum
import functools
import operator
from collections.abc import Callable, Iterable, Sequence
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
current_stream: Callable[[], int] = functools.partial(torch._C._cuda_getCurrentRawStream, 0)

_ALL_ITEMS = 0xFF
_SORTED, _DISTINCT = 1, 2


class _Strides(enum.IntEnum):
    """As enum strides."""

    CONTIGUOUS = 0
    TRANSPOSED = 1
    SLICED = 2
    STEPPED = 3
    EXPANDED = 4


@functools.lru_cache(maxsize=1024)
def describe(
    name: str,
    rank: int,
    dtype: torch.dtype,
    bounds: tuple[float, float] | None = None,
    is_inout: bool = False,
    suiting: int = 0,
    accepted: int = 0,
) -> Tensor:
    if dtype not in TYPES:
        known = ", ".join(type_name.decode() for type_name, _ in TYPES.values())
        _failures.refuse(f'"{name}" cannot have the type {dtype}; make one of these and convert it: {known}')
    limits = bounds and (ctypes.c_longdouble * 2)(*bounds)
    return Tensor(encode(name), *TYPES[dtype], dtype.itemsize, rank, is_inout, suiting, accepted, limits)


def pack(shape: Sequence[int]) -> bytes:
    return array.array("q", shape).tobytes()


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


def _adopt(address: int, shape: tuple[int, ...], dtype: torch.dtype, name: str, is_inout: bool) -> torch.Tensor:
    strides: tuple[int, ...] = ()
    count = 1
    for size in shape[::-1]:
        strides = (count, *strides)
        count *= size or 1
    # Unlike an operator, this goes through no dispatcher.
    storage = torch._C._construct_storage_from_data_pointer(
        address, DEVICE, 0 if 0 in shape else count * dtype.itemsize
    )
    layout = {"size": shape, "stride": strides, "storage_offset": 0, "dtype": dtype}
    base: torch.Tensor = torch._C._construct_CUDA_Tensor_From_Storage_And_Metadata(layout, storage)
    run = Current.run
    run.inputs[address] = made = Input(name, is_inout, address, base)
    # On the executor, the operators tell of their changes.
    if library.has_gpu and not is_inout and not base.is_inference():
        run.versioned.append(made)
    return base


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
    """Tells the library which inputs the target itself has changed."""
    for made in Current.run.versioned:
        if made.base._version != made.version:
            library.keep_change(made.address, current_stream())


def make(
    name: str,
    shape: tuple[int, ...],
    dtype: torch.dtype,
    bounds: tuple[float, float] | None = None,
    inout: bool = False,
    suiting: int = _ALL_ITEMS,
    accepted: int = 0,
) -> torch.Tensor:
    """`suiting` has the items that it may get at all, and `accepted` those that need not be the target's."""
    described = describe(name, len(shape), dtype, bounds, inout, suiting, accepted)
    address = library.tensor(described, pack(shape))
    if not described.strides:
        return _adopt(address, shape, dtype, name, inout)
    strides = _Strides(described.strides)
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
    return make(name, _checked_shape(name, shape), dtype, bounds, inout, suiting, accepted)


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
    order = _SORTED * sorted | _DISTINCT * distinct
    address = library.indices(describe(name, len(sizes), dtype), pack(sizes), low, high, order)
    return _adopt(address, sizes, dtype, name, is_inout=False)
