"""Decorators and context managers that set a marker. What they do to a request is not followed."""

import re

from cachelint.evaluate.hierarchy import member
from cachelint.evaluate.objects import Class, Function
from cachelint.knowledge.library import marker_fields
from cachelint.model.values import Value
from cachelint.project.searches import all_matches

_DECORATOR = re.compile(r"@(\w+)")
_MANAGER = re.compile(r"with ((?:self\.)?\w+)\(")


def is_wrapped_by_a_marker(function: Function) -> bool:
    names = (*_DECORATOR.findall(function.decorators), *all_matches(_MANAGER, function.source))
    return any(_spells_a_marker(_named(name, function)) for name in sorted(names))


def _named(name: str, user: Function) -> Value | None:
    own = name.removeprefix("self.")
    return user.scope.module.lookup(name) if own == name else user.owner and member(user.owner, own)


def _spells_a_marker(wrapper: Value | None) -> bool:
    if not isinstance(wrapper, Function | Class):
        return False
    outline = wrapper.outline if isinstance(wrapper, Class) else wrapper.scope.outline
    text = outline.text[wrapper.statement.start : wrapper.statement.end]
    return any(field in text for field in marker_fields())
