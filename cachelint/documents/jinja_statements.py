"""Jinja's statements as the statements of a generator function."""

from collections.abc import Iterable, Iterator

from jinja2 import nodes

from cachelint.documents.jinja_expressions import Expressions, around
from cachelint.documents.jinja_parser import parse_jinja
from cachelint.documents.templates import BLOCK_PREFIX, Delimiters
from cachelint.model.places import BadFile
from cachelint.model.tree import NOTHING, Kind, Tree

MAX_DEPTH = 200
_COMPOUND = (Kind.BLOCK, Kind.IF, Kind.FOR)


def read_jinja(text: str, as_module: bool, delimiters: Delimiters) -> Tree:
    too_deep = BadFile(f"the template nests more than {MAX_DEPTH} blocks, branches or operations")
    try:
        template, tokens = parse_jinja(text, delimiters)
        top = _Statements(Expressions(text, tokens), set(), template)
        body = list(top.module() if as_module else top.page())
    except RecursionError:
        raise too_deep from None
    except ValueError:
        raise BadFile("not a valid Jinja template: a number has too many digits") from None
    level = body
    for _ in range(MAX_DEPTH):
        level = [kid for tree in level for kid in tree.kids]
    if level:
        raise too_deep
    return Tree(Kind.BLOCK, 0, len(text), tuple(body))


class _Statements:
    """Reads one scope. `bound` holds the names that the template itself has set there."""

    def __init__(self, expressions: Expressions, bound: set[str], template: nodes.Template) -> None:
        self.expressions = expressions
        self.expression = expressions.read
        self.at = expressions.at
        self.bound = bound
        self.template = template

    def inner(self) -> _Statements:
        return _Statements(self.expressions, set(self.bound), self.template)

    def page(self) -> Iterator[Tree]:
        for block in self.template.find_all(nodes.Block):
            yield self.generator(block, BLOCK_PREFIX + block.name, block.body)
        body = self.template.body
        at = next((at for at, node in enumerate(body) if isinstance(node, nodes.Extends)), len(body))
        yield from self.read_all(body[:at])
        # What follows `extends` prints nothing, but sets its names before the parent is filled.
        yield from map(_silenced, self.read_all(body[at + 1 :]))
        yield from self.read_all(body[at : at + 1])

    def module(self) -> Iterator[Tree]:
        yield from map(_silenced, self.read_all(self.template.body))
        pairs = [Tree(kind, 0, 0, (), name) for name in sorted(self.bound) for kind in (Kind.CONST, Kind.NAME)]
        yield around(Kind.YIELD, Tree(Kind.DICT, 0, 0, tuple(pairs)))

    def read_all(self, body: Iterable[nodes.Node]) -> Iterator[Tree]:
        for node in body:
            yield from self.read(node)

    def block(self, owner: nodes.Node, body: Iterable[nodes.Node]) -> Tree:
        return self.at(owner, Kind.BLOCK, self.read_all(body))

    def read(self, node: nodes.Node) -> Iterator[Tree]:
        match node:
            case nodes.Output(nodes=[_, *_]):
                yield around(Kind.YIELD, around(Kind.TEXT, *map(self.expressions.part, node.nodes)))
            case nodes.If():
                yield self.branches(node)
            case nodes.For():
                yield from self.inner().loop(node)
            case nodes.Assign():
                yield around(Kind.ASSIGN, self.expression(node.node), self.target(node.target))
            case nodes.AssignBlock():
                definition, text = self.captured(node, node.body)
                yield definition
                yield around(Kind.ASSIGN, self.expression(node.filter, text), self.target(node.target))
            case nodes.FilterBlock():
                definition, text = self.captured(node, node.body)
                yield definition
                yield _output(self.expression(node.filter, text))
            case nodes.Macro():
                self.bound.add(node.name)
                yield self.macro(node, node.name)
            case nodes.CallBlock():
                call = self.expression(node.call)
                yield self.macro(node, "caller")
                caller = self.at(node, Kind.NAME, data="caller")
                yield _output(around(Kind.CALL, *call.kids, caller, data=(*call.data, "caller")))
            case nodes.Include():
                yield around(Kind.YIELD, self.in_scope(node, "@include", self.expression(node.template)))
            case nodes.Block():
                yield around(Kind.YIELD, self.in_scope(node, "#" + node.name))
            case nodes.Extends():
                blocks = [self.at(node, Kind.CONST, data=name) for name in _outermost_blocks(self.template)]
                yield around(Kind.YIELD, self.in_scope(node, "@extends", self.expression(node.template), *blocks))
                yield self.at(node, Kind.RETURN, [NOTHING])
            case nodes.Import():
                yield self.assigned(node, node.target, self.imported(node))
            case nodes.FromImport():
                for name, alias in ((one, one) if isinstance(one, str) else one for one in node.names):
                    yield self.assigned(node, alias, around(Kind.ATTR, self.imported(node), data=name))
            case nodes.With():
                scope = self.inner()
                for target, value in zip(node.targets, node.values, strict=True):
                    yield around(Kind.ASSIGN, self.expression(value), scope.target(target))
                yield from scope.read_all(node.body)
            case nodes.Scope() | nodes.ScopedEvalContextModifier():
                yield from self.read_all(node.body)
            case nodes.ExprStmt():
                yield self.expression(node.node)
            case nodes.Break():
                yield self.at(node, Kind.BREAK)
            case nodes.Continue():
                yield self.at(node, Kind.CONTINUE)

    def target(self, node: nodes.Node) -> Tree:
        self.bound.update(name.name for name in (node, *node.find_all(nodes.Name)) if isinstance(name, nodes.Name))
        return self.expression(node)

    def assigned(self, node: nodes.Node, name: str, value: Tree) -> Tree:
        self.bound.add(name)
        return self.at(node, Kind.ASSIGN, [value, self.at(node, Kind.NAME, data=name)])

    def branches(self, node: nodes.If) -> Tree:
        arms = [(arm, self.expression(arm.test), self.block(arm, arm.body)) for arm in (node, *node.elif_)]
        otherwise = self.block(node, node.else_) if node.else_ else NOTHING
        for arm, test, body in reversed(arms):
            tree = self.at(arm, Kind.IF, [test, body, otherwise])
            otherwise = around(Kind.BLOCK, tree)
        return tree

    def loop(self, node: nodes.For) -> Iterator[Tree]:
        iterable = self.expression(node.iter)
        if node.else_:  # unlike Python's, this `else` runs when there is nothing to loop over
            yield self.at(node, Kind.IF, [around(Kind.NOT, iterable), self.block(node, node.else_), NOTHING])
        target, counter = self.target(node.target), self.assigned(node, "loop", self.at(node, Kind.OPAQUE))
        body = self.block(node, node.body)
        statements = [around(Kind.IF, self.expression(node.test), body, NOTHING)] if node.test else body.kids
        yield self.at(node, Kind.FOR, [target, iterable, around(Kind.BLOCK, counter, *statements), NOTHING])

    def function(self, owner: nodes.Node, name: str, parameters: list[Tree], body: Tree) -> Tree:
        kids = [self.at(owner, Kind.BLOCK, parameters), self.at(owner, Kind.BLOCK), NOTHING, body]
        return self.at(owner, Kind.FUNCTION, kids, name)

    def generator(self, owner: nodes.Node, name: str, body: list[nodes.Node]) -> Tree:
        return self.function(owner, name, [], self.inner().block(owner, body))

    def macro(self, node: nodes.Macro | nodes.CallBlock, name: str) -> Tree:
        """A function that returns its text. One that uses `caller` takes it as a last parameter."""
        padded = [*[None] * (len(node.args) - len(node.defaults)), *node.defaults]
        defaults = {parameter.name: default for parameter, default in zip(node.args, padded, strict=True)}
        if isinstance(node, nodes.Macro) and any(used.name == "caller" for used in node.find_all(nodes.Name)):
            defaults.setdefault("caller", None)
        parameters = [
            self.at(node, Kind.PARAMETER, [NOTHING, self.expression(default)], parameter)
            for parameter, default in defaults.items()
        ]
        scope = self.inner()
        scope.bound.update(defaults)
        definition, text = scope.captured(node, node.body)
        return self.function(node, name, parameters, around(Kind.BLOCK, definition, around(Kind.RETURN, text)))

    def captured(self, owner: nodes.Node, body: list[nodes.Node]) -> tuple[Tree, Tree]:
        """A function for the body of a macro, `set` or `filter`, and an expression for the text that it gives."""
        name = f"@block{owner.lineno}"
        join = around(Kind.ATTR, self.at(owner, Kind.CONST, data=""), data="join")
        output = around(Kind.CALL, self.at(owner, Kind.NAME, data=name), data=())
        return self.generator(owner, name, body), around(Kind.CALL, join, output, data=("",))

    def imported(self, node: nodes.Import | nodes.FromImport) -> Tree:
        shares = self.at(node, Kind.CONST, data=node.with_context)
        scope = self if node.with_context else _Statements(self.expressions, set(), self.template)
        return scope.in_scope(node, "@import", self.expression(node.template), shares)

    def in_scope(self, node: nodes.Node, function: str, *leading: Tree) -> Tree:
        """A call that is given the names set so far as keywords."""
        names = sorted(self.bound)
        called, *values = (self.at(node, Kind.NAME, data=name) for name in (function, *names))
        return around(Kind.CALL, called, *leading, *values, data=(*[""] * len(leading), *names))


def _outermost_blocks(node: nodes.Node) -> Iterator[str]:
    for child in node.iter_child_nodes():
        yield from [child.name] if isinstance(child, nodes.Block) else _outermost_blocks(child)


def _silenced(tree: Tree) -> Tree:
    if tree.kind == Kind.YIELD:
        return Tree(Kind.BLOCK, tree.start, tree.end)
    return tree._replace(kids=tuple(map(_silenced, tree.kids))) if tree.kind in _COMPOUND else tree


def _output(value: Tree) -> Tree:
    return around(Kind.YIELD, around(Kind.TEXT, around(Kind.HOLE, value, data="")))
