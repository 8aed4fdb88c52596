"""The project's own decorators. One is followed only if its text shows that it changes a result or an argument."""

import re
from collections.abc import Callable

from cachelint.evaluate.frames import Site
from cachelint.evaluate.objects import Arguments, Function
from cachelint.evaluate.writers import find_write
from cachelint.model.values import Unknown, Value
from cachelint.project.searches import occurs

_DECORATOR = re.compile(r"@(\w++)(?!\.)(\(?)")
_BUILDS_TEXT = re.compile(r"return .*(?:\+|f~|\.format\(|\.join\()")
_FORWARDS_ALL = re.compile(r"\*\w+, \*\*(\w+)\)(?!:| ->)")


def builds_text(decorator: Function) -> bool:
    return occurs(_BUILDS_TEXT, decorator.source)


def changes_arguments(decorator: Function) -> bool:
    code = decorator.source
    forwarded = _FORWARDS_ALL.search(code)
    return forwarded is None or find_write(code, forwarded[1], 0, len(code), rebinding=False) is not None


def wrapper_of(function: Function, call: Site, matters: Callable[[Function], bool]) -> Value | None:
    """What a call of a function runs in its place, if just one of its decorators matters."""
    named = ((function.scope.module.lookup(name), bracket) for name, bracket in _DECORATOR.findall(function.decorators))
    own = [(one, bracket) for one, bracket in named if isinstance(one, Function) and matters(one)]
    if len(own) != 1:
        return None
    found, has_arguments = own[0]
    if call.frame.function is not None and call.frame.function.statement == found.statement:
        return None  # the decorator's own wrapper makes this call
    decorator = call.evaluator.call(found, Arguments(starred=[Unknown()]), call, found) if has_arguments else found
    return call.evaluator.call(decorator, Arguments([function]), call, function)
