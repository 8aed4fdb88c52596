"""Classes, their bases and their subclasses."""

import re
from collections.abc import Callable
from functools import wraps
from typing import cast

from cachelint.evaluate.effort import remembered
from cachelint.evaluate.objects import MISSING, Class, External, Function, Instance, options_of
from cachelint.knowledge.spellings import spellings
from cachelint.model.values import Value
from cachelint.syntax.graph import Op
lazy from cachelint.evaluate.scopes import Scope

MAX_SUBCLASSES = 40
_NO_BODY = re.compile(r"[\s~#]*+(?:pass\b|\.\.\.|raise NotImplemented|\Z)")
_PLAIN_BASES = ("object", "abc.", "typing.Generic", "typing.Protocol")
_PRINTERS = ("__str__", "__repr__", "__format__")
_FIELD = re.compile(r"\s*(\w+)\s*:(?!\s*(?:\w+\.)?ClassVar)")


def per_class[T](compute: Callable[[Class], list[T]]) -> Callable[[Class], list[T]]:
    @wraps(compute)
    def once(cls: Class) -> list[T]:
        found = cls.cache.get(compute)
        return cast(list[T], remembered(cls.cache, compute, [], lambda: compute(cls)) if found is None else found)

    return once


def body_of(cls: Class) -> Scope:
    return cls.outer.evaluator.class_scope(cls)


@per_class
def bases_of(cls: Class) -> list[Value]:
    header = cls.outline.code[cls.statement.header : cls.outline.header_end(cls.statement)]
    frame = cls.outer.frame(cls.statement) if "(" in header else None
    if frame is None or cls.statement.name not in frame.graph.exits:
        return []
    nodes = frame.nodes
    bases = [nodes[i].args[0] if nodes[i].op == Op.INDEX else i for i in nodes[frame.graph.exits[cls.label]].args]
    return [option for base in bases for option in options_of(frame.value(base))[:1]]


@per_class
def lineage(cls: Class) -> list[Class]:
    """The class and its bases in the project, in the order in which attributes are looked up."""
    found = [cls, *(a for base in bases_of(cls) if isinstance(base, Class) for a in lineage(base))]
    return list(reversed(dict.fromkeys(reversed(found))))


@per_class
def outside_bases(cls: Class) -> list[External]:
    bases = [base for ancestor in lineage(cls) for base in bases_of(ancestor) if isinstance(base, External)]
    return [base for base in bases if not base.name.startswith(_PLAIN_BASES)]


@per_class
def methods_of(cls: Class) -> list[Function]:
    return [function for ancestor in reversed(lineage(cls)) for function in body_of(ancestor).functions]


@per_class
def field_names(cls: Class) -> list[str]:
    """The annotated names of a class and its bases, as a dataclass or a model takes them."""
    names = [
        found[1]
        for ancestor in reversed(lineage(cls))
        for statement in body_of(ancestor).statements
        if statement.kind == "other" and (found := _FIELD.match(ancestor.outline.code, statement.start))
    ]
    return list(dict.fromkeys(names))


@per_class
def subclasses(cls: Class) -> list[Class]:
    evaluator = cls.outer.evaluator
    pattern = re.compile(rf"class \w+(?:\[[^\]]*\])?\([^():]*\b{re.escape(cls.label)}\b")
    found: list[Class] = []
    for outline, match in evaluator.index.search(cls.label, pattern):
        statement = outline.at(match.start() + 1)
        if len(found) < MAX_SUBCLASSES and statement and statement.kind == "class":
            child = evaluator.definition(outline, statement)
            if isinstance(child, Class) and cls in bases_of(child):
                found += [child, *subclasses(child)]
    return found


def member(cls: Class, name: str, after: Class | None = None) -> Value:
    body = body_of(cls)
    if after is None and body.has(name) and (own := body.lookup(name)) is not MISSING:
        return own
    ancestors = lineage(cls)
    for ancestor in ancestors[ancestors.index(after) + 1 :] if after in ancestors else ancestors:
        if (found := body_of(ancestor).lookup(name)) is not MISSING:
            return found
    return MISSING


def is_abstract(function: Function) -> bool:
    outline, statement = function.scope.outline, function.statement
    is_empty = _NO_BODY.match(outline.code, outline.header_end(statement), statement.end)
    return "abstractmethod" in function.decorators or is_empty is not None


def inherits(cls: Class, *endings: str) -> bool:
    return any(base.name.endswith(endings) for base in outside_bases(cls))


def allows_few_values(annotation: str, lookup: Callable[[str], Value]) -> bool:
    type_name = re.split(r"\W", re.sub(r"typing\.|Optional\[", "", annotation), maxsplit=1)[0]
    if type_name in ("Literal", "bool"):
        return True
    named = lookup(type_name) if type_name[:1].isupper() else None
    return isinstance(named, Class) and inherits(named, "Enum")


def prints_its_address(value: Value) -> bool:
    """Whether it is sure to have the `__repr__` of a plain object or function. A decorator may give it another."""
    if isinstance(value, Function):
        return not value.decorators.strip()
    if not (isinstance(value, Instance) and value.cls and value.exact) or outside_bases(value.cls):
        return False
    return all(
        cls.statement.start == cls.statement.header
        and all(isinstance(base, Class | External) for base in bases_of(cls))
        and not any(map(body_of(cls).has, _PRINTERS))
        for cls in lineage(value.cls)
    )


def is_protocol(cls: Class) -> bool:
    return any(isinstance(base, External) and base.name.endswith(".Protocol") for base in bases_of(cls))


def are_related(one: Class, other: Class) -> bool:
    return one in lineage(other) or other in lineage(one)


def is_made_of_fields(cls: Class) -> bool:
    decorators = cls.outline.code[cls.statement.start : cls.statement.header]
    return "dataclass" in decorators or inherits(cls, *spellings("printed-classes"))


def shows_its_fields(cls: Class) -> bool:
    return is_made_of_fields(cls) and cls.outline.code.find("repr=False", cls.statement.start, cls.statement.end) < 0
