"""Recognises the objects of a framework among values: agents, models, templates and their parts."""

from typing import NamedTuple

from cachelint.evaluate.frames import Site
from cachelint.evaluate.hierarchy import outside_bases
from cachelint.evaluate.objects import Arguments, External, Instance, Opaque, options_of
from cachelint.evaluate.origins import origins_of
from cachelint.knowledge.frameworks import Framework, object_named, owner_of, piping_framework
from cachelint.knowledge.library import Entry
from cachelint.model.values import Items, Unknown, Value, force


class Component(NamedTuple):
    framework: Framework
    entry: Entry
    kind: str
    arguments: Arguments | None  # None where only its class is known
    site: Site | None  # the call that made it
    base: Value | None = None  # of a link: the object whose method made it
    instance: Instance | None = None  # where the project subclasses it, or sets attributes on it

    def get(self, position: int | None, *names: str) -> Value | None:
        return self.arguments.get(position, *names) if self.arguments else None


class Linked(External):
    """What a method of a framework's object, or an operator on it, makes of it."""

    __slots__ = ("component",)

    def __init__(self, component: Component, site: Site) -> None:
        base = component.base
        name = f"{component.framework.packages[0]}.{component.kind}()"
        super().__init__(name, None, component.arguments, site, lambda: origins_of(base) if base else ())
        self.component = component


def component_of(value: Value) -> Component | None:
    value = force(value)
    instance = value if isinstance(value, Instance) else None
    made = instance.outside if instance else value
    if isinstance(made, Linked):
        return made.component
    if isinstance(made, External):
        known = object_named(made.name[:-2]) if made.name.endswith("()") else None
        if known:
            return Component(*known, known.entry["kind"], made.arguments, made.site, None, instance)
    for base in outside_bases(instance.cls) if instance and instance.cls else ():
        if known := object_named(base.name):
            arguments, site = getattr(made, "arguments", None), getattr(made, "site", None)
            return Component(*known, known.entry["kind"], arguments, site, None, instance)
    return None


def components_of(value: Value | None) -> list[Component]:
    """The components among the options of a value."""
    options = options_of(force(value)) if value else []
    return [found for option in options if (found := component_of(option))]


def distinct(components: list[Component]) -> list[Component]:
    """One for each kind of object and place where it is made."""
    return list({(id(one.entry), one.site and one.site.place): one for one in components}.values())


def piped(left: Value, right: Value, site: Site) -> Value | None:
    """`left | right`, in a framework that chains its steps so."""
    for side in (*options_of(left), *options_of(right)):
        made = side.outside if isinstance(side, Instance) else side
        framework = owner_of(made.name) if isinstance(made, External) and "()" in made.name else None
        if framework and "pipe" in framework.data:
            return _chain(framework, left, right, site)
    framework = piping_framework()
    if getattr(left, "name", "") == "operator.itemgetter()":
        return _chain(framework, left, right, site)
    if framework.names_a_model(site.operand_site(1).text) and all(
        any(type(option) in (Unknown, Opaque) for option in options_of(side)) for side in (left, right)
    ):
        return _chain(framework, left, right, site)
    return None


def _chain(framework: Framework, left: Value, right: Value, site: Site) -> Value:
    entry = framework.data["pipe"]
    return Linked(Component(framework, entry, entry["kind"], Arguments([left, right]), site), site)


def summed(left: Value, right: Value, site: Site) -> Value | None:
    """`left + right` of a template, which is a template with the messages of both."""
    template = component_of(left) if isinstance(left, External) else None
    if template is None or template.kind != "template":
        return None
    parts = Items((left, *(right.items if isinstance(right, Items) else (right,))))
    return Linked(Component(template.framework, {"messages": ()}, "template", Arguments([parts]), site), site)
