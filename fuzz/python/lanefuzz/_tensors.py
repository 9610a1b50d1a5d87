"""Guarded CUDA tensors of seeded data."""

import ctypes
import enum
import math
import operator
from collections.abc import Iterable, Sequence

import torch

from . import _failures, _values
from ._library import Tensor, encode, running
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
DEVICE = torch.device("cuda", 0)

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


def describe(name: str, shape: Sequence[int], dtype: torch.dtype) -> Tensor:
    if dtype not in TYPES:
        known = ", ".join(type_name.decode() for type_name, _ in TYPES.values())
        _failures.refuse(f'"{name}" cannot have the type {dtype}; make one of these and convert it: {known}')
    sizes = (ctypes.c_int64 * len(shape))(*shape)
    return Tensor(encode(name), *TYPES[dtype], dtype.itemsize, len(shape), sizes)


def _checked_shape(name: str, shape: int | Sequence[int]) -> tuple[int, ...]:
    try:
        sizes = tuple(map(operator.index, shape if isinstance(shape, Iterable) else (shape,)))
    except TypeError:
        sizes = (-1,)
    if not all(0 <= size < 2**63 for size in sizes):
        _failures.refuse(f'the shape of "{name}" must hold whole numbers from 0 on, unlike {shape}')
    return sizes


def _storage_shape(shape: tuple[int, ...], strides: _Strides) -> tuple[int, ...] | None:
    """That of the tensor which it is a view of; None if it cannot have such strides."""
    if strides == _Strides.CONTIGUOUS:
        return shape
    if strides == _Strides.STEPPED and shape:
        return (*shape[:-1], 2 * shape[-1])
    if strides == _Strides.EXPANDED and shape:
        return (1, *shape[1:])
    if len(shape) < 2:
        return None
    return (*shape[:-2], shape[-1], shape[-2]) if strides == _Strides.TRANSPOSED else (*shape[:-1], 2 * shape[-1])


def _view(base: torch.Tensor, shape: tuple[int, ...], strides: _Strides) -> torch.Tensor:
    match strides:
        case _Strides.TRANSPOSED:
            return base.mT
        case _Strides.SLICED:
            return base[..., : shape[-1]]
        case _Strides.STEPPED:
            return base[..., ::2]
        case _Strides.EXPANDED:
            return base.expand(shape)
    return base


def _adopt(address: int, shape: tuple[int, ...], dtype: torch.dtype, made: Input) -> torch.Tensor:
    storage = torch._C._construct_storage_from_data_pointer(address, DEVICE, math.prod(shape) * dtype.itemsize)
    Current.run.inputs[address] = made
    return torch.empty(0, dtype=dtype, device=DEVICE).set_(storage, 0, shape)  # type: ignore[call-overload,no-any-return]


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
    library = running()
    bases = [_storage_shape(shape, strides) for strides in _Strides]
    if inout:  # its elements must not overlap
        bases[_Strides.EXPANDED] = None
    counts = (ctypes.c_int64 * len(bases))(*(0 if base is None else min(math.prod(base), 2**62) for base in bases))
    chosen = ctypes.c_int()
    address = library.tensor(
        describe(name, shape, dtype),
        inout,
        suiting if shape else suiting & ~_STRIDED_VIEWS,
        accepted,
        counts,
        bounds and (ctypes.c_longdouble * 2)(*bounds),
        chosen,
    )
    base = _adopt(address, bases[chosen.value] or (), dtype, Input(name, inout))
    return _view(base, shape, _Strides(chosen.value))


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
    library = running()
    sizes = _checked_shape(name, shape)
    address = library.indices(describe(name, sizes, dtype), low, high, _SORTED * sorted | _DISTINCT * distinct)
    return _adopt(address, sizes, dtype, Input(name, is_inout=False))
