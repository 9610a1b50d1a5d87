"""What the package remembers during one run of a target."""

from dataclasses import dataclass
from typing import Any


@dataclass(slots=True)
class Input:
    """A tensor that lanefuzz has made."""

    name: str
    is_inout: bool
    address: int
    base: Any  # the tensor of its whole storage
    version: int = 0  # PyTorch's count of changes to that, when they were last looked at


class Run:
    def __init__(self) -> None:
        self.inputs: dict[int, Input] = {}  # by the address of the storage
        self.versioned: list[Input] = []  # those of them whose changes are found by their version
        self.comparisons = 0
        self.is_in_kernel = False  # the code under test is running, and not the target's own
        self.configurations: dict[Any, int] = {}  # as drawn, by autotuner


class Current:
    run = Run()
