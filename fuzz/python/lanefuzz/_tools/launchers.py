"""Finds the functions of a file that launch kernels, and what they do with their parameters. It only reads the file."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

_TENSOR_ATTRIBUTE = re.compile(
    r"shape|size|strides?|numel|n?dim|dtype|device|contiguous|is_contiguous|is_cuda|data_ptr|view|reshape|flatten|"
    r"element_size|new_\w+|m?T|to|float|transpose|unsqueeze|squeeze|detach|clone"
)
_SAME_SHAPE = {"contiguous", "detach"}
_SAME_MEMORY = {"view", "reshape", "flatten", "squeeze", "unsqueeze", "transpose", "data_ptr"}
_MAKES_POINTER = {"make_block_ptr", "make_tensor_descriptor", "advance", "multiple_of"}
_MAKES_KERNELS = {"RawKernel", "RawModule", "get_function", "ElementwiseKernel", "load_inline"}
_NO_LAUNCHER = re.compile(r"main|(test|bench|benchmark)(_.*)?|.*_(test|benchmark)")


@dataclass
class Use:
    """What the code shows of one parameter."""

    is_tensor: bool = False
    is_written: bool = False
    rank: int | None = None
    least_rank: int = 0
    axes: dict[int, str] = field(default_factory=dict)  # their names; an axis may count from the end

    def note_axis(self, axis: int, name: str | None = None) -> None:
        self.least_rank = max(self.least_rank, axis + 1 if axis >= 0 else -axis)
        if name and name.strip("_"):
            self.axes.setdefault(axis, name)

    def merge(self, other: "Use", has_its_shape: bool) -> None:
        self.is_tensor |= other.is_tensor
        self.is_written |= other.is_written
        if has_its_shape:
            self.rank = other.rank if self.rank is None else self.rank
            self.least_rank = max(self.least_rank, other.least_rank)
            self.axes = other.axes | self.axes


@dataclass
class Parameter:
    name: str
    annotation: str
    default: ast.expr | None
    is_keyword: bool
    use: Use = field(default_factory=Use)


@dataclass
class Function:
    name: str
    call: str  # `softmax`, or `Softmax.apply`
    node: ast.FunctionDef
    parameters: list[Parameter]
    is_kernel: bool = False
    has_backward: bool = False
    launches: bool = False
    callees: set[str] = field(default_factory=set)
    is_studied: bool = False

    @property
    def is_autograd(self) -> bool:
        return self.call != self.name

    @property
    def signature(self) -> str:
        return f"{self.call}({', '.join(parameter.name for parameter in self.parameters)})"


def _last_name(node: ast.expr) -> str:
    """`jit` of `triton.jit`, and of `triton.jit(...)`."""
    if isinstance(node, ast.Call):
        return _last_name(node.func)
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def _first_name(node: ast.expr) -> str:
    return _first_name(node.value) if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def _number(node: ast.expr) -> int | None:
    text = ast.unparse(node)
    return int(text) if re.fullmatch(r"-?\d", text) else None


def _parameters(node: ast.FunctionDef) -> list[Parameter]:
    arguments = node.args
    positional = [*arguments.posonlyargs, *arguments.args]
    defaults = [*[None] * (len(positional) - len(arguments.defaults)), *arguments.defaults, *arguments.kw_defaults]
    return [
        Parameter(each.arg, ast.unparse(each.annotation) if each.annotation else "", default, each not in positional)
        for each, default in zip([*positional, *arguments.kwonlyargs], defaults, strict=True)
    ]


def _in_order(node: ast.AST) -> Iterator[ast.AST]:
    """As it runs, so an assignment comes after its value."""
    for child in ast.iter_child_nodes(node):
        yield from _in_order(child)
    yield node


def _top_level(statements: list[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in statements:
        if isinstance(statement, ast.If | ast.Try):
            if not (isinstance(statement, ast.If) and "__name__" in ast.unparse(statement.test)):
                yield from _top_level(statement.orelse + statement.body)
        else:
            yield statement


class _Study:
    """Follows the parameters through one function."""

    def __init__(self, source: "Source", function: Function) -> None:
        self.source, self.function = source, function
        # The variables that share memory with a parameter, and whether they have its shape too.
        self.aliases = {parameter.name: (parameter.use, True) for parameter in function.parameters}
        self.chosen: dict[str, list[Function]] = {}  # the variables that hold one of the file's functions

    def functions_in(self, node: ast.expr) -> list[Function]:
        match node:
            case ast.Name(name) if self.chosen.get(name):
                return self.chosen[name]
            case ast.Name(name) if name in self.source.functions:
                return [self.source.functions[name]]
            case ast.IfExp(_, first, second):
                return self.functions_in(first) + self.functions_in(second)
        return []

    def origin(self, node: ast.expr) -> tuple[Use, bool]:
        """A Use of its own for what comes from no parameter."""
        match node:
            case ast.Name(name) if name in self.aliases:
                return self.aliases[name]
            case ast.BinOp(left, ast.Add() | ast.Sub()) | ast.Subscript(left) if self.function.is_kernel:
                return self.origin(left)
            case ast.Call(ast.Attribute(_, name), arguments, keywords) if name in _MAKES_POINTER:
                bases = [*arguments, *(keyword.value for keyword in keywords if keyword.arg == "base")]
                return self.origin(bases[0]) if bases else (Use(), False)
            case ast.Call(ast.Attribute(owner, name)) if name in _SAME_SHAPE | _SAME_MEMORY:
                use, has_its_shape = self.origin(owner)
                return use, has_its_shape and name in _SAME_SHAPE
        return Use(), False

    def shaped(self, node: ast.expr) -> Use:
        use, has_its_shape = self.origin(node)
        return use if has_its_shape else Use()

    def note_axis(self, node: ast.AST, name: str | None = None) -> None:
        match node:
            case ast.Subscript(ast.Attribute(owner, "shape"), index) | ast.Call(
                ast.Attribute(owner, "size" | "stride"), [index]
            ) if (axis := _number(index)) is not None:
                is_stride = isinstance(node, ast.Call) and _last_name(node) == "stride"
                self.shaped(owner).note_axis(axis, None if is_stride else name)

    def note_rows(self, node: ast.AST) -> None:
        match node:
            case ast.Call(ast.Attribute(owner, "view" | "reshape"), [rows, columns]) if _number(rows) == -1:
                self.shaped(owner).note_axis(-1, columns.id if isinstance(columns, ast.Name) else "cols")

    def assign(self, target: ast.expr, value: ast.expr) -> None:
        match target, value:
            case ast.Tuple(targets), ast.Tuple(values):
                for pair in zip(targets, values, strict=False):
                    self.assign(*pair)
            case ast.Tuple(targets), ast.Attribute(owner, "shape") | ast.Call(ast.Attribute(owner, "size"), []):
                use = self.shaped(owner)
                star = next((at for at, each in enumerate(targets) if isinstance(each, ast.Starred)), len(targets))
                use.rank = len(targets) if star == len(targets) else use.rank
                for at, each in enumerate(targets):
                    if at != star:
                        use.note_axis(at if at < star else at - len(targets), _last_name(each))
            case ast.Name(name), _:
                self.note_axis(value, name)
                self.aliases[name] = self.origin(value)
                self.chosen[name] = self.chosen.get(name, []) + self.functions_in(value)

    def pass_on(self, call: ast.Call, callee: Function) -> None:
        self.source.study(callee)
        self.function.callees.add(callee.name)
        self.function.launches |= callee.launches or callee.is_kernel
        positional = []
        for argument in call.args:
            if isinstance(argument, ast.Starred):  # the places of the rest are not known
                break
            positional.append(argument)
        given = dict(zip((parameter.name for parameter in callee.parameters), positional, strict=False))
        given |= {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
        for parameter in callee.parameters:
            if parameter.name in given:
                use, has_its_shape = self.origin(given[parameter.name])
                use.merge(parameter.use, has_its_shape)

    def call(self, node: ast.Call) -> None:
        callee = node.func
        match callee:
            case ast.Subscript(ast.Call(_, [kernel])) | ast.Subscript(kernel):  # the first is wrap_triton(kernel)
                callee = kernel
                self.function.launches |= _first_name(kernel) in self.source.imported
            case ast.Attribute(ast.Name() as owner, "apply"):
                callee = owner
        for function in self.functions_in(callee):
            self.pass_on(node, function)
        text, name = ast.unparse(callee), _last_name(callee)
        is_custom_operator = re.match(r"(getattr\()?torch\.ops\b", text) is not None and not text.startswith(
            "torch.ops.aten."
        )
        self.function.launches |= is_custom_operator or _first_name(callee) in self.source.compiled
        is_store = name == "store" or name.startswith("atomic_")
        if self.function.is_kernel and (is_store or name == "load") and isinstance(callee, ast.Attribute):
            pointer = callee.value if _first_name(callee) in self.aliases else None  # a descriptor
            for each in [pointer] if pointer else node.args[:1]:
                self.origin(each)[0].merge(Use(is_tensor=True, is_written=is_store), False)
        elif name.endswith("_like") and node.args:
            self.origin(node.args[0])[0].is_tensor = True
        elif isinstance(callee, ast.Attribute) and re.fullmatch(r"[a-z_]*[a-z]_", name) and name != "requires_grad_":
            self.origin(callee.value)[0].merge(Use(is_tensor=True, is_written=True), False)

    def run(self) -> None:
        for node in _in_order(self.function.node):
            self.note_axis(node)
            self.note_rows(node)
            match node:
                case ast.Attribute(owner, name) if _TENSOR_ATTRIBUTE.fullmatch(name) and not self.function.is_kernel:
                    self.origin(owner)[0].is_tensor = True
                case ast.Assign([target], value):
                    self.assign(target, value)
                case ast.Call():
                    self.call(node)
                case ast.Assert(test):
                    self.note_ranks(test)

    def note_ranks(self, condition: ast.expr) -> None:
        match condition:
            case ast.BoolOp(ast.And(), parts):
                for part in parts:
                    self.note_ranks(part)
            case ast.Compare(
                ast.Attribute(owner, "ndim")
                | ast.Call(ast.Attribute(owner, "dim"))
                | ast.Call(ast.Name("len"), [ast.Attribute(owner, "shape")]),
                [ast.Eq()],
                [number],
            ):
                self.shaped(owner).rank = _number(number)


class Source:
    def __init__(self, tree: ast.Module) -> None:
        self.functions: dict[str, Function] = {}
        self.imported: set[str] = set()
        self.compiled: set[str] = set()  # variables that hold CuPy's kernels, or an extension
        self.backward_passes: list[Function] = []
        for statement in _top_level(tree.body):
            self._note(statement)
        for function in [*self.functions.values(), *self.backward_passes]:
            self.study(function)

    def _note_class(self, node: ast.ClassDef) -> None:
        methods = {each.name: each for each in node.body if isinstance(each, ast.FunctionDef)}
        if "forward" not in methods or not any(_last_name(base).endswith("Function") for base in node.bases):
            return
        parameters = _parameters(methods["forward"])[0 if "setup_context" in methods else 1 :]
        self.functions[node.name] = Function(
            node.name, f"{node.name}.apply", methods["forward"], parameters, has_backward="backward" in methods
        )
        if "backward" in methods:
            self.backward_passes.append(Function(node.name, "backward", methods["backward"], []))

    def _decorate(self, node: ast.expr) -> Function | None:
        """The kernel that decorators make when they are called by hand, as in `autotune(...)(jit(kernel))`."""
        match node:
            case ast.Name(name):
                return self.functions.get(name)
            case ast.Call(decorator, [inner]) if function := self._decorate(inner):
                function.is_kernel |= _last_name(decorator) == "jit"
                return function if function.is_kernel else None
        return None

    def _note(self, statement: ast.stmt) -> None:
        match statement:
            case ast.FunctionDef(name, decorator_list=decorators):
                marks = set(map(_last_name, decorators))
                if not marks & {"target", "perf_report", "fixture"}:
                    self.functions[name] = Function(name, name, statement, _parameters(statement), "jit" in marks)
            case ast.ClassDef():
                self._note_class(statement)
            case ast.Import(names) | ast.ImportFrom(_, names):
                self.imported |= {(alias.asname or alias.name).partition(".")[0] for alias in names}
            case ast.Assign([ast.Name(name)], ast.Call() as value) if kernel := self._decorate(value):
                self.functions[name] = kernel
            case ast.Assign([ast.Name(name)], ast.Call(maker)):
                is_extension = re.fullmatch(r"(.*cpp_extension\.)?load", ast.unparse(maker))
                if is_extension or _last_name(maker) in _MAKES_KERNELS:
                    self.compiled.add(name)

    def study(self, function: Function) -> None:
        if not function.is_studied:
            function.is_studied = True
            for parameter in function.parameters:
                parameter.use.is_tensor = "Tensor" in parameter.annotation
            _Study(self, function).run()

    def launchers(self) -> list[Function]:
        """Without the helpers that another reaches: those that are private, and the passes of an autograd function."""
        for backward in self.backward_passes:
            self.functions[backward.name].launches |= backward.launches
            self.functions[backward.name].callees |= backward.callees
        found = [
            function
            for function in self.functions.values()
            if function.launches and not function.is_kernel and not _NO_LAUNCHER.fullmatch(function.name)
        ]
        helpers = {
            name
            for function in found
            for name in function.callees - {function.name}
            if function.is_autograd or name.startswith("_")
        }
        return [function for function in found if function.name not in helpers]

    def is_differentiable(self, function: Function) -> bool:
        return function.has_backward or any(self.functions[name].has_backward for name in function.callees)

    def reference_of(self, function: Function, is_only: bool) -> Function | None:
        """A function without kernels that is named as one, and takes as many arguments."""
        word, name = "(ref|reference|naive|torch|eager)", re.escape(function.name.lower().replace("_", ""))
        pattern = f"{word}{name}|{name}{word}" + ("|ref|reference" if is_only else "")
        for other in self.functions.values():
            is_named = re.fullmatch(pattern, other.name.lower().replace("_", ""))
            if (
                is_named
                and not (other.launches or other.is_kernel)
                and len(other.parameters) == len(function.parameters)
            ):
                return other
        return None
