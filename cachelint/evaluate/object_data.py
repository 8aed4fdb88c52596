"""An object of the project as a dict or as text."""

import re
from functools import partial

from cachelint.evaluate.constants import is_none, literal, truth
from cachelint.evaluate.frames import Site
from cachelint.evaluate.hierarchy import field_names, lineage, member, methods_of, shows_its_fields
from cachelint.evaluate.instances import attribute
from cachelint.evaluate.merging import each_option
from cachelint.evaluate.objects import Arguments, Instance
from cachelint.evaluate.origins import derived
from cachelint.evaluate.sequences import leaves, map_items
from cachelint.evaluate.strings import text_of
from cachelint.evaluate.writers import CONSTRUCTORS
from cachelint.knowledge.spellings import any_spelling, spellings
from cachelint.model.values import FALSE, Choice, Items, Lazy, Record, Unknown, Value, force
from cachelint.project.searches import all_matches

_EXCLUDED = re.compile(r"^\s+(\w+):[^\n]*Field\([^:]*?\bexclude=True", re.M)
_COMPUTED = re.compile(any_spelling("computed-fields"))
_SET = re.compile(r"\bself\.(\w+)(?::[^=\n]*)? = ")


def printed(instance: Instance, site: Site) -> Value:
    """What `str` gives of an object of the project. A dataclass or a model shows its fields."""
    call_method = site.evaluator.call_method
    made = call_method(instance, "__str__", site) or call_method(instance, "__repr__", site)
    if made is None and instance.exact and instance.cls and shows_its_fields(instance.cls):
        return derived(site, instance, Lazy(lambda: text_of(fields_of(instance, site), site)))
    return made if made and not isinstance(made, Instance) else instance


def fields_of(instance: Instance, site: Site, drops_none: bool = False) -> Record:
    """The dict that `asdict` or `model_dump` gives."""
    names = field_names(instance.cls) if instance.cls else []

    def read(name: str) -> Value:
        return Lazy(lambda: _as_data(attribute(instance, name, site), site, drops_none))

    kept = (name for name in names if not (drops_none and is_none(force(attribute(instance, name, site)))))
    return Record({name: read(name) for name in kept}, site.place)


def attributes_of(instance: Instance, site: Site) -> Record:
    """What `vars` gives: the fields, and what the constructors set. Other code may have set more."""
    assert instance.cls is not None
    constructors = (method.source for method in methods_of(instance.cls) if method.name in CONSTRUCTORS)
    own = {name: Lazy(partial(attribute, instance, name, site)) for name in _SET.findall("".join(constructors))}
    return Record({**fields_of(instance, site).fields, **own}, site.place, rest=(Unknown(),) if own else ())


def model_dumped(instance: Instance, arguments: Arguments, site: Site) -> Record:
    """What a model's own `model_dump` gives: its computed fields too, and none that is excluded."""
    assert instance.cls is not None
    whole = fields_of(instance, site, truth(arguments.get(None, "exclude_none") or FALSE) is True)
    computed = (method.name for method in methods_of(instance.cls) if _COMPUTED.search(method.decorators))
    fields = {**whole.fields, **{name: Lazy(partial(attribute, instance, name, site)) for name in computed}}
    included, excluded = (_names_in(arguments.get(None, option)) for option in ("include", "exclude"))
    for cls in lineage(instance.cls):
        excluded += all_matches(_EXCLUDED, cls.outline.code[cls.statement.start : cls.statement.end])
    if not arguments.named.keys().isdisjoint(spellings("without-defaults")):
        excluded += [name for name in fields if "default_factory" in getattr(member(instance.cls, name), "label", "")]
    return Record(
        {name: fields[name] for name in fields if name not in excluded and name in (included or fields)}, site.place
    )


def _names_in(listed: Value | None) -> list[str]:
    return [name for item in listed.items if (name := literal(force(item)))] if isinstance(listed, Items) else []


def _as_data(value: Value, site: Site, drops_none: bool) -> Value:
    """The models inside a model are dumped with it."""
    if isinstance(value, Choice):
        return each_option(value, lambda option: _as_data(force(option), site, drops_none))
    if isinstance(value, Items) and any(isinstance(force(leaf), Instance | Choice) for leaf in leaves(value.items)):
        dumped = map_items(value.items, lambda item: _as_data(force(item), site, drops_none))
        return Items(dumped, value.kind, value.place)
    if isinstance(value, Instance) and value.exact and value.cls is not None and shows_its_fields(value.cls):
        return fields_of(value, site, drops_none)
    return value
