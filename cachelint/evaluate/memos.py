"""Functions that keep their result by hand, and return it early when they are called again."""

import re
from functools import cache

from cachelint.evaluate.frames import Frame
from cachelint.evaluate.objects import Instance
from cachelint.evaluate.origins import capped
from cachelint.evaluate.writers import find_write
from cachelint.model.cadence import Cadence
from cachelint.model.values import Value

_EARLY_RETURN = re.compile(r"\n[ \t]+if [^\n]*:\n[ \t]+return ((?:self\.|cls\.)?\w+)(?:\[[^\n]*\]|\.\w+)?\n")


def made_once(value: Value) -> Value:
    """What is stored only while its place is empty. An object's attributes are made with it."""
    if isinstance(value, Instance):
        return value.layered(lambda name: (found := value.lookup(name)) and capped(found, Cadence.CONVERSATION))
    return capped(value, Cadence.CONVERSATION)


def as_remembered(result: Value, frame: Frame) -> Value:
    """What such a function makes changes no more often than the object that keeps it."""
    is_kept = frame.function is not None and keeps_its_result(frame.function.source)
    return capped(result, Cadence.CONVERSATION, made_in=frame) if is_kept else result


@cache
def keeps_its_result(code: str) -> bool:
    early = _EARLY_RETURN.search(code)
    if early is None:
        return False
    fetched = re.search(rf"\b{early[1]} :?= ((?:self\.|cls\.)?\w+)(?:\.get\(|\[|\n)", code[: early.end()])
    store = fetched[1] if fetched else early[1]
    is_local = "." not in store and re.search(rf"\b{store}\b", code[: code.find(":\n")]) is not None
    is_local |= "." not in store and f"global {store}" not in code and re.search(rf"\b{store} = ", code) is not None
    is_tested = early[1] in early[0].partition("return")[0]
    return is_tested and not is_local and _is_stored(code, store, early.end())


def _is_stored(code: str, name: str, start: int) -> bool:
    at = find_write(code, name, start, len(code))
    return at is not None and re.match(r"(?:\[[^\n]*\])? = ", code[at + len(name) :]) is not None
