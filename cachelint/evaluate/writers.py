"""Tells by text alone whether code may write an attribute, so that most calls and loops need not be entered."""

import re
from typing import cast

from cachelint.evaluate.hierarchy import methods_of
from cachelint.evaluate.objects import Class, Instance
from cachelint.evaluate.stores import writes
from cachelint.project.searches import all_matches

_HANDED_ON = re.compile(r"self\.(\w+)(?=\.\w+\(|[,)])")
_WALKED = re.compile(r"self\.(\w+)(?::\n|\[-?\d\]\n)")
_METHOD_CALL = re.compile(r"\.(\w+)\(")
_OWN_CALL = re.compile(r"self\.(\w+)\(")
_CALLS_DEEP = 2


def may_write(code: str, instance: Instance, name: str) -> bool:
    """Whether running some code may write an attribute, itself or through the object's methods."""
    cls = instance.cls
    if "." + name in code or cls is None or "super()" in code:
        return True
    if ("writers", name) not in cls.cache:
        cls.cache["writers", name] = _writers(cls, name)
    writers = cast(set[str], cls.cache["writers", name])
    return not writers.isdisjoint(all_matches(_METHOD_CALL, code)) or ("self" not in code and "\n" in code)


def _writers(cls: Class, name: str) -> set[str]:
    methods, spelling = methods_of(cls), "self." + name
    users = [method for method in methods if spelling in method.source]
    names = {method.name for method in users if writes(method, spelling) or _lets_go_of(method.source, name)}
    for _ in range(_CALLS_DEEP if names else 0):
        names |= {method.name for method in methods if not names.isdisjoint(all_matches(_OWN_CALL, method.source))}
    return names


def _lets_go_of(code: str, name: str) -> bool:
    """Whether code calls a method of an attribute, passes it to a call, or may edit its elements."""
    stores_items = "] = " in code or "] += " in code
    return name in all_matches(_HANDED_ON, code) or (stores_items and name in all_matches(_WALKED, code))
