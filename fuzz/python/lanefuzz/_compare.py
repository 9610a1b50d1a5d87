"""Calls the kernel and the reference, and hands their results to the library's comparison."""

import ctypes
import functools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.utils._pytree import TreeSpec, keystr, tree_flatten, tree_flatten_with_path, tree_unflatten

from . import _failures, _lines, _noise, _tensors, _values
from ._library import RunIsOver, library, running
from ._operators import copy_to_host
from ._run import Current, Input

Tolerance = float | Sequence[float | None] | None
Results = dict[str, torch.Tensor | None]

# A kernel may be so many times as far from the float64 result as the reference is.
_ERROR_FACTOR = 4
_MOST_NAME_BYTES = 47
_CALL = b"lf.compare"
_NUMBERS = (int, float)
_NARROW = {
    dtype
    for dtype in vars(torch).values()
    if isinstance(dtype, torch.dtype) and (dtype.is_floating_point or dtype.is_complex)
} - {torch.float64, torch.complex128}
_LEAVES = (torch.Tensor, *_NUMBERS, str, torch.dtype, type(None))


@dataclass(slots=True)
class _Argument:
    """A tensor among the arguments."""

    name: str
    tensor: torch.Tensor
    made: Input | None = None

    def copy_to_host(self) -> torch.Tensor:
        tensor = self.tensor
        contents = self.made and library.contents(self.made.address)
        if not self.made or not contents:
            return copy_to_host(tensor, _CALL)
        if not _is_plain(tensor):
            size = tensor.untyped_storage().nbytes()
            return _tensors.host_view(tensor, contents, size, int(tensor.storage_offset())).clone()
        copy = torch.empty_like(tensor, device=_tensors.CPU)
        ctypes.memmove(copy.data_ptr(), contents + tensor.data_ptr() - self.made.address, copy.nbytes)
        return copy


def _is_plain(tensor: torch.Tensor) -> bool:
    """Whether its memory holds just its values, in their order."""
    return tensor.is_contiguous() and not tensor.is_conj() and not tensor.is_neg()


def _made_plain(tensor: torch.Tensor, device: torch.device) -> torch.Tensor:
    return tensor.detach().to(device).resolve_conj().resolve_neg().contiguous()


def _is_floating(tensor: torch.Tensor) -> bool:
    return tensor.is_floating_point() or tensor.is_complex()


def _promoted(tensor: torch.Tensor) -> torch.Tensor:
    wide = torch.complex128 if tensor.is_complex() else torch.float64
    return tensor.to(wide if _is_floating(tensor) else tensor.dtype, copy=True)


def _flatten(name: str, value: Any) -> Results:
    if value is None or isinstance(value, torch.Tensor):
        return {name: value}
    if isinstance(value, bool | int | float | complex):
        return {name: torch.tensor(value, device="cpu")}
    if not isinstance(value, Mapping | tuple | list):
        _failures.refuse(f"lf.compare cannot compare {name}, which is a {type(value).__name__}; return tensors")
    results: Results = {}
    for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
        results |= _flatten(f"{name}[{key}]", item)
    return results


@functools.lru_cache(maxsize=1024)
def _buffer_name(name: str, call: int) -> str:
    """`call` counts the run's comparisons."""
    suffix = f"#{call}" if call > 1 else ""
    return name.encode()[: _MOST_NAME_BYTES - len(suffix)].decode(errors="ignore") + suffix


def _name_by_place(values: tuple[Any, ...], tensor: torch.Tensor) -> str:
    return next(f"args{keystr(path)}" for path, leaf in tree_flatten_with_path(values)[0] if leaf is tensor)


class _Call:
    """The arguments of one lf.compare, with which each side is called."""

    def __init__(self, values: tuple[Any, ...], backward: bool) -> None:
        self.values = values
        self.leaves: Sequence[Any] = values
        self.structure: TreeSpec | None = None
        # Most calls have nothing to flatten, which would take longer than their kernel does.
        for value in values:
            if not isinstance(value, _LEAVES):
                self.leaves, self.structure = tree_flatten(values)
                break
        self.backward = backward
        self.arguments: dict[int, _Argument] = {}  # by identity, so that one which is given twice stays one
        self.copies: dict[int, torch.Tensor] = {}  # likewise, for the reference
        self.inouts: list[_Argument] = []
        self.incoming_copies: dict[str, torch.Tensor] = {}  # of gradients, by result
        self.is_narrow = False
        run, named = Current.run, set()
        self.number = run.comparisons = run.comparisons + 1
        for leaf in self.leaves:
            if not isinstance(leaf, torch.Tensor) or id(leaf) in self.arguments:
                continue
            made = run.inputs.get(leaf.untyped_storage().data_ptr())
            name = made.name if made and made.address not in named else _name_by_place(values, leaf)
            named.add(made and made.address)
            self.arguments[id(leaf)] = argument = _Argument(name, leaf, made)
            self.is_narrow |= leaf.dtype in _NARROW
            # The library sees to it that its other inputs do not change, so those are copied only if the kernel passes.
            if not made or made.is_inout:
                self.copies[id(leaf)] = argument.copy_to_host()
                self.inouts += [argument] if made else []

    def _incoming_gradient(self, name: str, result: torch.Tensor, is_kernel: bool) -> torch.Tensor:
        if name not in self.incoming_copies:
            # Kernels often reuse its memory, so it may change.
            dtype = result.dtype if result.dtype in _tensors.TYPES else torch.float32
            views = _values.item_set(("offset-views", "strided-views"))
            made = _tensors.make(
                _buffer_name(f"{name}.grad", self.number), tuple(result.shape), dtype, inout=True, suiting=views
            )
            self.incoming_copies[name] = _Argument(name, made).copy_to_host()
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

    def _values_with(self, tensors: dict[int, torch.Tensor]) -> list[Any]:
        values = [tensors.get(id(leaf), leaf) for leaf in self.leaves]
        return values if self.structure is None else tree_unflatten(values, self.structure)

    def _changed(self, tensors: dict[int, torch.Tensor]) -> Results:
        return {inout.name: tensors.get(id(inout.tensor), inout.tensor) for inout in self.inouts}

    def _run_both_passes(self, function: Callable[..., Any], copies: dict[int, torch.Tensor] | None) -> Results:
        leaves, tensors = {}, dict(copies or {})
        for key, argument in self.arguments.items():
            tensor = tensors.get(key, argument.tensor)
            if _is_floating(tensor):
                leaves[argument.name] = leaf = tensor.detach().requires_grad_()
                # A leaf cannot be changed.
                tensors[key] = leaf.clone() if argument.made and argument.made.is_inout else leaf
        with torch.enable_grad():
            value = function(*self._values_with(tensors))
        returned = _flatten("result", value)
        results = returned | self._changed(tensors)
        # The backward pass may reuse their memory.
        kept = {name: None if result is None else result.detach().clone() for name, result in results.items()}
        return kept | self._differentiate(
            results if all(value is None for value in returned.values()) else returned, leaves, copies is None
        )

    def run(self, function: Callable[..., Any], copies: dict[int, torch.Tensor] | None = None) -> Results:
        """What the function returns, then what it may change in place, and then the gradients.

        The reference gets `copies` in place of the tensors.
        """
        if self.backward:
            return self._run_both_passes(function, copies)
        results = _flatten("result", function(*(self._values_with(copies) if copies else self.values)))
        return results | self._changed(copies or {}) if self.inouts else results


def _summary(result: torch.Tensor | None) -> str:
    return "None" if result is None else f"{tuple(result.shape)} of {str(result.dtype).removeprefix('torch.')}"


def _check_form(name: str, got: Results, want: Results) -> None:
    forms = [_summary(side[name]) if name in side else "missing" for side in (got, want)]
    if forms[0] != forms[1]:
        message = f'"{name}" is {forms[0]}, and the reference\'s is {forms[1]}'
        _failures.stop("mismatch", message, subject=name, line=_lines.current())


def _tolerance_of(given: Tolerance, at: int, count: int) -> float | None:
    """A tuple has one for each result that is returned, and may go on with the others."""
    if given is None:
        return None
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
        if math.isfinite(error) and rounded.isfinite().all():
            return rounded, error
        is_far = ~errors.isfinite()
        error = float(errors.masked_fill(is_far, 0).max())
    else:
        is_far, error = want != rounded, 0
    # Where an overflow or a tie parts the two references, either is right.
    seen = copy_to_host(got, _CALL)
    is_same = (seen == want) | (seen.isnan() & want.isnan())
    has_overflowed = ~want.isfinite() & precise.isfinite()  # so it sets no bound
    rounded = torch.where(rounded.isinf() & want.isfinite() & seen.isfinite(), want, rounded)
    return torch.where(is_far & (is_same | has_overflowed), seen, rounded), error


def _hand_over(
    name: str,
    got: torch.Tensor,
    want: torch.Tensor,
    precise: torch.Tensor | None,
    rtol: float | None = None,
    atol: float | None = None,
) -> None:
    if not (got.is_cuda and _is_plain(got) and want.is_cpu and _is_plain(want)):
        got, want = _made_plain(got, _tensors.DEVICE), _made_plain(want, _tensors.CPU)
    if want.dtype not in _tensors.TYPES and want.is_floating_point():  # 8 bits, of which the last may differ
        limits = torch.finfo(want.dtype)
        if rtol is None and atol is None:
            rtol, atol = limits.eps, limits.eps * limits.smallest_normal
        got, want = got.detach().float(), want.detach().float()
    is_given = rtol is not None or atol is not None
    shape = want.shape
    if precise is not None and not is_given and precise.shape == shape and want.numel():
        want, error = _use_float64(got, want.detach(), precise.detach().cpu())
        want, atol = _made_plain(want, _tensors.CPU), _ERROR_FACTOR * error
    library.compare(
        _tensors.describe(name, len(shape), want.dtype),
        _tensors.pack(shape),
        got.data_ptr(),
        _tensors.current_stream(),
        want.data_ptr(),
        is_given,
        rtol or 0,
        atol or 0,
    )


def _run_kernel(call: _Call, kernel: Callable[..., Any]) -> Results:
    run = Current.run
    run.is_in_kernel = True
    library.begin_kernel(_tensors.current_stream())
    try:
        return call.run(kernel)
    finally:
        run.is_in_kernel = False
        for made in run.versioned:
            made.version = made.base._version  # these changes are not the target's


def _run_references(call: _Call, reference: Callable[..., Any], may_be_precise: bool) -> tuple[Results, Results]:
    needs_float64 = library.begin_reference(may_be_precise)
    copies = call.copies
    for key, argument in call.arguments.items():
        if key not in copies:
            copies[key] = argument.copy_to_host()
    promoted = {key: _promoted(copy) for key, copy in copies.items()} if needs_float64 else None
    try:
        if call.backward and needs_float64 and library.moves_saved_tensors():
            with _noise.in_saved_tensors():
                want = call.run(reference, copies)
        else:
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
    running()
    _tensors.keep_changes()
    call = _Call(args, backward)
    is_measured = rtol is None and atol is None
    has_tolerance = not is_measured and (isinstance(rtol, _NUMBERS) or isinstance(atol, _NUMBERS))
    try:
        got = _run_kernel(call, kernel)
        want, precise = _run_references(call, reference, call.is_narrow and not has_tolerance)
    finally:
        library.end_sides()
    for at, name in enumerate(got if got.keys() == want.keys() else got | want):
        result, wanted = got.get(name), want.get(name)
        if result is None or wanted is None or result.shape != wanted.shape or result.dtype != wanted.dtype:
            _check_form(name, got, want)
            continue
        tolerances = () if is_measured else (_tolerance_of(rtol, at, len(got)), _tolerance_of(atol, at, len(got)))
        _hand_over(_buffer_name(name, call.number), result, wanted, precise.get(name), *tolerances)
