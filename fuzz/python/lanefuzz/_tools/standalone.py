"""Stands in for lanefuzz with plain PyTorch: it gives the target the values and the tensors of one case."""

import importlib.util
import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

cuda: Any = torch.cuda
HERE = Path(__file__).resolve().parent
# A result may be as far off as RTOL * (|wanted| + its root mean square), or 4 times the reference's own error.
RTOL = {torch.float64: 1e-10, torch.float32: 1e-4, torch.float16: 2e-3, torch.bfloat16: 1.6e-2}


@dataclass
class Saved:
    file: str  # the bytes of its storage
    dtype: torch.dtype
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int  # in elements, from an aligned address

    def load(self) -> torch.Tensor:
        data = bytearray(self.offset * self.dtype.itemsize) + (HERE / self.file).read_bytes()
        flat = (torch.frombuffer(data, dtype=self.dtype) if data else torch.empty(0, dtype=self.dtype)).cuda()
        if run.side_stream:  # the data arrives late, so that work on another stream misses it
            staged, flat = flat, torch.zeros_like(flat)
            cuda._sleep(100_000_000)
            flat.copy_(staged)
        return flat.as_strided(self.shape, self.strides, self.offset)


@dataclass
class Run:
    values: dict[str, Any]
    tensors: dict[str, Saved] = field(default_factory=dict)
    gradients: list[Saved] = field(default_factory=list)  # that come in, for each result in turn
    configurations: list[tuple[str, str]] = field(default_factory=list)  # for each launch of an autotuned kernel
    side_stream: bool = False


class CaseEnds(BaseException):
    """lanefuzz stopped the target at its finding, so the case has nothing for what comes later."""


run = Run({})
inputs: dict[str, tuple[torch.Tensor, torch.Tensor | None]] = {}  # each with a copy, unless it may change


def _stored(table: Mapping[str, Any], name: str) -> Any:
    if name not in table:
        raise CaseEnds(name)
    return table[name]


def target(function: Callable[[], object]) -> Callable[[], object]:
    return function


def size(name: str, *_: object, **__: object) -> Any:
    return _stored(run.values, name)


def choice(name: str, items: Iterable[Any]) -> Any:
    return list(items)[size(name)]


def tensor(name: str, *_: object, inout: bool = False, **__: object) -> torch.Tensor:
    made: torch.Tensor = _stored(run.tensors, name).load()
    inputs[name] = made, None if inout else made.clone()
    return made


def accept(*_: str) -> None:
    """The case already has its items."""


def check(ok: object, message: object = "") -> None:
    if not ok:
        raise AssertionError(message)


def assume(condition: object) -> None:
    check(condition, "the target rejects this case")


integer = pow2 = multiple = real = size
indices = tensor


def _flatten(name: str, value: Any) -> dict[str, Any]:
    if not isinstance(value, Mapping | tuple | list):
        return {name: value if value is None else torch.as_tensor(value)}
    items = value.items() if isinstance(value, Mapping) else enumerate(value)
    return {path: leaf for key, item in items for path, leaf in _flatten(f"{name}[{key}]", item).items()}


def _is_floating(value: torch.Tensor) -> bool:
    return value.is_floating_point() or value.is_complex()


def _widened(value: torch.Tensor) -> torch.Tensor:
    return value.to(torch.promote_types(value.dtype, torch.float64) if value.is_complex() else torch.float64)


def _results(
    function: Callable[..., Any], args: Any, tensors: dict[int, torch.Tensor], incoming: dict[str, torch.Tensor] | None
) -> dict[str, Any]:
    """What it returns and changes and, if `incoming` is a table for the gradients that come in, the gradients."""
    names: dict[int, str] = {}
    changed, leaves = {}, {}
    for at, argument in enumerate(tree_leaves(args)):
        if isinstance(argument, torch.Tensor) and id(argument) not in names:
            address = argument.untyped_storage().data_ptr()
            made = next(
                (name for name, (each, _) in inputs.items() if each.untyped_storage().data_ptr() == address), ""
            )
            name = names[id(argument)] = made if made and made not in names.values() else f"args[{at}]"
            is_inout = made in inputs and inputs[made][1] is None
            if incoming is not None and _is_floating(argument):
                leaf = leaves[name] = tensors[id(argument)].detach().requires_grad_()
                tensors[id(argument)] = leaf.clone() if is_inout else leaf
            if is_inout:
                changed[name] = tensors[id(argument)]
    returned = _flatten("result", function(*tree_map_only(torch.Tensor, lambda each: tensors[id(each)], args)))
    results = tree_map_only(torch.Tensor, lambda each: each.detach().clone(), returned | changed)
    if incoming is not None:
        sources = changed if all(value is None for value in returned.values()) else returned
        outputs = {name: value for name, value in sources.items() if value is not None and value.requires_grad}
        gradients = []
        for name, output in outputs.items():
            if name in incoming:
                gradients.append(incoming[name].to(output, copy=True))
            elif run.gradients:
                gradients.append(run.gradients.pop(0).load().to(output))
                incoming[name] = gradients[-1].clone()
            else:
                raise CaseEnds(f"{name}.grad")
        if outputs:
            torch.autograd.backward(list(outputs.values()), gradients)
        results |= {f"{name}.grad": torch.zeros_like(x) if x.grad is None else x.grad for name, x in leaves.items()}
    return dict(tree_map_only(torch.Tensor, lambda each: each.cpu(), results))


def _assert_close(name: str, got: Any, want: Any, precise: Any, rtol: float | None, atol: float | None) -> None:
    forms = [value is not None and (value.shape, value.dtype) for value in (got, want)]
    check(forms[0] == forms[1], f"{name} is {forms[0] or None}, and the reference's is {forms[1] or None}")
    if want is not None and want.numel() and _is_floating(want):
        usual = RTOL.get(want.dtype.to_real()) or torch.finfo(want.dtype).eps
        got, want = _widened(got), _widened(want)
        if rtol is None and atol is None:
            precise = _widened(precise) if precise is not None and precise.shape == want.shape else want
            error = float((want - precise).abs().nan_to_num(0, 0).max())
            # Where the reference overflows at its own precision, either result is right.
            want = torch.where(~want.isfinite() & ((got == want) | (got.isnan() & want.isnan())), got, precise)
            rtol, atol = usual, max(usual * float(want.abs().nan_to_num(0, 0).square().mean().sqrt()), 4 * error)
    torch.testing.assert_close(
        got, want, rtol=rtol or 0, atol=atol or 0, equal_nan=True, msg=lambda text: f"{name} is wrong. {text}"
    )


def compare(
    kernel: Callable[..., Any],
    reference: Callable[..., Any],
    *args: Any,
    backward: bool = False,
    rtol: Any = None,
    atol: Any = None,
) -> None:
    tensors = {id(each): each for each in tree_leaves(args) if isinstance(each, torch.Tensor)}
    copies = {key: each.detach().clone() for key, each in tensors.items()}
    incoming: dict[str, torch.Tensor] | None = {} if backward else None
    got = _results(kernel, args, tensors, incoming)
    copies = {key: each.cpu() for key, each in copies.items()}  # only now, as it makes the host wait
    wide = {key: (_widened(each) if _is_floating(each) else each).clone() for key, each in copies.items()}
    want = _results(reference, args, copies, incoming)
    try:
        precise = _results(reference, args, wide, incoming)
    except Exception:  # it has fixed types of its own
        precise = {}
    check(got.keys() == want.keys(), f"the results are {list(got)}, and the reference's are {list(want)}")
    for at, name in enumerate(got):
        tolerances = ([*each, *[None] * len(got)][at] if isinstance(each, Sequence) else each for each in (rtol, atol))
        _assert_close(name, got[name], want[name], precise.get(name), *tolerances)


def _pin_autotuners() -> None:
    from triton.runtime import Autotuner

    original = Autotuner.run

    def launch(tuner: Any, /, *arguments: Any, **keywords: Any) -> Any:
        every = tuner.configs
        if len(every) > 1 and run.configurations and run.configurations[0][0] == tuner.base_fn.__name__:
            text = run.configurations.pop(0)[1]
            tuner.nargs = dict(zip(tuner.arg_names, arguments, strict=False))
            tuner.configs = [each for each in (*tuner.prune_configs(keywords), *every) if str(each) == text][:1]
            check(tuner.configs, f"{tuner.base_fn.__name__} no longer has the configuration {text}")
        try:
            return original(tuner, *arguments, **keywords)
        finally:
            tuner.configs = every

    Autotuner.run = launch


def _run_once(function: Callable[[], object], given: Run) -> None:
    global run
    run = replace(given, gradients=list(given.gradients), configurations=list(given.configurations))
    inputs.clear()
    torch.manual_seed(0)
    with cuda.stream(cuda.Stream() if run.side_stream else None):
        try:
            function()
        except CaseEnds as end:
            print(f'The case ends before "{end}", so nothing from there on was run or compared.')
        cuda.synchronize()
        for name, (made, copy) in inputs.items():
            if copy is not None:
                message = f'the input "{name}" has been changed'
                torch.testing.assert_close(made.detach(), copy, rtol=0, atol=0, equal_nan=True, msg=message)


def reproduce(file: str, module_name: str, target_name: str, runs: Sequence[Run]) -> None:
    """Raises an exception after a wrong value or a CUDA error. `file` lies in source/."""
    # Otherwise tensors share large blocks, and compute-sanitizer cannot tell where one ends.
    os.environ["PYTORCH_NO_CUDA_MEMORY_CACHING"] = "1"
    if not cuda.is_available():
        print("This script needs a GPU, and PyTorch sees none.", file=sys.stderr)
        sys.exit(2)
    if "--poison" in sys.argv:
        torch.use_deterministic_algorithms(True, warn_only=True)  # which has torch.empty give NaNs
    sys.modules["lanefuzz"] = sys.modules[__name__]
    sys.path.insert(0, str(HERE / "source"))
    specification = importlib.util.spec_from_file_location(module_name, HERE / "source" / file)
    assert specification and specification.loader
    module = importlib.util.module_from_spec(specification)
    sys.modules.setdefault(module_name, module)
    specification.loader.exec_module(module)
    if any(each.configurations for each in runs):
        _pin_autotuners()
    for each in runs:
        _run_once(getattr(module, target_name), each)
    print("No wrong value and no CUDA error showed.")
