"""What a name may stand for, as far as an edit needs to know. Scopes are ignored, which errs towards no edit."""

from collections import defaultdict
from collections.abc import Callable

import libcst as cst
from libcst.helpers import get_full_name_for_node

from cachelint.fixes.nodes import surveyed

_TEXT_METHODS = frozenset({"format", "join", "strip", "lstrip", "rstrip", "replace", "read_text", "render", "dedent"})
_DEEPEST = 6


class _Bindings:
    """Everything in a module that gives one name a value. None stands for a value that cannot be seen."""

    def __init__(self) -> None:
        self.values: list[cst.BaseExpression | None] = []
        self.annotations: list[cst.BaseExpression] = []
        self.functions: list[cst.FunctionDef] = []
        self.imports: list[tuple[str, str]] = []


class _Binder(cst.CSTVisitor):
    def __init__(self) -> None:
        self.names: defaultdict[str | None, _Bindings] = defaultdict(_Bindings)

    def visit_Assign(self, node: cst.Assign) -> None:
        for target in node.targets:
            self._bind(target.target, node.value)

    def visit_AnnAssign(self, node: cst.AnnAssign) -> None:
        self.names[get_full_name_for_node(node.target)].annotations.append(node.annotation.annotation)

    def visit_NamedExpr(self, node: cst.NamedExpr) -> None:
        self._bind(node.target, node.value)

    def visit_For(self, node: cst.For) -> None:
        self._bind(node.target, None)

    def visit_CompFor(self, node: cst.CompFor) -> None:
        self._bind(node.target, None)

    def visit_AsName(self, node: cst.AsName) -> None:
        self._bind(node.name, None)

    def visit_Param(self, node: cst.Param) -> None:
        if node.annotation:
            self.names[node.name.value].annotations.append(node.annotation.annotation)
        else:
            self._bind(node.name, None)

    def visit_FunctionDef(self, node: cst.FunctionDef) -> None:
        for name in (node.name.value, "self." + node.name.value):
            self.names[name].functions.append(node)

    def visit_ImportFrom(self, node: cst.ImportFrom | cst.LazyImportFrom) -> bool:
        source = "." * len(node.relative) + ((node.module and get_full_name_for_node(node.module)) or "")
        for alias in () if isinstance(node.names, cst.ImportStar) else node.names:
            self.names[alias.evaluated_alias or alias.evaluated_name].imports.append((source, alias.evaluated_name))
        return False

    visit_LazyImportFrom = visit_ImportFrom

    def _bind(self, target: cst.BaseExpression, value: cst.BaseExpression | None) -> None:
        if isinstance(target, cst.Tuple | cst.List):
            for element in target.elements:
                self._bind(element.value, None)
        elif isinstance(target, cst.Name | cst.Attribute):
            self.names[get_full_name_for_node(target)].values.append(value)


class _Returns(cst.CSTVisitor):
    def __init__(self) -> None:
        self.values: list[cst.BaseExpression | None] = []

    def visit_Return(self, node: cst.Return) -> None:
        self.values.append(node.value)


def _bindings(module: cst.Module, name: str) -> _Bindings:
    return surveyed(module, _Binder).names[name]


def is_rebound(module: cst.Module, name: str) -> bool:
    found = _bindings(module, name)
    return bool(found.values or found.annotations or found.functions or found.imports)


def is_text(
    node: cst.BaseExpression | None, module: cst.Module, imported: Callable[[str], cst.Module | None], depth: int = 0
) -> bool:
    """Whether `node` is surely a string, as opposed to a list of blocks or None."""

    def holds_text(other: cst.BaseExpression | None, within: cst.Module = module) -> bool:
        return depth < _DEEPEST and is_text(other, within, imported, depth + 1)

    if isinstance(node, cst.BaseString):
        return True
    if isinstance(node, cst.BinaryOperation):
        return isinstance(node.operator, cst.Add | cst.Modulo | cst.Multiply) and any(
            map(holds_text, (node.right, node.left))
        )
    if isinstance(node, cst.IfExp):
        return holds_text(node.body) and holds_text(node.orelse)
    named = node.func if isinstance(node, cst.Call) else node
    if named is not node and isinstance(named, cst.Attribute) and named.attr.value in _TEXT_METHODS:
        return True
    if not isinstance(named, cst.Name | cst.Attribute):
        return False

    found = _bindings(module, get_full_name_for_node(named) or "")
    verdicts = []
    for source, name in found.imports:
        origin = imported(source)
        there = cst.Name(name) if named is node else cst.Call(cst.Name(name))
        verdicts.append(origin is not None and holds_text(there, origin))
    if named is node:
        verdicts += [*map(holds_text, found.values), *map(_is_str, found.annotations)]
    for function in found.functions if named is not node else ():
        returns = _Returns()
        function.body.visit(returns)
        declared = function.returns is not None and _is_str(function.returns.annotation)
        verdicts.append(declared or (bool(returns.values) and all(map(holds_text, returns.values))))
    return bool(verdicts) and all(verdicts)


def _is_str(annotation: cst.BaseExpression) -> bool:
    return isinstance(annotation, cst.Name) and annotation.value == "str"
