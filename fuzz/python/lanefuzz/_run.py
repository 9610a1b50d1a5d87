"""What the package remembers during one run of a target."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(slots=True)
class Input:
    """A tensor that lanefuzz has made."""

    name: str
    is_inout: bool
    address: int
    base: Any  # the tensor of its whole storage
    version: int = 0  # PyTorch's count of changes to that, when they were last looked at


@dataclass(slots=True)
class Run:
    inputs: dict[int, Input] = field(default_factory=dict)  # by the address of the storage
    comparisons: int = 0
    work_count: int = 0  # of the device, when the first input had been made
    is_in_kernel: bool = False  # the code under test is running, and not the target's own
    configurations: dict[Any, int] = field(default_factory=dict)  # as drawn, by autotuner


class Current:
    run = Run()
