"""Makes objects, and reads their attributes."""

import re
from functools import partial
from itertools import takewhile

from cachelint.evaluate.ambient import ambient_attribute
from cachelint.evaluate.clocks import COARSE_PARTS, STEADY_PARTS, slowed, stopped
from cachelint.evaluate.constants import is_none, literal, usual_text
from cachelint.evaluate.effort import SHORT_LOOK
from cachelint.evaluate.files import path_attribute
from cachelint.evaluate.frames import Frame, Site
from cachelint.evaluate.hierarchy import (
    allows_few_values,
    bases_of,
    body_of,
    field_names,
    inherits,
    is_abstract,
    is_made_of_fields,
    lineage,
    member,
    methods_of,
    outside_bases,
    shows_its_fields,
    subclasses,
)
from cachelint.evaluate.list_classes import ELEMENTS, first_elements, is_a_list
from cachelint.evaluate.mappings import TEXT_KEYS, as_spoken_by, field
from cachelint.evaluate.merging import each_option, is_spliced, is_string, join
from cachelint.evaluate.namespaces import as_functions_leave_it
from cachelint.evaluate.objects import (
    MISSING,
    Arguments,
    Bound,
    Class,
    External,
    FilePath,
    Function,
    Instance,
    Module,
    Opaque,
    Super,
    Template,
)
from cachelint.evaluate.origins import capped, derived, has_tag, origins_of, part_of, rewritten
from cachelint.evaluate.scopes import module_attribute
from cachelint.evaluate.sequences import map_items
from cachelint.evaluate.suspects import Suspicion, first_and_likeliest, suspicion_of_member
from cachelint.evaluate.validators import model_validators, validated
from cachelint.evaluate.writers import CONSTRUCTORS
from cachelint.knowledge.library import marker_fields
from cachelint.knowledge.spellings import any_spelling, spellings
from cachelint.model.cadence import Cadence
from cachelint.model.values import ABSENT, Choice, Const, Count, Group, Items, Record, Tag, Unknown, Value
lazy from cachelint.evaluate.object_data import attributes_of

MAX_OVERRIDES = 3
MAX_HOST_LINES = 200  # the objects of a longer constructor would take the steps that the prompt needs
_FIELD_MAKERS = re.compile(rf"\.{any_spelling('field-makers')}\(\)$")


def instantiate(cls: Class, arguments: Arguments | None, site: Site, outside: Value | None = None) -> Value:
    """An object of the class. Without arguments, nothing is known of how it was made."""
    if arguments is not None:
        if inherits(cls, *spellings("dict-classes")):
            return arguments.keywords(site.place)
        if inherits(cls, "Enum"):
            return _as_a_member(arguments.get(0) or derived(site), site)
        if cls.label.endswith("Template") and "{{" in _opening_text(first := arguments.get(0)) and first:
            return Template(first, True)
        if bases := outside_bases(cls):
            if site.evaluator.library.records.get(bases[0].name) and not methods_of(cls):
                return site.evaluator.call(bases[0], arguments, site)  # a library's message under another name
            if bases[0].name == "dict" and all(method.name == "__missing__" for method in methods_of(cls)):
                return site.evaluator.call(bases[0], arguments, site)  # it only fills the gaps in a template
            outside = External(bases[0].name + "()", None, arguments, site, lambda: origins_of(*arguments.values()))
        if inherits(cls, ".NamedTuple"):
            outside = None
    bare = Instance(cls, lambda name: _field(cls, name, arguments, site, outside), outside=outside)
    bare.exact = arguments is not None
    built = bare
    for name in (*CONSTRUCTORS, *(model_validators(cls) if arguments else ())):
        built = _constructed(built, cls, name, arguments if name == "__init__" else Arguments(), site)
    return built


def _as_a_member(value: Value, site: Site) -> Value:
    site.evaluator.enum_members.add(value)
    return value


def _opening_text(value: Value | None) -> str:
    parts = getattr(value, "parts", (value,))
    return (literal(parts[0]) or "") if parts else ""


def _constructed(before: Instance, cls: Class, name: str, arguments: Arguments | None, site: Site) -> Instance:
    def run() -> Frame | None:
        constructor = member(cls, name)
        if not isinstance(constructor, Function):
            return None
        if arguments is None:
            return site.evaluator.root_frame(constructor, before)
        return site.evaluator.enter(site, constructor, arguments.after(before), before)

    return before.after(run, lambda attribute: attribute in _assigned_attributes(cls) or attribute == ELEMENTS)


def _assigned_attributes(cls: Class) -> set[str]:
    if "assigned" not in cls.cache:
        code = "".join(method.source for method in methods_of(cls))
        cls.cache["assigned"] = set(re.findall(r"self\.(\w+)\b(?!\()", code))
    found = cls.cache["assigned"]
    assert isinstance(found, set)
    return found


def _field(cls: Class, name: str, arguments: Arguments | None, site: Site, outside: Value | None) -> Value | None:
    """A field of a dataclass or a model: what was passed for it, or its default."""
    if name == ELEMENTS and arguments is not None and is_a_list(cls):
        return first_elements(cls, Arguments() if isinstance(member(cls, "__init__"), Function) else arguments, site)
    names = field_names(cls)
    if name not in names:
        return None
    constructor = member(cls, "__init__")
    has_own_constructor = isinstance(constructor, Function) and not outside_bases(cls)
    position: int | None = names.index(name)
    if has_own_constructor and isinstance(constructor, Function) and f"{name}={name}" in constructor.source:
        has_own_constructor, position = False, None  # a helper is handed the argument, and stores it
    given = None if arguments is None or has_own_constructor else arguments.get(position, name)
    if given is not None and given is not ABSENT:
        return validated(given, cls, name, site)
    declared = member(cls, name)
    if isinstance(declared, Function):
        return None
    default = _default(declared, site)
    alias = declared.given(*spellings("field-aliases")) if isinstance(declared, External) else None
    is_blank_setting = _is_blank(default) and inherits(cls, *spellings("settings-classes"))
    if is_blank_setting or (literal(alias) or "").isupper():
        return Opaque((), site, default)  # an environment variable may set it
    if arguments is None and _is_blank(default) and not shows_its_fields(cls) and not outside_bases(cls):
        return None  # no field, but an attribute for subclasses to fill in
    if has_own_constructor or (arguments is not None and not arguments.may_hold_more):
        return default
    if isinstance(default, Instance) or hasattr(default, "items") or isinstance(default, Record):
        return default if isinstance(default, Instance) else _open_container(default, name, site, outside)
    part = part_of(outside, name) if isinstance(outside, Unknown) and not _is_one_of_a_few(cls, name) else Unknown()
    found = Opaque(
        lambda: part.origins if outside or arguments else getattr(default, "origins", ()),
        site,
        default,
        getattr(default, "shape", ""),
    )
    found.label = name
    is_self = arguments is None and outside is None and is_made_of_fields(cls)
    supplied = site.evaluator.callers.supplied_to(cls, name, names.index(name)) if is_self else []
    if supplied:
        found.default = join([*supplied, default])
    return join([*(value for value in supplied if not is_none(value)), found])


def _is_one_of_a_few(cls: Class, name: str) -> bool:
    code, statement = cls.outline.code, cls.statement
    declared = (code.find(f"{gap}{name}: ", statement.start, statement.end) for gap in " \t")
    annotations = (code[at : code.find("\n", at)].partition(": ")[2] for at in declared if at >= 0)
    return any(allows_few_values(annotation, cls.outer.module.lookup) for annotation in annotations)


def _open_container(default: Value, name: str, site: Site, outside: Value | None) -> Value:
    """A list or dict field of an object that was made elsewhere, and may have been given anything."""
    part = part_of(outside, name) if isinstance(outside, Unknown) else Unknown()
    part.label, part.place = name, getattr(default, "place", None)
    if isinstance(default, Items) and default.kind == "set" and not default.items:
        return Items((Group((part,), Count.MANY),), "set", default.place)
    if isinstance(default, Items) and outside and len(default.items) == 1 and is_spliced(default.items[0]):
        # It is only declared, with the type of its elements.
        return Items(map_items(default.items, lambda one: _as_declared(part_of(part, "*"), one, site)), default.kind)
    return default if getattr(default, "items", None) or getattr(default, "fields", None) else part


def _as_declared(element: Unknown, declared: Value, site: Site) -> Value:
    if isinstance(declared, Instance) and declared.cls:
        return site.evaluator.some_instance(declared.cls, site, element)
    if type(declared) not in (Unknown, Opaque):
        return declared
    shaped = Opaque(lambda: element.origins, site, None, getattr(declared, "shape", ""))
    shaped.label, shaped.place = element.label, element.place
    return shaped


def _default(declared: Value, site: Site) -> Value:
    if not (isinstance(declared, External) and declared.arguments and _FIELD_MAKERS.search(declared.name)):
        return declared
    factory = declared.arguments.get(None, *spellings("field-factories"))
    if factory and declared.site:
        return capped(site.evaluator.call(factory, Arguments(), _made_for(declared.site, site)), Cadence.CONVERSATION)
    return declared.arguments.get(0, "default") or Unknown(label=declared.label, place=declared.place)


def _made_for(declaration: Site, construction: Site) -> Site:
    """The declaration's node, as if it were run where the object is made."""
    frame = declaration.frame.loop_pass(declaration.frame.scope, MISSING, lambda _: MISSING)
    frame.parent, frame.caller, frame.call = None, construction.frame, construction.index
    return Site(frame, declaration.node, declaration.index)


def attribute(owner: Value, name: str, site: Site) -> Value:
    evaluator = site.evaluator
    if isinstance(owner, Instance):
        return _of_instance(owner, name, site)
    if isinstance(owner, External):
        if owner.name in spellings("ambient"):
            return ambient_attribute(site)
        return evaluator.external(f"{owner.name}.{name}", owner, site)
    if isinstance(owner, Choice):
        return each_option(owner, lambda option: attribute(option, name, site))
    if isinstance(owner, Record):
        found = field(owner, name, site)
        return Unknown(label=site.label, place=site.place) if found is MISSING else found
    if isinstance(owner, (Module, Class, Super)):
        found = _of_namespace(owner, name, site)
        if found is MISSING:
            return derived(site, lost=True)
        return found if isinstance(owner, Super) else as_functions_leave_it(found, owner, name, site)
    if is_none(owner):
        return MISSING
    if isinstance(owner, FilePath):
        return path_attribute(owner, name, site)
    if isinstance(owner, Function) and name in ("__name__", "__doc__"):
        return evaluator.describe(owner, name)
    if isinstance(owner, Unknown):
        part = part_of(owner, name, site)
        if name == "app":  # a web request's application is the same for every request
            return rewritten(part, lambda origin: None if origin.tag == Tag.USER else origin)
        return slowed(part) if name in COARSE_PARTS else stopped(part) if name in STEADY_PARTS else part
    return owner if name == "value" and is_string(owner) else derived(site, owner)


def _of_namespace(owner: Module | Class | Super, name: str, site: Site) -> Value:
    if isinstance(owner, Module):
        return module_attribute(site.evaluator, owner, name)
    if isinstance(owner, Class):
        found = member(owner, name)
        if isinstance(found, External) and found.name == "enum.auto()":
            found = Const(name.lower(), found.place)  # as in a `StrEnum`; in any other it need only be distinct
        if found and is_string(found) and inherits(owner, "Enum", "Flag"):
            _as_a_member(found, site)
        is_bound = isinstance(found, Function) and "classmethod" in found.decorators
        return Bound(found, Arguments([owner])) if is_bound else _inherited(owner, name, found, site)
    receiver = owner.receiver
    cls = receiver.cls if isinstance(receiver, Instance) and receiver.cls else owner.after
    return _inherited(cls, name, _bound(member(cls, name, owner.after), receiver, cls, site), site, "()")


def _inherited(cls: Class, name: str, found: Value, site: Site, call: str = "") -> Value:
    bases = outside_bases(cls) if found is MISSING else []
    return site.evaluator.inherited(f"{bases[0].name}{call}.{name}", site) if bases else found


def _of_instance(owner: Instance, name: str, site: Site) -> Value:
    cls = owner.cls
    own = body.lookup(name) if cls and (body := body_of(cls)).has(name) else None
    if not isinstance(own, Function) and (found := owner.lookup(name)) is not None:
        if name == "content" and site.frame.code.sorts_by_role and (role := _role_of(owner, site)):
            found = as_spoken_by(role, found, site)
        return _with_its_marker(owner, name, found, site) if name in TEXT_KEYS else found
    if cls:
        if name == "__class__":
            return cls
        if name == "__dict__":
            return attributes_of(owner, site)
        found = member(cls, name)
        if not owner.exact and (
            found is MISSING or isinstance(found, Function) or is_string(found) or _is_blank(found)
        ):
            hosted = _of_the_host(owner, cls, name, site) if found is MISSING else None
            found = hosted or _with_overrides(owner, cls, name, found, site)
        else:
            found = _bound(_default(found, site), owner, cls, site)
        if found is not MISSING:
            return found
        if not isinstance(owner.outside, External) and outside_bases(cls):
            return _inherited(cls, name, found, site, "()")
    return attribute(owner.outside, name, site) if owner.outside else derived(site, lost=True)


def _role_of(message: Instance, site: Site) -> Const | None:
    """The role that a message has unless a setting gives it another. One that is read off a reply is the model's."""
    role = message.lookup("role")
    if not isinstance(role, Choice) and (text := usual_text(role)):
        return Const(text)
    origins = site.evaluator.effort.glance(lambda: role.origins, SHORT_LOOK) if type(role) is Unknown else None
    return Const("assistant") if has_tag(origins or (), Tag.REPLY) else None


def _with_its_marker(block: Instance, name: str, text: Value, site: Site) -> Value:
    """The text of an object that stands for a block, read as it would be from a dict."""
    for key in marker_fields():
        marker = block.lookup(key) if block.cls and key in field_names(block.cls) else None
        if isinstance(marker, Record) and marker.place:
            return field(Record({name: text, key: marker}, places={key: marker.place}), name, site)
    return text


def _with_overrides(owner: Instance, cls: Class, name: str, found: Value, site: Site) -> Value:
    """A member of an object that may be of a subclass."""
    is_stub = found is MISSING or _is_blank(found) or (isinstance(found, Function) and is_abstract(found))
    options = [] if is_stub else [_bound(found, owner, cls, site)]
    is_text = is_string(found)
    if not name.startswith("__") and (is_stub or is_text or len(site.evaluator.methods_named(name)) > 1):
        overriding = [child for child in subclasses(cls) if _overrides(child, cls, name)]
        rank = partial(suspicion_of_member, name=name)
        if not is_stub and (len(overriding) > MAX_OVERRIDES or is_text):
            overriding = [child for child in overriding if rank(child) == Suspicion.HAS_A_SOURCE]
        for child in first_and_likeliest(overriding, MAX_OVERRIDES, rank):
            receiver = site.evaluator.narrowed(owner, child, site)
            options.append(_bound(member(child, name), receiver, child, site))
    return found if not options and literal(found) == "" else join(options)


def _of_the_host(mixin: Instance, cls: Class, name: str, site: Site) -> Value | None:
    """An attribute that a mixin reads, and that the one class which it is mixed into sets."""
    hosts = [] if member(cls, "__init__") is not MISSING else subclasses(cls)
    hosts = [host for host in hosts if cls in bases_of(host)]
    if len(hosts) != 1 or name not in _assigned_attributes(hosts[0]):
        return None
    constructor = member(hosts[0], "__init__")
    is_small = isinstance(constructor, Function) and constructor.line_count <= MAX_HOST_LINES
    return site.evaluator.narrowed(mixin, hosts[0], site).lookup(name) if is_small else None


def _is_blank(declared: Value) -> bool:
    """What a base class declares only for its subclasses to fill in."""
    return is_none(declared) or literal(declared) == ""


def _overrides(child: Class, base: Class, name: str) -> bool:
    """Whether a subclass defines a member anew, itself or through a mixin ahead of its base."""
    ahead = takewhile(lambda ancestor: base not in lineage(ancestor), lineage(child)[1:])
    return any(body_of(one).has(name) for one in (child, *ahead))


def _bound(found: Value, receiver: Value, cls: Class, site: Site) -> Value:
    if not isinstance(found, Function) or "staticmethod" in found.decorators:
        return found
    method = Bound(found, Arguments([cls if "classmethod" in found.decorators else receiver]))
    return site.evaluator.call(method, Arguments(), site) if "property" in found.decorators else method
