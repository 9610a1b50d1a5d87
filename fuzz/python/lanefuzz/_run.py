"""What the package remembers during one run of a target."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Input:
    """A tensor that lanefuzz has made."""

    name: str
    is_inout: bool


@dataclass
class Run:
    inputs: dict[int, Input] = field(default_factory=dict)  # by the address of the storage
    comparisons: int = 0
    is_in_kernel: bool = False  # the code under test is running, and not the target's own
    configurations: dict[Any, int] = field(default_factory=dict)  # as drawn, by autotuner


class Current:
    run = Run()
