"""Calls the kernel and the reference, and hands their results to the library's comparison."""

import contextlib
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.utils._pytree import keystr, tree_flatten_with_path, tree_unflatten

from . import _failures, _lines, _tensors, _values
from ._compilers import paused
from ._library import RunIsOver, running
from ._operators import current_stream, on_host
from ._run import Current, Input

Tolerance = float | Sequence[float | None] | None
Results = dict[str, torch.Tensor | None]

# A kernel may be so many times as far from the float64 result as the reference is.
_ERROR_FACTOR = 4
_MOST_NAME_BYTES = 47
_CALL = b"lf.compare"


@dataclass
class _Argument:
    """A tensor among the arguments."""

    name: str
    tensor: torch.Tensor
    made: Input | None

    @property
    def is_inout(self) -> bool:
        return self.made is not None and self.made.is_inout

    def copy_to_host(self) -> torch.Tensor:
        detached = self.tensor.detach()
        return (on_host(detached, _CALL) if detached.is_cuda else detached).clone()


def _is_floating(tensor: torch.Tensor) -> bool:
    return tensor.is_floating_point() or tensor.is_complex()


def _promoted(tensor: torch.Tensor) -> torch.Tensor:
    wide = torch.complex128 if tensor.is_complex() else torch.float64
    return tensor.to(wide if _is_floating(tensor) else tensor.dtype, copy=True)


def _flatten(name: str, value: Any) -> Iterator[tuple[str, torch.Tensor | None]]:
    if value is None or isinstance(value, torch.Tensor):
        yield name, value
    elif isinstance(value, bool | int | float | complex):
        yield name, torch.tensor(value, device="cpu")
    elif isinstance(value, Mapping | tuple | list):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _flatten(f"{name}[{key}]", item)
    else:
        _failures.refuse(f"lf.compare cannot compare {name}, which is a {type(value).__name__}; return tensors")


class _Call:
    """The arguments of one lf.compare, with which each side is called."""

    def __init__(self, values: tuple[Any, ...], backward: bool) -> None:
        leaves, self.structure = tree_flatten_with_path(values)
        self.leaves = [leaf for _, leaf in leaves]
        self.backward = backward
        self.arguments: dict[int, _Argument] = {}  # by identity, so that one which is given twice stays one
        for path, leaf in leaves:
            if isinstance(leaf, torch.Tensor) and id(leaf) not in self.arguments:
                made = Current.run.inputs.get(leaf.untyped_storage().data_ptr())
                is_named = made is not None and all(other.made is not made for other in self.arguments.values())
                name = made.name if made and is_named else f"args{keystr(path)}"
                self.arguments[id(leaf)] = _Argument(name, leaf, made)
        Current.run.comparisons += 1
        self.suffix = f"#{Current.run.comparisons}" if Current.run.comparisons > 1 else ""
        self.incoming_copies: dict[str, torch.Tensor] = {}  # of gradients, by result

    def buffer_name(self, name: str) -> str:
        return name.encode()[: _MOST_NAME_BYTES - len(self.suffix)].decode(errors="ignore") + self.suffix

    def _incoming_gradient(self, name: str, result: torch.Tensor, is_kernel: bool) -> torch.Tensor:
        if name not in self.incoming_copies:
            # Kernels often reuse its memory, so it may change.
            dtype = result.dtype if result.dtype in _tensors.TYPES else torch.float32
            views = _values.item_set(("offset-views", "strided-views"))
            made = _tensors.make(
                self.buffer_name(f"{name}.grad"), tuple(result.shape), dtype, inout=True, suiting=views
            )
            self.incoming_copies[name] = _Argument(name, made, None).copy_to_host()
            if is_kernel:
                return made.to(result.device, result.dtype)
        return self.incoming_copies[name].to(result.device, result.dtype, copy=True)

    def _differentiate(self, results: Results, leaves: dict[str, torch.Tensor], is_kernel: bool) -> Results:
        outputs = {name: result for name, result in results.items() if result is not None and result.requires_grad}
        if not is_kernel and any(
            name in self.incoming_copies and self.incoming_copies[name].shape != result.shape
            for name, result in outputs.items()
        ):
            return {}  # that is reported by itself
        incoming = [self._incoming_gradient(name, result, is_kernel) for name, result in outputs.items()]
        if outputs:
            torch.autograd.backward(list(outputs.values()), incoming)
        return {
            f"{name}.grad": torch.zeros_like(leaf) if leaf.grad is None else leaf.grad for name, leaf in leaves.items()
        }

    def run(self, function: Callable[..., Any], tensors: dict[int, torch.Tensor], is_kernel: bool = False) -> Results:
        """What the function returns, then what it may change in place, and then the gradients."""
        leaves = {}
        for key, argument in self.arguments.items():
            if self.backward and _is_floating(tensors[key]):
                leaves[argument.name] = leaf = tensors[key].detach().requires_grad_()
                tensors[key] = leaf.clone() if argument.is_inout else leaf  # a leaf cannot be changed
        values = tree_unflatten([tensors.get(id(leaf), leaf) for leaf in self.leaves], self.structure)
        with torch.enable_grad() if self.backward else contextlib.nullcontext():
            returned = dict(_flatten("result", function(*values)))
        changed = {argument.name: tensors[key] for key, argument in self.arguments.items() if argument.is_inout}
        results: Results = {**returned, **changed}
        if not self.backward:
            return results
        # The backward pass may reuse their memory.
        kept = {name: None if result is None else result.detach().clone() for name, result in results.items()}
        return kept | self._differentiate(
            results if all(value is None for value in returned.values()) else returned, leaves, is_kernel
        )


def _summary(result: torch.Tensor | None) -> str:
    return "None" if result is None else f"{tuple(result.shape)} of {str(result.dtype).removeprefix('torch.')}"


def _check_forms(got: Results, want: Results) -> None:
    for name in {**got, **want}:
        forms = [_summary(side[name]) if name in side else "missing" for side in (got, want)]
        if forms[0] != forms[1]:
            message = f'"{name}" is {forms[0]}, and the reference\'s is {forms[1]}'
            _failures.stop("mismatch", message, subject=name, line=_lines.current())


def _tolerance_of(given: Tolerance, at: int, count: int) -> float | None:
    """A tuple has one for each result that is returned, and may go on with the others."""
    if isinstance(given, Sequence):
        if len(given) > count:
            _failures.refuse(f"lf.compare has {len(given)} tolerances, and only {count} results")
        given = given[at] if at < len(given) else None
    if given is not None and not given >= 0:
        _failures.refuse(f"a tolerance must be 0 or more, unlike {given}")
    return given


def _use_float64(got: torch.Tensor, want: torch.Tensor, precise: torch.Tensor) -> tuple[torch.Tensor, float]:
    """What is wanted, and the reference's own error."""
    rounded = precise.to(want.dtype)
    if _is_floating(want):
        errors = (want - precise).abs()
        error = float(errors.max())
        if math.isfinite(error):
            return rounded, error
        is_far = ~errors.isfinite()
        error = float(errors.masked_fill(is_far, 0).max())
    else:
        is_far, error = want != rounded, 0
    # Where an overflow or a tie parts the two references, either is right.
    seen = on_host(got, _CALL)
    is_same = (seen == want) | (seen.isnan() & want.isnan())
    has_overflowed = ~want.isfinite() & precise.isfinite()  # so it sets no bound
    return torch.where(is_far & (is_same | has_overflowed), seen, rounded), error


def _hand_over(
    name: str,
    got: torch.Tensor,
    want: torch.Tensor,
    precise: torch.Tensor | None,
    rtol: float | None,
    atol: float | None,
) -> None:
    got, want = got.detach().to(_tensors.DEVICE).resolve_conj().resolve_neg().contiguous(), want.detach().cpu()
    if want.dtype not in _tensors.TYPES and want.is_floating_point():  # 8 bits, of which the last may differ
        limits = torch.finfo(want.dtype)
        if rtol is None and atol is None:
            rtol, atol = limits.eps, limits.eps * limits.smallest_normal
        got, want = got.float(), want.float()
    is_given = rtol is not None or atol is not None
    if not is_given and precise is not None and precise.shape == want.shape and want.numel():
        want, error = _use_float64(got, want, precise.detach().cpu())
        atol = _ERROR_FACTOR * error
    want = want.resolve_conj().resolve_neg().contiguous()
    described = _tensors.describe(name, want.shape, want.dtype)
    running().compare(described, got.data_ptr(), current_stream(), want.data_ptr(), is_given, rtol or 0, atol or 0)


def _run_kernel(call: _Call, kernel: Callable[..., Any]) -> Results:
    Current.run.is_in_kernel = True
    try:
        return call.run(kernel, {key: argument.tensor for key, argument in call.arguments.items()}, is_kernel=True)
    finally:
        Current.run.is_in_kernel = False


def _run_references(
    call: _Call, reference: Callable[..., Any], copies: dict[int, torch.Tensor], needs_float64: bool
) -> tuple[Results, Results]:
    is_narrow = any(_is_floating(copy) and copy.dtype.to_real() != torch.float64 for copy in copies.values())
    promoted = {key: _promoted(copy) for key, copy in copies.items()} if needs_float64 and is_narrow else None
    with paused():
        try:
            want = call.run(reference, copies)
        except RunIsOver:
            raise
        except BaseException as exception:
            _failures.stop_for_exception("reference-fault", "the reference", exception)
        try:
            return want, call.run(reference, promoted) if promoted else {}
        except Exception:  # it has fixed types of its own, so a miss is left to the measurement of rounding
            return want, {}


def compare(
    kernel: Callable[..., Any],
    reference: Callable[..., Any],
    *args: Any,
    backward: bool = False,
    rtol: Tolerance = None,
    atol: Tolerance = None,
) -> None:
    """Calls both, the reference with CPU copies of the tensors.

    It compares what they return, the `inout` tensors and, with `backward`, the gradient of each floating argument. A
    tolerance takes the place of the measured one: an element then passes within `atol + rtol * abs(wanted)`.
    """
    library = running()
    call = _Call(args, backward)
    # The library sees to it that its other inputs do not change, so a huge one is copied only if the kernel passes.
    copies = {
        key: argument.copy_to_host()
        for key, argument in call.arguments.items()
        if argument.is_inout or not argument.made
    }
    got = _run_kernel(call, kernel)
    library.before_reference()
    copies |= {key: argument.copy_to_host() for key, argument in call.arguments.items() if key not in copies}
    needs_float64 = not any(isinstance(tolerance, int | float) for tolerance in (rtol, atol))
    want, precise = _run_references(call, reference, copies, needs_float64)
    _check_forms(got, want)
    for at, (name, result) in enumerate(got.items()):
        wanted = want[name]
        if result is not None and wanted is not None:
            tolerances = (_tolerance_of(tolerance, at, len(got)) for tolerance in (rtol, atol))
            _hand_over(call.buffer_name(name), result, wanted, precise.get(name), *tolerances)
