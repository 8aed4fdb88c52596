"""The properties of a class, through which code reaches an attribute under another name."""

import re
from typing import NamedTuple, cast

from cachelint.evaluate.hierarchy import methods_of
from cachelint.evaluate.objects import Class, Function

_HANDS_OUT = re.compile(r"\breturn self\.(\w+)[\s#]*\Z")


class Property(NamedTuple):
    behind: str | None = None  # the attribute that the getter returns as it is
    setter: Function | None = None


def properties_of(cls: Class) -> dict[str, Property]:
    if Property not in cls.cache:
        found: dict[str, Property] = {}
        for method in methods_of(cls):
            if ".setter" in method.decorators:
                found[method.name] = found.get(method.name, Property())._replace(setter=method)
            elif "@property" in method.decorators:
                found[method.name] = Property(behind[1] if (behind := _HANDS_OUT.search(method.source)) else None)
        cls.cache[Property] = found
    return cast(dict[str, Property], cls.cache[Property])


def names_of(cls: Class | None, attribute: str) -> list[str]:
    """An attribute's own name, and those of the properties that hand it out."""
    properties = properties_of(cls) if cls else {}
    return [attribute, *(name for name, found in properties.items() if found.behind == attribute)]
