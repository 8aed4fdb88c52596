"""Jinja's statements as the statements of a generator function."""

from collections.abc import Iterable, Iterator

from jinja2 import nodes

from cachelint.documents.jinja_expressions import CLOCK_NAME, Expressions, around, spanning
from cachelint.documents.jinja_parser import parse_jinja
from cachelint.model.places import BadFile
from cachelint.syntax.tree import NOTHING, Kind, Tree

MAX_DEPTH = 200


def read_jinja(text: str) -> Tree:
    too_deep = BadFile(f"the template nests more than {MAX_DEPTH} blocks, branches or operations")
    try:
        template, tokens = parse_jinja(text)
        expressions = Expressions(text, tokens)
        body = list(_Statements(expressions, set()).read_all(template.body))
    except RecursionError:
        raise too_deep from None
    except ValueError:
        raise BadFile("not a valid Jinja template: a number has too many digits") from None
    if expressions.reads_clock:
        body.insert(0, Tree(Kind.IMPORT, 0, 0, (), ((CLOCK_NAME, "datetime.datetime"),)))
    level = body
    for _ in range(MAX_DEPTH):
        level = [kid for tree in level for kid in tree.kids]
    if level:
        raise too_deep
    return Tree(Kind.BLOCK, 0, len(text), tuple(body))


class _Statements:
    """Reads one scope. `bound` holds the names that the template itself has set there."""

    def __init__(self, expressions: Expressions, bound: set[str]) -> None:
        self.expressions = expressions
        self.expression = expressions.read
        self.at = expressions.at
        self.bound = bound

    def inner(self) -> "_Statements":
        return _Statements(self.expressions, set(self.bound))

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
                yield self.function(node, node.name, node.args, node.defaults, node.body)
            case nodes.CallBlock():
                yield self.function(node, "caller", node.args, node.defaults, node.body)
                yield _output(self.expression(node.call))
            case nodes.Include() | nodes.Extends():
                yield self.include(node)
            case nodes.Import():
                yield self.unknown(node, node.target)
            case nodes.FromImport():
                yield from (self.unknown(node, name if isinstance(name, str) else name[1]) for name in node.names)
            case nodes.With():
                scope = self.inner()
                for target, value in zip(node.targets, node.values, strict=True):
                    yield around(Kind.ASSIGN, self.expression(value), scope.target(target))
                yield from scope.read_all(node.body)
            case nodes.Block() | nodes.Scope() | nodes.ScopedEvalContextModifier():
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

    def unknown(self, node: nodes.Node, name: str) -> Tree:
        self.bound.add(name)
        return self.at(node, Kind.ASSIGN, [self.at(node, Kind.OPAQUE), self.at(node, Kind.NAME, data=name)])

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
        target, counter = self.target(node.target), self.unknown(node, "loop")
        body = self.block(node, node.body)
        statements = [around(Kind.IF, self.expression(node.test), body, NOTHING)] if node.test else body.kids
        yield self.at(node, Kind.FOR, [target, iterable, around(Kind.BLOCK, counter, *statements), NOTHING])

    def function(
        self, owner: nodes.Node, name: str, names: list[nodes.Name], defaults: list[nodes.Expr], body: list[nodes.Node]
    ) -> Tree:
        scope = self.inner()
        scope.bound.update(parameter.name for parameter in names)
        padded = [*[None] * (len(names) - len(defaults)), *defaults]
        parameters = [
            self.at(parameter, Kind.PARAMETER, [NOTHING, self.expression(default)], parameter.name)
            for parameter, default in zip(names, padded, strict=True)
        ]
        kids = [self.at(owner, Kind.BLOCK, parameters), self.at(owner, Kind.BLOCK), NOTHING, scope.block(owner, body)]
        return self.at(owner, Kind.FUNCTION, kids, name)

    def captured(self, owner: nodes.Node, body: list[nodes.Node]) -> tuple[Tree, Tree]:
        """A function for the body of a `set` or `filter` block, and an expression for the text that it gives."""
        name = f"@block{owner.lineno}"
        join = around(Kind.ATTR, self.at(owner, Kind.CONST, data=""), data="join")
        output = around(Kind.CALL, self.at(owner, Kind.NAME, data=name), data=())
        return self.function(owner, name, [], [], body), around(Kind.CALL, join, output, data=("",))

    def include(self, node: nodes.Include | nodes.Extends) -> Tree:
        names = sorted(self.bound)
        arguments = [self.expression(node.template), *(self.at(node, Kind.NAME, data=name) for name in names)]
        function = self.at(node, Kind.NAME, data="@include")
        return around(
            Kind.YIELD, spanning(Kind.CALL, function.start, function.end, [function, *arguments], ("", *names))
        )


def _output(value: Tree) -> Tree:
    return around(Kind.YIELD, around(Kind.TEXT, around(Kind.HOLE, value, data="")))
