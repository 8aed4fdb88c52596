"""Reads the pattern of a `case` as the test, with its assignments, that an `if` would need."""

from collections.abc import Iterator

import libcst as cst

from cachelint.model.tree import Kind, Tree
from cachelint.syntax.expressions import ExpressionReader


class PatternReader(ExpressionReader):
    def pattern(self, pattern: cst.MatchPattern, subject: Tree) -> Tree:
        start = self.at
        if isinstance(pattern, cst.MatchValue | cst.MatchSingleton):
            return self.made(Kind.COMPARE, start, subject, self.read(pattern.value), data="==")
        if isinstance(pattern, cst.MatchOr):
            return self._joined(Kind.OR, start, [self.pattern(option.pattern, subject) for option in pattern.patterns])
        if isinstance(pattern, cst.MatchAs):
            tests = [self.pattern(pattern.pattern, subject)] if pattern.pattern else []
            return self._joined(Kind.AND, start, [*tests, self._capture(pattern.name, subject)])
        if isinstance(pattern, cst.MatchClass):
            return self._joined(Kind.AND, start, list(self._of_class(pattern, subject)))
        if isinstance(pattern, cst.MatchMapping):
            return self._joined(Kind.AND, start, list(self._of_mapping(pattern, subject)))
        assert isinstance(pattern, cst.MatchList | cst.MatchTuple)
        return self._joined(Kind.AND, start, list(self._of_sequence(pattern, subject)))

    def _joined(self, kind: int, start: int, tests: list[Tree]) -> Tree:
        whole, *others = tests
        for other in others:
            whole = self.made(kind, start, whole, other)
        return whole

    def _capture(self, name: cst.Name | None, subject: Tree) -> Tree:
        always = self.made(Kind.CONST, self.at, data=True)
        if name is None:
            self.token("_")
            return always
        target = self.read(name)
        return self.made(Kind.OR, target.start, self.made(Kind.WALRUS, target.start, target, subject), always)

    def _is_a(self, subject: Tree, kind: Tree) -> Tree:
        return self.made(Kind.CALL, kind.start, self._name("isinstance"), subject, kind, data=["", ""])

    def _name(self, name: str) -> Tree:
        return self.made(Kind.NAME, self.at, data=name)

    def _of_class(self, pattern: cst.MatchClass, subject: Tree) -> Iterator[Tree]:
        kind = self.read(pattern.cls)
        yield self._is_a(subject, kind)
        is_built_in = kind.kind == Kind.NAME and kind.data.islower()  # as in `str(text)`, which binds the whole
        for position, element in enumerate(pattern.patterns):
            yield self.pattern(element.value, subject if is_built_in else self._item(subject, position))
        for keyword in pattern.kwds:
            field = self.made(Kind.ATTR, self.token(keyword.key.value), subject, data=keyword.key.value)
            yield self.pattern(keyword.pattern, field)

    def _of_mapping(self, pattern: cst.MatchMapping, subject: Tree) -> Iterator[Tree]:
        yield self._is_a(subject, self._name("dict"))
        for element in pattern.elements:
            key = self.read(element.key)
            yield self.made(Kind.COMPARE, key.start, key, subject, data="in")
            yield self.pattern(element.pattern, self.made(Kind.INDEX, key.start, subject, key))
        if pattern.rest:
            yield self._capture(pattern.rest, subject)

    def _of_sequence(self, pattern: cst.MatchList | cst.MatchTuple, subject: Tree) -> Iterator[Tree]:
        either = self.made(Kind.LIST, self.at, self._name("list"), self._name("tuple"), data="tuple")
        yield self._is_a(subject, either)
        yield self.made(Kind.OPAQUE, self.at)  # its length
        from_the_end = 0
        for position, element in enumerate(pattern.patterns):
            if isinstance(element, cst.MatchStar):
                from_the_end = len(pattern.patterns)
                yield self._capture(element.name, subject)
            else:
                yield self.pattern(element.value, self._item(subject, position - from_the_end))

    def _item(self, subject: Tree, position: int) -> Tree:
        return self.made(Kind.INDEX, self.at, subject, self.made(Kind.CONST, self.at, data=position))
