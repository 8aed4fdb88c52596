"""Jinja's expressions as syntax trees."""

from collections.abc import Iterable
from functools import reduce
from typing import Any

from jinja2 import nodes

from cachelint.documents.jinja_parser import Tokens
from cachelint.model.tree import NOTHING, Kind, Tree

_COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "lteq": "<=", "gt": ">", "gteq": ">=", "in": "in", "notin": "not in"}


def spanning(kind: int, start: int, end: int, kids: Iterable[Tree] = (), data: Any = None) -> Tree:
    """A tree whose span takes in its kids."""
    kids = tuple(kids)
    for kid in kids:
        if kid is not NOTHING:
            start, end = min(start, kid.start), max(end, kid.end)
    return Tree(kind, start, end, kids, data)


def around(kind: int, *kids: Tree, data: Any = None) -> Tree:
    return spanning(kind, kids[0].start, kids[0].end, kids, data)


class Expressions:
    def __init__(self, text: str, tokens: Tokens) -> None:
        self.text = text
        self.tokens = tokens

    def at(self, node: nodes.Node, kind: int, kids: Iterable[Tree] = (), data: Any = None) -> Tree:
        return spanning(kind, node.lineno, self.tokens.end(node.lineno), kids, data)

    def read(self, node: nodes.Node | None, captured: Tree = NOTHING) -> Tree:
        """`captured` is the text of a block, for the filter that is applied to one."""
        match node:
            case None:
                return captured
            case nodes.Const():
                return self.at(node, Kind.CONST, data=node.value)
            case nodes.TemplateData():
                return self.at(node, Kind.CONST, data=node.data)
            case nodes.Name():
                return self.at(node, Kind.NAME, data=node.name)
            case nodes.NSRef():
                return around(Kind.ATTR, self.at(node, Kind.NAME, data=node.name), data=node.attr)
            case nodes.Getattr(node=nodes.Name(name="self")):
                return self.at(node, Kind.NAME, data="#" + node.attr)
            case nodes.Getattr():
                end = self.tokens.end(self.tokens.after(node.lineno))
                return spanning(Kind.ATTR, node.lineno, end, [self.read(node.node)], node.attr)
            case nodes.Getitem(arg=nodes.Slice() as cut):
                return self.at(node, Kind.SLICE, map(self.read, (node.node, cut.start, cut.stop, cut.step)))
            case nodes.Getitem():
                return self.at(node, Kind.INDEX, map(self.read, (node.node, node.arg)))
            case nodes.Call():
                return self.call(node, self.read(node.node), [], node.lineno)
            case nodes.Filter() | nodes.Test():
                return self.filter_or_test(node, self.read(node.node, captured))
            case nodes.List():
                return self.at(node, Kind.LIST, map(self.read, node.items), "list")
            case nodes.Tuple():
                return self.at(node, Kind.LIST, map(self.read, node.items), "tuple")
            case nodes.Dict():
                return self.at(
                    node, Kind.DICT, [self.read(side) for pair in node.items for side in (pair.key, pair.value)]
                )
            case nodes.Concat():
                return around(Kind.TEXT, *map(self.part, node.nodes))
            case nodes.ExtensionAttribute():
                return self.clock(node)
        return self.operation(node)

    def operation(self, node: nodes.Node) -> Tree:
        match node:
            case nodes.And():
                return around(Kind.AND, self.read(node.left), self.read(node.right))
            case nodes.Or():
                return around(Kind.OR, self.read(node.left), self.read(node.right))
            case nodes.BinExpr():
                return around(Kind.BINARY, self.read(node.left), self.read(node.right), data=node.operator)
            case nodes.Not():
                return self.at(node, Kind.NOT, [self.read(node.node)])
            case nodes.Neg(node=nodes.Const(value=int() | float() as number)):
                return Tree(Kind.CONST, node.lineno, self.read(node.node).end, (), -number)
            case nodes.CondExpr():
                test = self.read(node.test)
                otherwise = self.read(node.expr2, Tree(Kind.CONST, test.end, test.end, (), ""))
                return around(Kind.TERNARY, test, self.read(node.expr1), otherwise)
            case nodes.Compare():
                sides = [self.read(node.expr), *(self.read(operand.expr) for operand in node.ops)]
                comparisons = (
                    around(Kind.COMPARE, sides[index], sides[index + 1], data=_COMPARISONS[operand.op])
                    for index, operand in enumerate(node.ops)
                )
                return reduce(lambda left, right: around(Kind.AND, left, right), comparisons)
        return self.at(node, Kind.OPAQUE, map(self.read, node.iter_child_nodes()))

    def part(self, node: nodes.Node) -> Tree:
        """One part of a TEXT."""
        tree = self.read(node)
        return tree if isinstance(node, nodes.TemplateData) else around(Kind.HOLE, tree, data="")

    def filter_or_test(self, node: nodes.Filter | nodes.Test, subject: Tree) -> Tree:
        start = (
            node.lineno if isinstance(node, nodes.Filter) else self.text.find(node.name.split(".")[0], node.lineno + 2)
        )
        sign = "|" if isinstance(node, nodes.Filter) else "?"
        function = Tree(Kind.NAME, start, self.tokens.end(start), (), sign + node.name)
        following = self.tokens.after(start)
        return self.call(node, function, [subject], following if self.text[following] == "(" else start)

    def call(
        self, node: nodes.Call | nodes.Filter | nodes.Test, function: Tree, leading: list[Tree], last: int
    ) -> Tree:
        written: list[tuple[str, nodes.Node | None]] = [("", argument) for argument in node.args]
        written.append(("*", node.dyn_args))
        written += [(str(keyword.key), keyword.value) for keyword in node.kwargs]
        written.append(("**", node.dyn_kwargs))
        arguments = [("", tree) for tree in leading] + [(name, self.read(value)) for name, value in written if value]
        kids = [function, *(tree for _, tree in arguments)]
        return spanning(Kind.CALL, last, self.tokens.end(last), kids, tuple(name for name, _ in arguments))

    def clock(self, node: nodes.ExtensionAttribute) -> Tree:
        """`{% now %}` as the Python that does the same."""
        now = around(Kind.CALL, around(Kind.ATTR, self.at(node, Kind.NAME, data="@datetime"), data="now"), data=())
        layout = self.at(node, Kind.CONST, data=node.name)
        return around(Kind.CALL, around(Kind.ATTR, now, data="strftime"), layout, data=("",))
