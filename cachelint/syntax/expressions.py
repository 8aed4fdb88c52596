"""Reads LibCST expressions into the plain tree.

LibCST's position provider costs more than its parser. Instead the reader meets tokens in source
order and finds each one in the text after the one before.
"""

import codecs
from collections.abc import Callable, Sequence
from typing import Any

import libcst as cst

from cachelint.model.tree import NOTHING, Kind, Tree

_NAMED_CONSTANTS = {"True": True, "False": False, "None": None}
_BARE_PATTERNS = (cst.MatchValue, cst.MatchSingleton)  # they give their value's parentheses as their own
OPERATORS = {
    "Add": "+",
    "Subtract": "-",
    "Multiply": "*",
    "Divide": "/",
    "FloorDivide": "//",
    "Modulo": "%",
    "Power": "**",
    "BitOr": "|",
    "BitAnd": "&",
    "BitXor": "^",
    "Equal": "==",
    "NotEqual": "!=",
    "LessThan": "<",
    "LessThanEqual": "<=",
    "GreaterThan": ">",
    "GreaterThanEqual": ">=",
    "In": "in",
    "NotIn": "not in",
    "Is": "is",
    "IsNot": "is not",
}


def _unescape(text: str, prefix: str) -> str:
    if "\\" not in text or "r" in prefix:
        return text
    return codecs.decode(text.encode("latin-1", "backslashreplace"), "unicode_escape", "replace")


def block(statements: Sequence[Tree]) -> Tree:
    return Tree(Kind.BLOCK, 0, 0, tuple(statements))


class ExpressionReader:
    """A visitor with one `read_<NodeClass>` method for each kind of node that matters."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0
        self._readers: dict[type, Callable[[Any], Tree]] = {}

    def read(self, node: cst.CSTNode | None) -> Tree:
        if node is None:
            return NOTHING
        reader = self._readers.get(type(node))
        if reader is None:
            reader = self._readers[type(node)] = getattr(self, "read_" + type(node).__name__, self.read_other)
        parentheses = getattr(node, "lpar", None)
        if not parentheses or not isinstance(parentheses, tuple | list) or isinstance(node, _BARE_PATTERNS):
            return reader(node)
        start = min(self.token("(") for _ in parentheses)
        tree = reader(node)
        for _ in parentheses:
            self.token(")")
        return tree._replace(start=start, end=self.at)

    def token(self, text: str) -> int:
        start = self.text.index(text, self.at)
        self.at = start + len(text)
        return start

    def word(self, name: str) -> int:
        """Like `token`, but passes over keywords that merely contain the name."""
        text = self.text
        while True:
            start = text.index(name, self.at)
            self.at = end = start + len(name)
            if not (text[end].isalpha() or text[start - 1].isalpha()):
                return start
            self.at = start + 1

    def made(self, kind: int, start: int, *kids: Tree, data: Any = None) -> Tree:
        return Tree(kind, start, self.at, kids, data)

    def read_other(self, node: cst.CSTNode) -> Tree:
        start = self.at
        kids = [tree for tree in map(self.read, node.children) if tree.kind != Kind.OPAQUE or tree.kids]
        return self.made(Kind.OPAQUE, kids[0].start if kids else start, *kids)

    def read_Name(self, node: cst.Name) -> Tree:
        start = self.word(node.value)
        if node.value in _NAMED_CONSTANTS:
            return Tree(Kind.CONST, start, self.at, (), _NAMED_CONSTANTS[node.value])
        return Tree(Kind.NAME, start, self.at, (), node.value)

    def read_Attribute(self, node: cst.Attribute) -> Tree:
        owner = self.read(node.value)
        self.token(node.attr.value)
        return Tree(Kind.ATTR, owner.start, self.at, (owner,), node.attr.value)

    def read_Integer(self, node: cst.Integer) -> Tree:
        start = self.token(node.value)
        return self.made(Kind.CONST, start, data=int(node.value, 0) if len(node.value) < 40 else float("inf"))

    def read_Float(self, node: cst.Float) -> Tree:
        return self.made(Kind.CONST, self.token(node.value), data=float(node.value))

    def read_Imaginary(self, node: cst.Imaginary) -> Tree:
        return self.made(Kind.OPAQUE, self.token(node.value))

    def read_Ellipsis(self, node: cst.Ellipsis) -> Tree:
        return self.made(Kind.OPAQUE, self.token("..."))

    def read_SimpleString(self, node: cst.SimpleString) -> Tree:
        start = self.token(node.value)
        return Tree(Kind.CONST, start, self.at, (), _unescape(node.raw_value, node.prefix))

    def read_ConcatenatedString(self, node: cst.ConcatenatedString) -> Tree:
        left, right = self.read(node.left), self.read(node.right)
        parts = [part for side in (left, right) for part in (side.kids if side.kind == Kind.TEXT else (side,))]
        if left.kind == right.kind == Kind.CONST:
            return self.made(Kind.CONST, left.start, data=left.data + right.data)
        return self.made(Kind.TEXT, left.start, *parts)

    def read_FormattedString(self, node: cst.FormattedString) -> Tree:
        start = self.token(node.start)
        parts = self._string_parts(node.parts, node.start.lower())
        self.token(node.end)
        return self.made(Kind.TEXT, start, *parts)

    read_TemplatedString = read_FormattedString

    def _string_parts(self, parts: Sequence[Any], prefix: str) -> list[Tree]:
        trees = []
        for part in parts:
            if hasattr(part, "expression"):
                self.token("{")
                value = self.read(part.expression)
                spec = self._string_parts(part.format_spec or (), prefix)
                self.token("}")
                written = "".join(piece.data if piece.kind == Kind.CONST else "{}" for piece in spec)
                trees.append(Tree(Kind.HOLE, value.start, value.end, (value,), written))
            else:
                start = self.token(part.value)
                text = _unescape(part.value, prefix).replace("{{", "{").replace("}}", "}")
                trees.append(self.made(Kind.CONST, start, data=text))
        return trees

    def read_Call(self, node: cst.Call) -> Tree:
        function = self.read(node.func)
        # A lone generator shares the call's parentheses, and LibCST gives them to the call.
        self.token("(")
        values, keywords = self.arguments(node.args)
        self.token(")")
        return Tree(Kind.CALL, function.start, self.at, (function, *values), keywords)

    def arguments(self, arguments: Sequence[cst.Arg]) -> tuple[list[Tree], list[str]]:
        values, keywords = [], []
        for argument in arguments:
            if argument.keyword:
                self.token(argument.keyword.value)
            keywords.append(argument.keyword.value if argument.keyword else argument.star)
            values.append(self.read(argument.value))
        return values, keywords

    def read_Subscript(self, node: cst.Subscript) -> Tree:
        owner = self.read(node.value)
        start = self.token("[")
        parts = [self._subscript_part(element.slice) for element in node.slice]
        self.token("]")
        if len(parts) > 1:
            return self.made(Kind.INDEX, owner.start, owner, self.made(Kind.LIST, start, *parts, data="tuple"))
        if isinstance(node.slice[0].slice, cst.Slice):
            return self.made(Kind.SLICE, owner.start, owner, *parts[0].kids)
        return self.made(Kind.INDEX, owner.start, owner, parts[0])

    def _subscript_part(self, part: Any) -> Tree:
        if isinstance(part, cst.Slice):
            return self.made(Kind.OPAQUE, self.at, self.read(part.lower), self.read(part.upper), self.read(part.step))
        return self.read(part.value)

    def read_Element(self, node: cst.Element) -> Tree:
        return self.read(node.value)

    def read_StarredElement(self, node: cst.StarredElement) -> Tree:
        return self.made(Kind.STAR, self.token("*"), self.read(node.value))

    def read_Tuple(self, node: cst.Tuple) -> Tree:
        elements = [self.read(element) for element in node.elements]
        return self.made(Kind.LIST, elements[0].start if elements else self.at, *elements, data="tuple")

    def read_List(self, node: cst.List) -> Tree:
        return self._display(node.elements, "[]", "list")

    def read_Set(self, node: cst.Set) -> Tree:
        return self._display(node.elements, "{}", "set")

    def _display(self, elements: Sequence[cst.CSTNode], brackets: str, kind: str) -> Tree:
        start = self.token(brackets[0])
        trees = [self.read(element) for element in elements]
        self.token(brackets[1])
        return self.made(Kind.LIST, start, *trees, data=kind)

    def read_Dict(self, node: cst.Dict) -> Tree:
        start = self.token("{")
        kids = []
        for element in node.elements:
            kids += [self.read(getattr(element, "key", None)), self.read(element.value)]
        self.token("}")
        return self.made(Kind.DICT, start, *kids)

    def read_ListComp(self, node: cst.ListComp) -> Tree:
        return self._comprehension([node.elt], node.for_in, "[]", "list")

    def read_SetComp(self, node: cst.SetComp) -> Tree:
        return self._comprehension([node.elt], node.for_in, "{}", "set")

    def read_DictComp(self, node: cst.DictComp) -> Tree:
        return self._comprehension([node.key, node.value], node.for_in, "{}", "dict")

    def read_StarredDictComp(self, node: cst.StarredDictComp) -> Tree:
        start = self.token("{")
        mapping = self.read(node.value)
        loop = self._clause(node.for_in, self.made(Kind.YIELD, mapping.start, mapping), start)
        self.token("}")
        return self.made(Kind.COMPREHENSION, start, loop, data="merge")

    def read_GeneratorExp(self, node: cst.GeneratorExp) -> Tree:
        return self._comprehension([node.elt], node.for_in, "", "list")

    def _comprehension(self, made: Sequence[cst.CSTNode], clause: cst.CompFor, brackets: str, kind: str) -> Tree:
        start = self.token(brackets[0]) if brackets else None
        parts = [self.read(part) for part in made]
        element = self.made(Kind.LIST, parts[0].start, *parts, data="tuple") if kind == "dict" else parts[0]
        start = element.start if start is None else start
        loop = self._clause(clause, self.made(Kind.YIELD, element.start, element), start)
        if brackets:
            self.token(brackets[1])
        return self.made(Kind.COMPREHENSION, start, loop, data=kind)

    def _clause(self, clause: cst.CompFor, body: Tree, start: int) -> Tree:
        target, iterable = self.read(clause.target), self.read(clause.iter)
        tests = [self.read(condition.test) for condition in clause.ifs]
        if clause.inner_for_in:
            body = self._clause(clause.inner_for_in, body, start)
        for test in reversed(tests):
            body = Tree(Kind.IF, test.start, test.end, (test, body, NOTHING))
        return self.made(Kind.FOR, start, target, iterable, body, NOTHING)

    def read_BinaryOperation(self, node: cst.BinaryOperation) -> Tree:
        left = self.read(node.left)
        operator = OPERATORS.get(type(node.operator).__name__, "?")
        return self.made(Kind.BINARY, left.start, left, self.read(node.right), data=operator)

    def read_BooleanOperation(self, node: cst.BooleanOperation) -> Tree:
        left = self.read(node.left)
        kind = Kind.AND if isinstance(node.operator, cst.And) else Kind.OR
        return self.made(kind, left.start, left, self.read(node.right))

    def read_Comparison(self, node: cst.Comparison) -> Tree:
        left = self.read(node.left)
        whole = NOTHING
        for target in node.comparisons:
            right = self.read(target.comparator)
            test = self.made(Kind.COMPARE, left.start, left, right, data=OPERATORS[type(target.operator).__name__])
            whole = test if whole is NOTHING else self.made(Kind.AND, whole.start, whole, test)
            left = right
        return whole

    def read_UnaryOperation(self, node: cst.UnaryOperation) -> Tree:
        if isinstance(node.operator, cst.Not):
            return self.made(Kind.NOT, self.token("not"), self.read(node.expression))
        if not isinstance(node.operator, cst.Minus):
            return self.read(node.expression)
        zero = self.made(Kind.CONST, self.token("-"), data=0)
        return self.made(Kind.BINARY, zero.start, zero, self.read(node.expression), data="-")

    def read_IfExp(self, node: cst.IfExp) -> Tree:
        then = self.read(node.body)
        return self.made(Kind.TERNARY, then.start, self.read(node.test), then, self.read(node.orelse))

    def read_NamedExpr(self, node: cst.NamedExpr) -> Tree:
        target = self.read(node.target)
        return self.made(Kind.WALRUS, target.start, target, self.read(node.value))

    def read_Await(self, node: cst.Await) -> Tree:
        self.token("await")
        return self.read(node.expression)

    def read_Yield(self, node: cst.Yield) -> Tree:
        return self.made(Kind.YIELD, self.token("yield"), self.read(node.value))

    def read_From(self, node: cst.From) -> Tree:
        return self.made(Kind.STAR, self.at, self.read(node.item))

    def read_Annotation(self, node: cst.Annotation) -> Tree:
        return self.read(node.annotation)

    def read_Lambda(self, node: cst.Lambda) -> Tree:
        start = self.token("lambda")
        parameters = self.read(node.params)
        body = self.made(Kind.RETURN, start, self.read(node.body))
        return self.made(Kind.FUNCTION, start, parameters, block(()), NOTHING, body, data="")

    def read_Parameters(self, node: cst.Parameters) -> Tree:
        parameters = [self._parameter(parameter, "") for parameter in (*node.posonly_params, *node.params)]
        if isinstance(node.star_arg, cst.Param):
            parameters.append(self._parameter(node.star_arg, "*"))
        elif node.kwonly_params:
            parameters.append(self.made(Kind.PARAMETER, self.at, NOTHING, NOTHING, data="*"))
        parameters += [self._parameter(parameter, "") for parameter in node.kwonly_params]
        if node.star_kwarg:
            parameters.append(self._parameter(node.star_kwarg, "**"))
        return block(parameters)

    def _parameter(self, node: cst.Param, stars: str) -> Tree:
        start, end = self.word(node.name.value), self.at
        kids = (self.read(node.annotation), self.read(node.default))
        return Tree(Kind.PARAMETER, start, end, kids, stars + node.name.value)
