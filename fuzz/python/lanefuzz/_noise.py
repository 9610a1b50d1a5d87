"""Runs PyTorch's CPU code with noise, to show what rounding can cost the CUDA code that does the same."""

import itertools
from collections.abc import Callable
from typing import Any

import torch
from torch.utils._pytree import tree_flatten, tree_unflatten

from ._library import library
from ._tensors import TYPES

_NARROW = (torch.float16, torch.bfloat16)


def _perturbed(tensor: torch.Tensor, perturb: Callable[..., None], *details: object) -> torch.Tensor:
    copy = tensor.clone()
    perturb(TYPES[copy.dtype][1], copy.data_ptr(), copy.numel() * (1 + copy.is_complex()), *details)
    return copy


def in_saved_tensors() -> torch.autograd.graph.saved_tensors_hooks:
    """A kernel may keep in 16 bits what it saves for its backward pass, as FlashAttention does its output."""
    numbers = itertools.count()

    def pack(tensor: torch.Tensor) -> torch.Tensor:
        if not tensor.is_cpu or tensor.dtype not in TYPES:
            return tensor.detach()
        return _perturbed(tensor.detach(), library.perturb_as_input, b"saved %d" % next(numbers))

    return torch.autograd.graph.saved_tensors_hooks(pack, lambda tensor: tensor)


def run_operator(
    operator: Callable[[list[Any], dict[str, Any]], Any],
    arguments: list[Any],
    keywords: dict[str, Any],
    written: list[torch.Tensor],
) -> Any:
    """A trial on copies comes first, as an operator that rounds nothing must stay exact."""
    operands, structure = tree_flatten((arguments, keywords))
    # The processor does not see these being rounded, and CUDA's operator may round them more often.
    narrow = next((operand.dtype for operand in operands if getattr(operand, "dtype", None) in _NARROW), None)

    def call(values: list[Any], is_perturbed: bool) -> tuple[Any, bool]:
        library.begin_operator(is_perturbed)
        try:
            result = operator(*tree_unflatten(values, structure))
        finally:
            has_rounded = library.end_operator(narrow is not None)
        return result, has_rounded

    copies = [operand.clone() if isinstance(operand, torch.Tensor) else operand for operand in operands]
    _, has_rounded = call(copies, is_perturbed=False)
    for position, (operand, copy) in enumerate(zip(operands, copies, strict=True)):
        may_move = has_rounded and isinstance(operand, torch.Tensor) and operand.dtype in TYPES
        # Some write an operand without saying so, as batch_norm does its running mean.
        if may_move and all(operand is not other for other in written) and operand.equal(copy):
            coarsest = TYPES[narrow or operand.dtype][1]
            operands[position] = _perturbed(operand, library.perturb_operand, position, coarsest)
    return call(operands, has_rounded)[0]
