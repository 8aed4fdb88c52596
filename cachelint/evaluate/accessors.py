"""Methods that Python runs for a plain store: the setter of a property, and `__setitem__`."""

from cachelint.evaluate.frames import Site
from cachelint.evaluate.hierarchy import member
from cachelint.evaluate.objects import Arguments, Function, Instance
from cachelint.evaluate.properties import properties_of
from cachelint.model.values import Lazy, Value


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
    def run() -> Value:
        frame = store.evaluator.enter(store, method, Arguments([owner, *given]))
        return frame.value(frame.graph.exits["self"]) if frame and "self" in frame.graph.exits else owner

    after = Lazy(run)

    def lookup(name: str) -> Value | None:
        made = after.get() if f"self.{name}" in method.source else owner
        return (made if isinstance(made, Instance) else owner).lookup(name)

    return owner.layered(lookup)
