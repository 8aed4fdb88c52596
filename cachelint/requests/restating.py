"""A store by key that every turn repeats with the same key and text, and that so changes nothing."""

import re

from cachelint.evaluate.frames import Frame
from cachelint.evaluate.latches import always_runs
from cachelint.evaluate.objects import Function
from cachelint.project.searches import occurs

_STORES_BY_KEY = re.compile(r"self\.\w+\[\w+\] = \w+\s*+(?:return self\s*)?\Z")
_FIXED = r"""(?:\w+=)?(?:"[^"\n]*+"|'[^'\n]*+'|[A-Z][A-Z\d_]++)"""
_FIXED_PAIR = re.compile(rf"\s*{_FIXED},\s*{_FIXED},?\s*\)")


def only_restates(store: Function, turn: list[Frame]) -> bool:
    """Whether, in the files of a turn's code, all calls of a method pass constants and are made by every turn."""
    if store.source.count("self.") > 1 or not occurs(_STORES_BY_KEY, store.source):
        return False
    call = re.compile(rf"\.{store.name}\(")
    functions = {frame.function for frame in turn if frame.function and not frame.function.closure}
    repeated = sum(_repeated_calls(call, function) for function in functions)
    outlines = {function.scope.outline for function in functions}
    return repeated > 0 and repeated == sum(len(call.findall(outline.code)) for outline in outlines)


def _repeated_calls(call: re.Pattern[str], function: Function) -> int:
    body = len(function.header)
    code, text = function.source[body:], function.unmasked[body:]
    return sum(
        bool(_FIXED_PAIR.match(text, one.end())) and always_runs(code, one.start()) for one in call.finditer(code)
    )
