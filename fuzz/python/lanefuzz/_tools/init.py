"""Drafts a target for each launcher of a file. It prints a row for each: the target's name, a tab, the signature."""

import ast
import keyword
import os
import re
import sys
from pathlib import Path

from .launchers import Function, Parameter, Source

_RESERVED = {"lf", "torch", "kernels", "importlib", "inspect", "sys", "Path", "result"}
_MOST_NAME_BYTES = 40
_MOST_EXTENT_BY_RANK = {1: 4096, 2: 256, 3: 64}
_AXES_BY_RANK = {1: ["n"], 2: ["rows", "cols"], 3: ["batch", "rows", "cols"], 4: ["batch", "heads", "rows", "cols"]}
_INDICES = re.compile(r"(.*_)?(idx|index|indices|ids?|slots|offsets|labels?|targets?|positions|perm)", re.IGNORECASE)
_PER_COLUMN = re.compile(r"(.*_)?(w|weight|bias|gamma|beta|vec|vector)", re.IGNORECASE)
_EPSILON = re.compile(r"eps(ilon)?", re.IGNORECASE)
_REAL = re.compile(r"(.*_)?(alpha|beta|scale|temperature|factor|lr|slope|cap|p)", re.IGNORECASE)
_FLAG = re.compile(r"(is|has|use)_.*|causal|in_?place|training", re.IGNORECASE)
_TILE = re.compile(r".*(block|tile|chunk).*", re.IGNORECASE)


def _quoted(text: str) -> str:
    """As a formatter writes it, where that is safe."""
    return f'"{text}"' if re.fullmatch(r"[\w./ -]*", text) else ascii(text)


def _unused(name: str, taken: set[str]) -> str:
    while name in taken or keyword.iskeyword(name):
        name += "_"
    taken.add(name)
    return name


def _shortened(name: str) -> str:
    return name.encode()[:_MOST_NAME_BYTES].decode(errors="ignore")


def _is_tensor(parameter: Parameter) -> bool:
    """Of one that nothing is known of, too, unless its name says otherwise."""
    if parameter.use.is_tensor:
        return True
    is_scalar = any(pattern.fullmatch(parameter.name) for pattern in (_EPSILON, _REAL, _FLAG, _TILE))
    is_usual = re.fullmatch(r"[abxyzqv]|input|inp|src|out|output|weight|bias", parameter.name, re.IGNORECASE)
    return bool(is_usual and not (parameter.annotation or parameter.default or is_scalar))


class _Draft:
    """The lines of one target."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.taken = set(_RESERVED)
        self.sizes: dict[str, str] = {}  # the variables, by the source's names
        self.size_lines: list[str] = []
        self.lines: list[str] = []
        self.floating: list[tuple[str, Parameter]] = []
        self.first_shape: list[str] = []
        self.dtype = _unused("dtype", self.taken)
        self.tensors = [parameter for parameter in function.parameters if _is_tensor(parameter)]
        self.shapes = {parameter.name: self._shape(parameter) for parameter in self.tensors}

    def _variable(self, name: str) -> str:
        return _unused(_shortened(name), self.taken)

    def _size(self, name: str, most: int) -> str:
        if name not in self.sizes:
            variable = self.sizes[name] = self._variable(name)
            self.size_lines.append(f'{variable} = lf.size("{variable}", 1, {most})  # CHECK: the range')
        return self.sizes[name]

    def _shape(self, parameter: Parameter) -> list[str]:
        """What the code does not show is taken from the first tensor."""
        use, first = parameter.use, self.first_shape
        rank = use.rank
        if rank is None and first and use.least_rank <= 1 and _PER_COLUMN.fullmatch(parameter.name):
            # One that gives an extent of its own is a matrix, as in a linear layer.
            own = use.axes.get(0)
            return [self._size(own, 256), first[-1]] if own and self.sizes.get(own) != first[-1] else first[-1:]
        if rank is None and first and use.least_rank <= 1 and _INDICES.fullmatch(parameter.name):
            return first[:1]
        if rank is None:
            has_rows = any(axis < 0 for axis in use.axes)  # it is taken apart from the end
            rank = max(use.least_rank, len(first) or 1 + has_rows)
        usual = _AXES_BY_RANK.get(rank) or [f"size{axis}" for axis in range(rank)]
        shape = []
        for axis in range(rank):
            name = use.axes.get(axis) or use.axes.get(axis - rank)
            most = _MOST_EXTENT_BY_RANK.get(rank, 16)
            shape.append(first[axis] if not name and len(first) == rank else self._size(name or usual[axis], most))
        self.first_shape = first or shape
        return shape

    def _tensor(self, variable: str, parameter: Parameter) -> str:
        sizes = self.shapes[parameter.name]
        shape = f"({', '.join(sizes)}{',' * (len(sizes) == 1)})"
        if _INDICES.fullmatch(parameter.name) and not parameter.use.is_written and self.first_shape:
            return f'lf.indices("{variable}", {shape}, 0, {self.first_shape[-1]} - 1)  # CHECK: the shape and the range'
        self.floating.append((variable, parameter))
        inout = ", inout=True" if parameter.use.is_written or parameter.name in ("out", "output") else ""
        return f'lf.tensor("{variable}", {shape}, {self.dtype}{inout})  # CHECK: the shape'

    def _default(self, parameter: Parameter, default: ast.expr) -> str:
        if all(node.id == "torch" for node in ast.walk(default) if isinstance(node, ast.Name)):
            return ast.unparse(default)
        owner = self.function.name + (".forward" if self.function.is_autograd else "")
        return f'inspect.signature(kernels.{owner}).parameters["{parameter.name}"].default'

    def _plain_value(self, variable: str, parameter: Parameter) -> str:
        name, kind, default = parameter.name, parameter.annotation, parameter.default
        if isinstance(default, ast.Constant) and isinstance(default.value, bool):
            return f'lf.choice("{variable}", [{default.value}, {not default.value}])'
        if default:
            return f"{self._default(parameter, default)}  # CHECK: its default; draw other values?"
        if kind == "bool" or (not kind and _FLAG.fullmatch(name)):
            return f'lf.choice("{variable}", [False, True])'
        if kind.endswith("dtype") or name.endswith("dtype"):
            return self.dtype
        if _EPSILON.fullmatch(name):
            return "1e-5  # CHECK: the value"
        if kind == "float" or (not kind and _REAL.fullmatch(name)):
            return f'lf.real("{variable}", 0.125, {0.875 if name.split("_")[-1] == "p" else 2})  # CHECK: the range'
        if kind not in ("", "int"):
            return f"None  # CHECK: give a {' '.join(kind.split())}"
        if _TILE.fullmatch(name):
            return f'lf.pow2("{variable}", 16, 128)  # CHECK: the range'
        return f'lf.size("{variable}", 1, 64)  # CHECK: the type and the range'

    def _argument(self, parameter: Parameter) -> str:
        if parameter.name in self.sizes and parameter.name not in self.shapes:
            return self.sizes[parameter.name]
        variable = self._variable(parameter.name)
        make = self._tensor if parameter.name in self.shapes else self._plain_value
        self.lines.append(f"{variable} = {make(variable, parameter)}")
        return variable

    def _call_alone(self, call: str, has_backward: bool) -> list[str]:
        if not has_backward or not self.floating:
            return [call]
        returned = [node.value for node in ast.walk(self.function.node) if isinstance(node, ast.Return)]
        # A leaf cannot be changed in place.
        leaves = [
            f"{name} = {name}.requires_grad_().clone()" if parameter.use.is_written else f"{name}.requires_grad_()"
            for name, parameter in self.floating
        ]
        return [
            *leaves,
            f"result = {call}{'[0]' if any(isinstance(value, ast.Tuple) for value in returned) else ''}",
            'result.backward(lf.tensor("result.grad", result.shape, result.dtype, inout=True))',
        ]

    def text(self, name: str, reference: Function | None, has_backward: bool) -> str:
        arguments = [(parameter, self._argument(parameter)) for parameter in self.function.parameters]
        positional = [variable for parameter, variable in arguments if not parameter.is_keyword]
        keywords = [f"{parameter.name}={variable}" for parameter, variable in arguments if parameter.is_keyword]

        def bound(callee: str) -> str:
            return f"lambda *arguments: {callee}({', '.join(['*arguments', *keywords])})" if keywords else callee

        callee = f"kernels.{self.function.call}"
        sides = [bound(callee), bound(f"kernels.{reference.call}") if reference else "reference"]
        compare = f"lf.compare({', '.join([*sides, *positional, *['backward=True'] * has_backward])})"
        if reference:
            ending = [f"{compare}  # CHECK: the reference"]
        else:
            ending = [
                "# CHECK: this finds no wrong values. Better, write a reference in plain PyTorch, and end with",
                f"# {compare}",
                *self._call_alone(f"{callee}({', '.join(positional + keywords)})", has_backward),
            ]
        types = f'{self.dtype} = lf.choice("dtype", [torch.float32, torch.float16, torch.bfloat16])  # CHECK: the types'
        body = [*self.size_lines, types, *self.lines, "", *ending]
        return "\n".join(["@lf.target", f"def {name}():", *(line and f"    {line}" for line in body)]) + "\n"


def module_of(path: Path) -> tuple[Path, list[str]]:
    """The folder that it is imported from, and the parts of its name."""
    root, names = path.parent, [] if path.stem == "__init__" else [path.stem]
    while (root / "__init__.py").exists():
        root, names = root.parent, [root.name, *names]
    return root, names


def _heading(source: Path, output: Path, needs_inspect: bool) -> str:
    root, names = module_of(source)
    if any("." in name for name in names):
        sys.exit(f"Python cannot import {source}, for the dot in its name; rename it")
    is_plain = all(name.isidentifier() and not keyword.iskeyword(name) for name in names)
    is_elsewhere = root != module_of(output)[0]
    module = ".".join(names)
    standard = ["import importlib"] * (not is_plain) + ["import inspect"] * needs_inspect
    standard += ["import sys", "from pathlib import Path"] * is_elsewhere
    folder = _quoted(os.path.relpath(root, output.parent))
    own = [f"sys.path.insert(0, str(Path(__file__).resolve().parent / {folder}))"] * is_elsewhere
    own += [f"import {module} as kernels" if is_plain else f"kernels = importlib.import_module({_quoted(module)})"]
    comment = ["# Drafted by `lanefuzz init`. Each line marked CHECK is a guess."]
    parts = [comment + standard, ["import torch"], ["import lanefuzz as lf"], own]
    return "\n\n".join("\n".join(part) for part in parts) + "\n"


def _target_name(function: Function) -> str:
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", function.name)
    return _shortened(words.lower() if function.is_autograd else function.name)


def main(source_name: str, output_name: str) -> None:
    try:
        source = Source(ast.parse(Path(source_name).read_bytes(), source_name))
    except (SyntaxError, ValueError, RecursionError) as error:
        sys.exit(f"Python cannot read {source_name}: {error}")
    launchers = source.launchers()
    if not launchers:
        sys.exit(
            f"{source_name} has no function that launches a kernel, as in kernel[grid](...), and no "
            "torch.autograd.Function that does; name the file that has"
        )
    taken = set(_RESERVED)
    names = [_unused(_target_name(function), taken) for function in launchers]
    targets = [
        _Draft(function).text(
            name, source.reference_of(function, is_only=len(launchers) == 1), source.is_differentiable(function)
        )
        for name, function in zip(names, launchers, strict=True)
    ]
    needs_inspect = any("inspect.signature(" in target for target in targets)
    heading = _heading(Path(source_name).resolve(), Path(output_name).resolve(), needs_inspect)
    with open(output_name, "x", encoding="utf-8") as output:
        output.write("\n\n".join([heading, *targets]))
    for name, function in zip(names, launchers, strict=True):
        print(f"{name}\t{function.signature}")
