"""Parses one statement with LibCST and reads it into the plain tree."""

from collections.abc import Sequence

import libcst as cst

from cachelint.model.places import BadFile
from cachelint.model.tree import NOTHING, Kind, Tree
from cachelint.syntax.expressions import OPERATORS, block
from cachelint.syntax.patterns import PatternReader

_OPENER = "if 1:\n"


def read_statement(text: str) -> Tree:
    """`text` may be indented. A syntax error's line counts within it."""
    opener = _OPENER if text.lstrip("\f")[:1] in (" ", "\t") else ""
    try:
        body: Sequence[cst.CSTNode] = cst.parse_module(opener + text).body
    except cst.ParserSyntaxError as error:
        # The parser's own message may quote the source, and so a secret.
        raise BadFile("invalid Python syntax", error.raw_line - opener.count("\n")) from error
    except (cst.CSTValidationError, cst.CSTLogicError, SyntaxError) as error:
        raise BadFile("invalid Python syntax", 1) from error
    if opener and isinstance(body[0], cst.If):
        body = body[0].body.body
    reader = StatementReader(text)
    return block([reader.read(statement) for statement in body])


class StatementReader(PatternReader):
    def read_IndentedBlock(self, node: cst.IndentedBlock) -> Tree:
        return block([self.read(statement) for statement in node.body])

    read_SimpleStatementLine = read_SimpleStatementSuite = read_IndentedBlock

    def read_Else(self, node: cst.Else) -> Tree:
        return self.read(node.body)

    read_Finally = read_Else

    def read_Expr(self, node: cst.Expr) -> Tree:
        return self.read(node.value)

    def read_Pass(self, node: cst.Pass) -> Tree:
        return NOTHING

    def read_Assert(self, node: cst.Assert) -> Tree:
        self.read(node.test)
        self.read(node.msg)
        return NOTHING

    def read_Assign(self, node: cst.Assign) -> Tree:
        targets = [self.read(target.target) for target in node.targets]
        return self.made(Kind.ASSIGN, targets[0].start, self.read(node.value), *targets)

    def read_AnnAssign(self, node: cst.AnnAssign) -> Tree:
        target = self.read(node.target)
        return self.made(Kind.ANNOTATED, target.start, target, self.read(node.annotation), self.read(node.value))

    def read_AugAssign(self, node: cst.AugAssign) -> Tree:
        target = self.read(node.target)
        operator = OPERATORS.get(type(node.operator).__name__.removesuffix("Assign"), "?")
        return self.made(Kind.AUGMENT, target.start, target, self.read(node.value), data=operator)

    def read_TypeAlias(self, node: cst.TypeAlias) -> Tree:
        self.token("type")
        return self.read_other(node)

    def read_Del(self, node: cst.Del) -> Tree:
        return self.made(Kind.DELETE, self.token("del"), self.read(node.target))

    def read_Return(self, node: cst.Return) -> Tree:
        return self.made(Kind.RETURN, self.token("return"), self.read(node.value))

    def read_Raise(self, node: cst.Raise) -> Tree:
        self.read(node.exc)
        self.read(node.cause)
        return self.made(Kind.RAISE, self.at)

    def read_Break(self, node: cst.Break) -> Tree:
        return self.made(Kind.BREAK, self.at)

    def read_Continue(self, node: cst.Continue) -> Tree:
        return self.made(Kind.CONTINUE, self.at)

    def read_Global(self, node: cst.Global) -> Tree:
        return self.made(Kind.SHARE, self.at, data=[self.read(item.name).data for item in node.names])

    read_Nonlocal = read_Global

    def read_If(self, node: cst.If) -> Tree:
        test = self.read(node.test)
        return Tree(Kind.IF, test.start, test.end, (test, self.read(node.body), self.read(node.orelse)))

    def read_For(self, node: cst.For) -> Tree:
        start = self.token("for")
        return self.made(Kind.FOR, start, *map(self.read, (node.target, node.iter, node.body, node.orelse)))

    def read_While(self, node: cst.While) -> Tree:
        return self.made(Kind.WHILE, self.token("while"), *map(self.read, (node.test, node.body, node.orelse)))

    def read_With(self, node: cst.With) -> Tree:
        if isinstance(node.lpar, cst.LeftParen):
            self.token("(")
        statements = []
        for item in node.items:
            value = self.read(item.item)
            targets = [self.read(item.asname.name)] if item.asname else []
            entered = Tree(Kind.ENTERED, value.start, value.end, (value,)) if targets else value
            statements.append(self.made(Kind.ASSIGN, value.start, entered, *targets))
        return block([*statements, self.read(node.body)])

    def read_Try(self, node: cst.Try) -> Tree:
        start = self.token("try")
        body = self.read(node.body)
        handlers = []
        for handler in node.handlers:
            self.read(handler.type)
            self.read(handler.name.name if handler.name else None)
            handlers.append(self.read(handler.body))
        body = block([body, self.read(node.orelse)])
        return self.made(Kind.TRY, start, body, self.read(node.finalbody), *handlers)

    read_TryStar = read_Try

    def read_Match(self, node: cst.Match) -> Tree:
        self.token("match")
        subject = self.read(node.subject)
        arms = []
        for case in node.cases:
            self.token("case")
            test = self.pattern(case.pattern, subject)
            if case.guard:
                test = self.made(Kind.AND, test.start, test, self.read(case.guard))
            arms.append((test, self.read(case.body)))
        rest = NOTHING
        for test, body in reversed(arms):
            rest = Tree(Kind.IF, subject.start, subject.end, (test, body, rest))
        return rest

    def _dotted(self, node: cst.CSTNode | None) -> str:
        tree = self.read(node)
        return "".join(self.text[tree.start : tree.end].split())

    def _alias(self, alias: cst.ImportAlias) -> tuple[str, str]:
        return self._dotted(alias.name), self._dotted(alias.asname.name if alias.asname else None)

    def read_Import(self, node: cst.Import) -> Tree:
        start = self.token("import")
        pairs = []
        for name, local in map(self._alias, node.names):
            top = name.partition(".")[0]
            pairs.append((local, name) if local else (top, top))
        return self.made(Kind.IMPORT, start, data=pairs)

    read_LazyImport = read_Import

    def read_ImportFrom(self, node: cst.ImportFrom) -> Tree:
        start = self.token("from")
        module = "." * len(node.relative) + self._dotted(node.module)
        names = [("*", "")] if isinstance(node.names, cst.ImportStar) else list(map(self._alias, node.names))
        return self.made(Kind.IMPORT, start, data=[(local or name, f"{module}:{name}") for name, local in names])

    read_LazyImportFrom = read_ImportFrom

    def read_FunctionDef(self, node: cst.FunctionDef) -> Tree:
        decorators = block([self.read(decorator.decorator) for decorator in node.decorators])
        self.token("def")
        start = self.token(node.name.value)
        self.read(node.type_parameters)
        self.token("(")
        parameters, returns = self.read(node.params), self.read(node.returns)
        body = self.read(node.body)
        return self.made(Kind.FUNCTION, start, parameters, decorators, returns, body, data=node.name.value)

    def read_ClassDef(self, node: cst.ClassDef) -> Tree:
        for decorator in node.decorators:
            self.read(decorator.decorator)
        self.token("class")
        start = self.token(node.name.value)
        self.read(node.type_parameters)
        if isinstance(node.lpar, cst.LeftParen):
            self.token("(")
        bases, _ = self.arguments(node.bases)
        self.arguments(node.keywords)
        return self.made(Kind.CLASS, start, block(bases), self.read(node.body), data=node.name.value)
