"""The values of parameters, and what annotations say of values that are otherwise unknown."""

import re

from cachelint.evaluate.constants import is_none, literal
from cachelint.evaluate.frames import Frame, Site
from cachelint.evaluate.hierarchy import allows_few_values, inherits
from cachelint.evaluate.merging import each_option, join
from cachelint.evaluate.objects import Arguments, Class, External, Function, Instance, Opaque, options_of
from cachelint.evaluate.origins import capped, origins_of, part_of
from cachelint.evaluate.recursion import as_its_own_calls_pass_it
from cachelint.knowledge.frameworks import held_attribute
from cachelint.knowledge.names import ends_with, mentions
from cachelint.knowledge.spellings import any_spelling, spellings
from cachelint.model.cadence import Cadence, Change
from cachelint.model.values import ABSENT, Choice, Count, Group, Items, Lazy, Record, Tag, Unknown, Value
from cachelint.project.searches import all_matches
from cachelint.syntax.graph import NO_NODE, Op

_SHAPES = {"dict": "mapping", "mapping": "mapping", "mutablemapping": "mapping", "str": "text", "int": "text"}
_LISTS = ("list", "sequence", "iterable", "tuple", "deque", "collection")
_SETS = ("set", "frozenset", "abstractset")
_OF_INTEGERS = re.compile(r"\[int\]")
_INJECTED = re.compile(rf"{any_spelling('dependencies')}\(([\w.]*)")
_TYPED_AS_A_REQUEST = re.compile(r"(\w++): [\w.]*Request\b")
_WRAPPERS = ("optional", "union", "annotated", "final", "classvar")


def parameter(site: Site) -> Value:
    frame, name = site.frame, site.node.data
    written, position = _declaration(frame, site.index)
    arguments = frame.arguments
    if arguments is not None:
        if written.startswith("**"):
            named = {declared for declared, _ in frame.graph.parameters}
            passed = arguments.keywords(site.place)
            fields = {key: value for key, value in passed.fields.items() if key not in named}
            return Record(fields, passed.place, passed.places, passed.rest)
        if written.startswith("*"):
            return Items(arguments.all_positional()[position:], "tuple")
        given = arguments.get(position, name)
        if isinstance(given, Items | Choice) and _OF_INTEGERS.search(_written(site)[0]):
            given = _in_one_order(given)
        if type(given) is Items and frame.depth == 0 and frame.caller:
            return as_its_own_calls_pass_it(given, site, position)
        if given is not None:
            return _passed(given, site)
        if not arguments.may_hold_more and site.node.args[1] != NO_NODE:
            return (
                capped(site.operand(1), Cadence.PROCESS) if site.operand_site(1).node.op == Op.CALL else site.operand(1)
            )
    return _unbound(site, written)


def _passed(given: Value, site: Site) -> Value:
    if type(given) is Choice and ABSENT in (options := options_of(given)):
        return join([site.operand(1) if option is ABSENT else option for option in options])
    return _as_declared(given, site)


def _in_one_order(integers: Value) -> Value:
    """Small integers come out of a set in the same order in every process."""
    if isinstance(integers, Choice):
        return each_option(integers, _in_one_order)
    if isinstance(integers, Items) and integers.kind == "set":
        return Items(integers.items, "list", integers.place)
    return integers


def _declaration(frame: Frame, index: int) -> tuple[str, int | None]:
    position: int | None = 0
    for written, node in frame.graph.parameters:
        if node == index:
            return written, position
        position = None if written.startswith("*") or position is None else position + 1
    return "", None


def _unbound(site: Site, written: str) -> Value:
    """A parameter that no known call binds is a symbol. In a constructor it is what the project passes."""
    frame, evaluator = site.frame, site.evaluator
    function = frame.function
    has_default = site.node.args[1] != NO_NODE
    origin = site.origin(Change.DATA, tag=Tag.USER) if _comes_with_a_web_request(site) else site.origin(None)
    symbol = Opaque((origin,), site, frame.lazy(site.node.args[1]) if has_default else None)
    if written.startswith("**"):
        return Record({}, site.place, rest=(symbol,))
    if provided := _provided(site):
        return provided
    own = _as_declared(symbol, site)
    if function and function.name == "__init__" and frame.caller is None and not isinstance(own, Instance):
        position = _declaration(frame, site.index)[1]
        supplied = evaluator.callers.supplied_to(function, site.node.data, position - 1 if position else None)
        if supplied:
            symbol.default = Lazy(lambda: join([*supplied, site.operand(1)] if has_default else supplied))
            return join([*(value for value in supplied if not is_none(value)), own])
    return own


def _provided(parameter: Site) -> Value | None:
    """The text that a dependency of a route makes for each request. Any other kind is known by its annotation."""
    annotation, default = _written(parameter)
    injected = _INJECTED.search(annotation + default)
    is_text = injected and injected[1].isidentifier() and annotation.removeprefix("Annotated[").startswith("str")
    provider = parameter.frame.free(injected[1]) if injected and is_text else None
    if not isinstance(provider, Function) or _comes_with_a_web_request(parameter):
        return None
    return parameter.evaluator.call(provider, Arguments(starred=[Unknown()]), parameter)


def _written(parameter: Site) -> list[str]:
    """Its annotation and its default."""
    return [parameter.frame.at(at).text if at != NO_NODE else "" for at in parameter.node.args]


def _comes_with_a_web_request(parameter: Site) -> bool:
    function, library = parameter.frame.function, parameter.evaluator.library
    if function is None:
        return False
    if not library.route.search(function.decorators):
        name = parameter.node.data
        is_request = (
            name in spellings("web-request-parameters")
            or name in all_matches(_TYPED_AS_A_REQUEST, function.header)
            or any(f"{name}.{part}" in function.source for part in spellings("web-request-parts"))
        )
        return bool(is_request and re.search(library.web_request.replace("REQUEST", name), function.source))
    annotation, default = _written(parameter)
    if injected := _INJECTED.search(annotation + default):
        provider = parameter.frame.free(injected[1]) if injected[1].isidentifier() else None
        return ends_with(injected[1], "user") or mentions(getattr(provider, "header", ""), "credentials")
    if re.search(rf"if {parameter.node.data} not in [(\[{{]", function.source):
        return False  # it is checked against a few fixed values
    return not allows_few_values(annotation, parameter.frame.free)


def _as_declared(value: Value, parameter: Site) -> Value:
    return value if parameter.node.args[0] == NO_NODE else typed(value, parameter, parameter.operand_site(0))


def typed(value: Value, site: Site, annotation: Site) -> Value:
    """An unknown value, as the kind of thing that its annotation names."""
    if type(value) not in (Unknown, Opaque):
        return value
    assert isinstance(value, Unknown)
    return _as_type(value, site, annotation) or value


def _as_type(value: Unknown, site: Site, annotation: Site) -> Value | None:
    node = annotation.node
    if node.op == Op.BINARY:
        return _as_type(value, site, annotation.operand_site(0)) or _as_type(value, site, annotation.operand_site(1))
    if node.op == Op.LIST:
        return _as_type(value, site, annotation.operand_site(0)) if node.args else None
    head = annotation.operand_site(0) if node.op == Op.INDEX else annotation
    word = head.text.strip("\"'").rpartition(".")[2].lower()
    inner = annotation.operand_site(1) if node.op == Op.INDEX else None
    if word in _WRAPPERS:
        return _as_type(value, site, inner) if inner else None
    if word in _SHAPES:
        default = getattr(value, "default", None)
        shaped = Opaque(lambda: value.origins, site, default, getattr(value, "shape", "") or _SHAPES[word])
        shaped.label, shaped.place, shaped.lost = value.label, value.place, value.lost
        return shaped
    if word in _LISTS or word in _SETS:
        element = part_of(value, "*")
        is_small = inner is not None and inner.text == "int"
        known = (_as_type(element, site, inner) if inner and word != "tuple" else None) or element
        kind = "set" if word in _SETS and not is_small else "list"
        return Items((Group((known,), Count.MANY),), kind, site.place) if word != "tuple" else None
    if word in ("any", "bool", "float", "callable", "none", "literal", "object", "bytes"):
        return None
    named = annotation.frame.value(head.index)
    if (quoted := literal(named)) is not None:
        named = annotation.frame.free(quoted.replace("Optional[", "").partition("|")[0].strip(" ]"))
    if word == "type" and inner:
        named = annotation.frame.value(inner.index)
        return named if isinstance(named, Class) else None
    if inner and isinstance(named, External) and (attribute := held_attribute(named.name)):
        held = _as_type(part_of(value, attribute), site, inner)
        return Instance(None, {attribute: held}.get, outside=value)
    return _instance_of(options_of(named)[0], value, site)


def _instance_of(named: Value, value: Unknown, site: Site) -> Value | None:
    if isinstance(named, Class) and not inherits(named, *spellings("dict-classes"), "Enum"):
        return site.evaluator.some_instance(named, site, value)
    if isinstance(named, External) and (
        site.evaluator.is_client_type(named.name) or ends_with(named.name, "retriever")
    ):
        return External(named.name + "()", None, None, site, lambda: origins_of(value))
    return None
