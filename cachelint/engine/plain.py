"""Results as JSON, and back into the named tuples and enums that they were."""

import json
from collections.abc import Callable
from functools import cache
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

_Reviver = Callable[[Any], Any]


def to_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), check_circular=False)


def revived[Shape](shape: type[Shape], plain: object) -> Shape:
    value: Shape = _reviver(shape)(plain)  # type: ignore[arg-type]
    return value


@cache
def _reviver(shape: Any) -> _Reviver:
    if shape in (str, int, float, bool):
        return _unchanged
    origin, arguments = get_origin(shape), get_args(shape)
    if origin is UnionType:
        (present,) = set(arguments) - {NoneType}
        inner = _reviver(present)
        return lambda plain: None if plain is None else inner(plain)
    if origin is tuple and arguments[-1] is ...:
        each = _reviver(arguments[0])
        return lambda plain: tuple(map(each, plain))
    if origin is None and not issubclass(shape, tuple):
        return shape  # type: ignore[no-any-return]  # an enum
    make = shape._make if origin is None else tuple
    fields = [_reviver(field) for field in arguments or get_type_hints(shape).values()]
    if all(field is _unchanged for field in fields):
        return make
    return lambda plain: make([field(item) for field, item in zip(fields, plain, strict=True)])


def _unchanged(plain: object) -> object:
    return plain
