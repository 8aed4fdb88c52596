"""`functools.singledispatch`: the function that is registered for the type of the first argument."""

import re

from cachelint.evaluate.kinds import is_instance
from cachelint.evaluate.objects import Arguments, Function
from cachelint.model.values import Unknown

_FIRST_ANNOTATION = re.compile(r"\((?:self, )?\w+: (\w+)")


def dispatched(generic: Function, arguments: Arguments) -> Function:
    """The generic function itself, unless one beside it is sure to take the argument."""
    first = arguments.get(int(generic.owner is not None)) or Unknown()
    for function in generic.scope.functions:
        _, registered, given = function.decorators.partition(f"@{generic.name}.register")
        named = (re.match(r"\((\w+)", given) or _FIRST_ANNOTATION.search(function.header)) if registered else None
        if named and is_instance(first, generic.scope.module.resolve(named[1])):
            return function
    return generic
