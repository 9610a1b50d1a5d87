"""Gives PyTorch lanefuzz's memory. Without a GPU, its own CUDA operators run on the CPU, as they have no PTX.

Each gets CPU views of the executor's memory, and counts as work on the current stream.
"""

import functools
import re
import warnings
from collections.abc import Callable
from typing import Any

import torch
from torch.utils._pytree import tree_map_only

from . import _failures, _noise
from ._library import encode, library
from ._run import Current
from ._tensors import CPU, DEVICE, current_stream, host_view

# They move data or read it back, and no one means to test them.
_PLUMBING = {"copy_", "fill_", "zero_", "_local_scalar_dense"}


def on_host(tensor: torch.Tensor, call: bytes, is_write: bool = False) -> torch.Tensor:
    """A CPU tensor with the same memory of the executor's. `call` must last for good."""
    shape, strides, count = tensor.shape, tensor.stride(), tensor.numel()
    if count == 0:
        return torch.empty_strided(shape, strides, dtype=tensor.dtype, device=CPU)
    extent = (
        count
        if tensor.is_contiguous()
        else 1 + sum((size - 1) * step for size, step in zip(shape, strides, strict=True))
    )
    size = extent * tensor.itemsize
    address = library.access(call, current_stream(), is_write, tensor.data_ptr(), size, extent > count)
    if not address:
        raise RuntimeError(f"{call.decode()} cannot run, as the device has failed")
    return host_view(tensor, address, size, 0)


def copy_to_host(tensor: torch.Tensor, call: bytes) -> torch.Tensor:
    tensor = tensor.detach()
    if not tensor.is_cuda:
        return tensor.clone()
    return tensor.cpu() if library.has_gpu else on_host(tensor, call).clone()


def _host_generator(generator: torch.Generator) -> torch.Generator:
    offset = generator.get_offset()
    generator.set_offset(offset + 4)
    return torch.Generator().manual_seed((generator.initial_seed() + offset * 0x9E3779B1) % 2**63)


def _overload(name: str) -> Any:
    packet, _, overload = name.partition(".")
    return getattr(getattr(torch.ops.aten, packet), overload or "default")


def _widening_softmax(operator: Any, x: torch.Tensor, dim: int, half_to_float: bool) -> Any:
    return operator(x.float() if half_to_float else x, dim, False)


def _narrowing_softmax(operator: Any, grad: torch.Tensor, y: torch.Tensor, dim: int, input_dtype: torch.dtype) -> Any:
    return operator(grad, y, dim, grad.dtype).to(input_dtype)


# On CUDA alone, these convert as they go.
_ADAPTERS: dict[str, Callable[..., Any]] = {
    "_softmax": _widening_softmax,
    "_log_softmax": _widening_softmax,
    "_softmax_backward_data": _narrowing_softmax,
    "_log_softmax_backward_data": _narrowing_softmax,
}


def _is_rounding(destination: torch.Tensor, source: torch.Tensor) -> bool:
    return destination.is_floating_point() and destination.itemsize < source.itemsize


class _StandIn:
    """For one overload."""

    def __init__(self, name: str) -> None:
        self.operator = _overload(name)
        self.function = functools.partial(_ADAPTERS[name], self.operator) if name in _ADAPTERS else self.operator
        self.name = name.partition(".")[0]
        self.call = encode(f"aten::{self.name}")
        arguments = self.operator._schema.arguments
        self.names = [argument.name for argument in arguments]
        self.written = {argument.name for argument in arguments if argument.is_write}
        self.has_dynamic_shape = torch.Tag.dynamic_output_shape in self.operator.tags
        self.is_random = torch.Tag.nondeterministic_seeded in self.operator.tags

    def _to_host(self, value: Any, is_write: bool, written: list[tuple[torch.Tensor, torch.Tensor]]) -> Any:
        if isinstance(value, torch.Tensor):
            view = on_host(value, self.call, is_write) if value.is_cuda else value
            if is_write:
                written.append((view, value))
            return view
        if isinstance(value, list | tuple):
            return [self._to_host(item, is_write, written) for item in value]
        if isinstance(value, torch.Generator) and value.device.type == "cuda":
            return _host_generator(value)
        return CPU if isinstance(value, torch.device) else value

    def _to_device(self, value: Any, written: list[tuple[torch.Tensor, torch.Tensor]]) -> Any:
        if isinstance(value, list | tuple):
            return type(value)(self._to_device(item, written) for item in value)
        if not isinstance(value, torch.Tensor):
            return value
        for view, original in written:
            if view is value:
                return original
        result = torch.empty_like(value, device=DEVICE)
        on_host(result, self.call, is_write=True).copy_(value)
        return result

    def _is_cpus_limit(self, exception: RuntimeError, arguments: list[Any], keywords: dict[str, Any]) -> bool:
        """Whether CUDA's operator may well take what the CPU's has refused."""
        if isinstance(exception, NotImplementedError):
            return True
        if re.search(r"out of (bounds|range)|index", str(exception), re.IGNORECASE):
            return False
        shapes = tree_map_only(torch.Tensor, lambda tensor: tensor.to("meta"), (arguments, keywords))
        try:
            self.operator(*shapes[0], **shapes[1])
        except Exception:
            return False
        return True

    def _run(self, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        try:
            return self.function(*arguments, **keywords)
        except RuntimeError as exception:
            if not library.is_running_target or not self._is_cpus_limit(exception, arguments, keywords):
                raise
            reason = str(exception).partition(". ")[0]
            _failures.stop("unsupported", f"the cpu back end cannot run {self.call.decode()}: {reason}")

    def _makes_host_wait(self, arguments: tuple[Any, ...], result: Any) -> bool:
        if self.name == "copy_":
            return not (arguments[0].is_cuda and arguments[1].is_cuda) and not any(arguments[2:])
        return self.has_dynamic_shape or isinstance(result, int | float | complex)

    def _is_measured(self, arguments: tuple[Any, ...]) -> bool:
        if self.name not in _PLUMBING:
            library.note_stand_in()
        elif self.name != "copy_" or not _is_rounding(*arguments[:2]):
            return False
        return not self.is_random and library.measures_rounding()

    def __call__(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        is_measured = Current.run.is_in_kernel and self._is_measured(arguments)
        written: list[tuple[torch.Tensor, torch.Tensor]] = []
        host_arguments = [
            self._to_host(value, name in self.written, written)
            for name, value in zip(self.names, arguments, strict=False)
        ]
        host_keywords = {name: self._to_host(value, name in self.written, written) for name, value in keywords.items()}
        if is_measured:
            result = _noise.run_operator(self._run, host_arguments, host_keywords, [view for view, _ in written])
        else:
            result = self._run(host_arguments, host_keywords)
        for view, original in written:
            if view.shape != original.shape:  # an `out` that the operator has resized
                on_host(original.resize_(view.shape), self.call, is_write=True).copy_(view)
            if original.is_cuda and not Current.run.is_in_kernel:
                library.keep_change(original.untyped_storage().data_ptr(), current_stream())
        result = self._to_device(result, written)
        if self._makes_host_wait(arguments, result):
            library.wait(current_stream())
        return result


_stand_in = functools.cache(_StandIn)


def _kernel(name: str) -> Callable[..., Any]:
    # There are over a thousand, so each is looked into only when it is called.
    return lambda *arguments, **keywords: _stand_in(name)(arguments, keywords)


def _decomposition(name: str) -> Callable[..., Any]:
    return lambda *arguments, **keywords: _overload(name).decompose(*arguments, **keywords)


def _touches_no_data(name: str) -> bool:
    packet, _, overload = name.partition(".")
    if packet in ("empty", "empty_strided", "resize_", "set_", "is_set_to", "is_pinned", "_efficientzerotensor"):
        return True
    returned = torch._C._get_schema(f"aten::{packet}", overload).returns
    return any(value.alias_info and not value.alias_info.is_write for value in returned)  # a view


def _record_stream(tensor: torch.Tensor, _stream: object) -> None:
    library.share(tensor.untyped_storage().data_ptr())


def _registered_for(key: str) -> set[str]:
    names = torch._C._dispatch_get_registrations_for_dispatch_key(key)
    return {name.removeprefix("aten::") for name in names if name.startswith("aten::")}


def _install_stand_ins(aten: Any) -> None:
    # Unlike CUDA, the executor outlives the fork server's fork.
    torch.cuda._is_in_bad_fork = lambda: False
    # These choose operators that the CPU has not.
    torch.backends.cudnn.enabled = False
    torch.backends.cuda.enable_flash_sdp(False)
    torch.backends.cuda.enable_mem_efficient_sdp(False)
    torch.backends.cuda.enable_cudnn_sdp(False)

    composite = _registered_for("CompositeImplicitAutograd")
    for name in (_registered_for("CUDA") | {"copy_"}) - {"record_stream"}:
        if name in composite:
            aten.m.impl(name, "AutogradCUDA", _decomposition(name), False)
            aten.m.impl(name, "CUDA", _decomposition(name), False)
        elif not _touches_no_data(name):
            aten.m.impl(name, "CUDA", _kernel(name), False)


def install() -> object:
    """They stay installed for as long as the result is kept."""
    torch.cuda.memory.change_current_allocator(
        torch.cuda.memory.CUDAPluggableAllocator(str(library.path), "lf_python_allocate", "lf_python_free")
    )
    aten: Any = torch.library.Library("aten", "IMPL")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # PyTorch warns of each kernel that is replaced
        aten.m.impl("record_stream", "CUDA", _record_stream, False)
        if not library.has_gpu:
            _install_stand_ins(aten)
    return aten
