"""Methods that Python runs where no call is written: for a store, an index, an operator or a `with`."""

import re
from collections.abc import Sequence
from functools import partial

from cachelint.evaluate.frames import Site
from cachelint.evaluate.hierarchy import member
from cachelint.evaluate.objects import Arguments, Function, Instance
from cachelint.evaluate.properties import properties_of
from cachelint.model.values import Value
from cachelint.project.searches import occurs

_INDEXES = re.compile(r"self\.\w+(?:\[|\.get\()")
_OPERATORS = {"+": "add", "|": "or", "/": "truediv", "&": "and"}


def _result(owner: Value, names: Sequence[str], given: list[Value], site: Site) -> Value | None:
    """What the first of these methods returns that an object's class defines."""
    for name in names:
        if isinstance(owner, Instance) and owner.cls and isinstance(method := member(owner.cls, name), Function):
            return site.evaluator.call(method, Arguments([owner, *given]), site)
    return None


def item_of(owner: Value, key: Value, site: Site) -> Value | None:
    """Only a container's `__getitem__` is run. One that hands the key on costs much and tells little."""
    method = member(owner.cls, "__getitem__") if isinstance(owner, Instance) and owner.cls else None
    is_direct = isinstance(method, Function) and occurs(_INDEXES, method.source)
    return site.evaluator.call(method, Arguments([owner, key]), site) if method and is_direct else None


def entered(site: Site) -> Value:
    manager = site.operand(0)
    return _result(manager, ("__enter__", "__aenter__"), [], site) or manager


def operated(left: Instance, right: Value, site: Site) -> Value | None:
    name = _OPERATORS.get(site.node.data.rstrip("="))
    names = (f"__i{name}__", f"__{name}__")[not site.node.data.endswith("=") :]
    return _result(left, names, [right], site) if name else None


def with_attribute_set(owner: Instance, name: str, value: Value, store: Site) -> Instance:
    """An edit in place runs no setter, but changes what the getter hands out."""
    found = properties_of(owner.cls).get(name) if owner.cls else None
    if found and store.node.data[1]:
        return owner.with_attribute(found.behind or name, value)
    if found and found.setter:
        return _after(found.setter, owner, [value], store)
    return owner.with_attribute(name, value)


def with_item_set(owner: Instance, key: Value, value: Value, store: Site) -> Instance:
    method = member(owner.cls, "__setitem__") if owner.cls else None
    return _after(method, owner, [key, value], store) if isinstance(method, Function) else owner


def _after(method: Function, owner: Instance, given: list[Value], store: Site) -> Instance:
    run = partial(store.evaluator.enter, store, method, Arguments([owner, *given]))
    return owner.after(run, lambda name: f"self.{name}" in method.source)
