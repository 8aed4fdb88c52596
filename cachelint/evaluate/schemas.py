"""The text that model classes and decorated functions give a tool's definition."""

import re
from collections.abc import Iterator

from cachelint.evaluate.frames import Site
from cachelint.evaluate.hierarchy import body_of, lineage
from cachelint.evaluate.objects import Class, External, Function
from cachelint.knowledge.spellings import spellings
from cachelint.model.values import Record, Unknown, Value
from cachelint.syntax.graph import Op

MAX_NESTING = 3
# A field is evaluated only if its description is worked out, since plain text cannot change.
_COMPUTED = r"""description=(?:\(\s*)?(?:f["']|[\w.]+\()|json_schema_extra=|"\s*\+|\.format\(|\.join\("""
_COMPUTED_FIELD = re.compile(rf"\s*(\w+)\s*:.*?(?:{_COMPUTED})", re.S)
_ANNOTATION = re.compile(r"\s*\w+\s*:([^=]*)")
_CLASS_NAME = re.compile(r"\b[A-Z]\w*")


def schema_of(cls: Class) -> Record:
    """The schema of a model class, as far as it may change."""
    return Record({**_computed_fields(cls, {cls}, 0), "parameters": Unknown(label=cls.label)})


def _computed_fields(cls: Class, seen: set[Class], depth: int) -> dict[str, Value]:
    told: dict[str, Value] = {}
    for ancestor in reversed(lineage(cls)):
        body, text = body_of(ancestor), ancestor.outline.text
        for statement in (one for one in body.statements if one.kind == "other"):
            found = _COMPUTED_FIELD.match(text, statement.start, statement.end)
            declared = body.lookup(found[1]) if found else None
            if found and isinstance(declared, External) and (arguments := declared.arguments):
                told[found[1]] = Record(
                    {key: one for key in spellings("field-texts") if (one := arguments.get(None, key))}
                )
            annotation = _ANNOTATION.match(text, statement.start, statement.end) if depth < MAX_NESTING else None
            for name in _CLASS_NAME.findall(annotation[1]) if annotation else ():
                nested = body.module.lookup(name) if f"class {name}" in text else None
                if isinstance(nested, Class) and nested not in seen:
                    seen.add(nested)
                    told |= {f"{name}.{key}": one for key, one in _computed_fields(nested, seen, depth + 1).items()}
    return told


def given_description(function: Function) -> Value | None:
    """The description that a decorator is given, which takes the docstring's place."""
    for call in _decorator_calls(function):
        for position, keyword in enumerate(call.node.data[0], 1):
            if keyword in spellings("description-keywords"):
                return call.operand(position)
    return None


def _decorator_calls(function: Function) -> Iterator[Site]:
    """Their nodes stand between the node that makes the function and the one that makes the function before it."""
    made = function.closure
    if made is None and "=" in function.decorators and (frame := function.scope.frame(function.statement)):
        made = frame.at(frame.graph.exits[function.name])
    if made is None or not function.decorators:
        return
    for index in reversed(range(made.index)):
        site = made.frame.at(index)
        if site.node.op == Op.FUNCTION and site.frame.graph.children[site.node.data[0]].name:
            return
        if site.node.op == Op.CALL and site.frame.code.snippet.text.endswith("@", 0, site.node.start):
            yield site
