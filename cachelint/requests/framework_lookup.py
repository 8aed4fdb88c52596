"""Finds what belongs to a framework's object but is written elsewhere: in a subclass, a decorator or a file."""

import re
from collections.abc import Iterator
from itertools import islice

from cachelint.evaluate.calls import arguments_at
from cachelint.evaluate.components import Component
from cachelint.evaluate.files import content_of, locate, parsed
from cachelint.evaluate.frames import Site
from cachelint.evaluate.hierarchy import lineage, member, methods_of
from cachelint.evaluate.mappings import as_mapping, merged
from cachelint.evaluate.merging import is_string, join
from cachelint.evaluate.objects import MISSING, Arguments, Bound, Class, Function, Instance
from cachelint.evaluate.origins import origins_of
from cachelint.evaluate.sequences import items_of
from cachelint.knowledge.library import Entry
from cachelint.knowledge.spellings import spellings
from cachelint.model.cadence import Cadence, Change
from cachelint.model.values import Const, Items, Origin, Record, Value
from cachelint.project.outline import Outline
from cachelint.requests.schedules import calls_in
from cachelint.syntax.graph import NO_NODE, Op

MAX_WRITES = 4
_TARGET = re.compile(r"([\w.]+)\s*(?::[^=\n]*)?=\s*$")
_STATE_KEY = re.compile(r"""state\[["']([\w:]+)""")
_INITIAL = re.compile(r"not in [\w.]*state|if not [\w.]*state|is None")


def full_arguments(component: Component) -> Arguments | None:
    """What the framework's own constructor gets, once a subclass and a file of settings have had their say."""
    arguments, site, instance = component.arguments, component.site, component.instance
    if arguments is None or site is None:
        return None
    if instance and instance.cls:
        arguments = _passed_up(instance, instance.cls, arguments, site)
    if "config" in component.entry and (config := _configured(component.entry["config"], arguments, site)):
        spread = merged(config, arguments.keywords())
        return Arguments(arguments.positional, arguments.named, spread, arguments.starred, arguments.places)
    return arguments


def _passed_up(instance: Instance, cls: Class, arguments: Arguments, site: Site) -> Arguments:
    constructors = dict.fromkeys(member(ancestor, "__init__") for ancestor in lineage(cls))
    for constructor in (one for one in constructors if isinstance(one, Function)):
        bare = Instance(cls, lambda _: None)
        frame = site.evaluator.enter(site, constructor, arguments.after(bare), instance.same)
        calls = frame.sites(Op.CALL) if frame else ()
        upward = next((call for call in calls if call.operand_site(0).text.endswith(".__init__")), None)
        if upward is None:
            break
        site, arguments = upward, arguments_at(upward).without(0 if upward.text.startswith("super") else 1)
    return arguments


def set_on(instance: Instance, name: str) -> Value | None:
    """An argument that is given as an attribute instead: set on the object, or declared by a subclass."""
    if instance.cls is None:
        return instance.lookup(name)
    declared = member(instance.cls, name)
    return declared if declared is not MISSING and is_string(declared) else None


def _configured(config: Entry, arguments: Arguments, site: Site) -> Record | None:
    """A table of settings: given as a dict, or read from the file that a class attribute stands for."""
    given, function = arguments.get(None, config["argument"]), site.frame.function
    key = re.search(rf"""self\.{config["attribute"]}\[["'](\w+)""", site.text)
    if isinstance(given, Record) or not (key and function and function.owner):
        return as_mapping(given) if given else None
    declared = member(function.owner, config["attribute"])
    path = locate(declared if is_string(declared) else Const(config["file"]), site)
    table = as_mapping(parsed(content_of(path, site), "yaml", site)).get(key[1]) if path else None
    return as_mapping(table or given or Const(None))


def _assigned_to(agent: Site) -> re.Match[str] | None:
    text = agent.frame.code.snippet.text
    return _TARGET.search(text, text.rfind("\n", 0, agent.node.start) + 1, agent.node.start)


def registered_with(agent: Site, decorator: str) -> Iterator[Value]:
    """What a decorator of the agent is called on, as in `name.decorator(function)`. A loop gives one for each pass."""
    frame, target = agent.frame, _assigned_to(agent)
    if target is None or (spelled := f"{target[1]}.{decorator}(") not in frame.code.snippet.text:
        return
    for call in calls_in(frame, (decorator,)):
        node = call.node
        if not call.text.startswith(spelled) or not arguments_at(call).positional:
            continue
        if node.scope == agent.node.scope:
            yield call.operand(1)
        elif node.scope != NO_NODE and (loop := frame.at(node.scope)).node.args[0] != NO_NODE:
            yield Items(items_of(loop.operand(0), loop.operand_site(0)))


def decorated_with(agent: Site, decorator: str) -> Iterator[Function]:
    """The functions under `@name.decorator`, where `name` is what the agent is assigned to."""
    frame, target = agent.frame, _assigned_to(agent)
    if target is None:
        return
    spelled = f"{target[1]}.{decorator}"
    for made in frame.sites(Op.FUNCTION):
        is_ours = spelled in frame.graph.children[made.node.data[0]].decorators
        if is_ours and isinstance(function := frame.value(made.index), Function):
            yield function
    if frame.function:
        return
    evaluator = agent.evaluator
    for outline, found in evaluator.index.search("@" + spelled, re.compile(rf"@{re.escape(spelled)}\b")):
        statement = outline.at(found.start())
        if statement and statement.kind == "def" and found.start() < statement.header:
            held = evaluator.scope(outline.path).lookup(target[1], statement.start)
            is_same = outline.path == frame.code.path or getattr(held, "place", None) == agent.place
            if is_same and isinstance(function := evaluator.definition(outline, statement), Function):
                yield function


def assigned_globally(site: Site, setting: str) -> list[Value]:
    """What the project may assign to an attribute of a framework's global object, as one value."""
    evaluator, values = site.evaluator, []
    writes = evaluator.index.search(setting, re.compile(rf"{re.escape(setting)} ?=(?!=)"))
    for outline, found in islice(writes, MAX_WRITES):
        spot = evaluator.callers.spot_around(outline, found.start() + 1, Op.SET_ATTR)
        if spot and (write := evaluator.callers.site((spot,))):
            values.append(write.operand(1))
    return [join(values)] if values else []


def decorator_text(function: Function) -> str:
    """The decorators of a function with their arguments."""
    if function.closure is None or function.parsed is None:
        return function.decorators
    text = function.parsed[0].snippet.text
    header = text.find(f"def {function.name}(", function.parsed[1].start)
    return text[text.rfind("@", 0, header) : header]


def made_by_methods(site: Site, decorator: str) -> list[Value]:
    """What the sibling methods with this decorator return."""
    function = site.frame.function
    if function is None or function.owner is None:
        return []
    owner = site.evaluator.some_instance(function.owner, site)
    methods = [one for one in methods_of(function.owner) if re.search(rf"@{decorator}\b", one.decorators)]
    return [site.evaluator.call(Bound(method, Arguments([owner])), Arguments(), site) for method in methods]


def _steps_of(callback: Value, arguments: Arguments, site: Site, op: int) -> list[Site]:
    frame = site.evaluator.enter(site, callback, arguments, callback) if isinstance(callback, Function) else None
    return [step for step in frame.sites(op) if step.node.scope == frame.scope] if frame else []


def handed_to(method: str, callback: Value, arguments: Arguments, site: Site) -> list[Value]:
    """What a callback passes to a method of the request that it is given."""
    calls = _steps_of(callback, arguments, site, Op.CALL)
    return [
        call.operand(1) for call in calls if call.operand_site(0).text.endswith("." + method) and call.node.args[1:]
    ]


def stored_by(callback: Value, arguments: Arguments, site: Site) -> list[Value]:
    """What a callback puts in the place of the messages of the request that it is given."""
    writes = _steps_of(callback, arguments, site, Op.SET_ATTR)
    stored = [write.operand(1) for write in writes if re.match(r"[\w.]+\.(?:contents|messages)\b", write.text)]
    copies = [
        call
        for call in _steps_of(callback, arguments, site, Op.CALL)
        if call.operand_site(0).text.endswith(spellings("request-copiers"))
    ]
    return stored + [messages for call in copies if (messages := arguments_at(call).get(None, "messages"))]


def state_keys(site: Site) -> set[str]:
    index = site.evaluator.index
    return {key for path in index.files_with("state[") for key in _STATE_KEY.findall(index.outline(path).text)}


def state_writes(site: Site, pattern: str, key: str = "") -> list[tuple[Outline, re.Match[str]]]:
    writes = re.compile(pattern.replace("{key}", re.escape(key)))
    index = site.evaluator.index
    outlines = [index.outline(path) for path in index.files_with("state[")]
    return [
        (outline, found)
        for outline in outlines
        for found in writes.finditer(outline.text)
        if outline.code.startswith(found[0][:3], found.start())
    ][:MAX_WRITES]


def state_origins(site: Site, pattern: str, key: str, tools: set[str]) -> tuple[Origin, ...]:
    """What changes one entry of a session's state: a tool that writes it, or a callback that stores a clock."""
    origins: list[Origin] = []
    callers = site.evaluator.callers
    for outline, found in state_writes(site, pattern, key):
        statement, place = outline.at(found.start()), outline.place(found.start(), found.end())
        before = outline.text[statement.start : found.start()] if statement else ""
        if statement is None or statement.kind != "def" or _INITIAL.search(before):
            continue
        if "context" not in before.lower() and statement.name not in tools:
            continue
        assumption = f"`{statement.name}` runs between the requests of a conversation"
        spot = callers.spot_around(outline, found.start() + 1, Op.SET_ITEM)
        stored = [write.operand(2)] if spot and (write := callers.site((spot,))) else []
        volatile = [one for one in origins_of(*stored) if one.change in (Change.CLOCK, Change.RANDOM)]
        for origin in volatile:
            cadence = Cadence.CALL if origin.cadence is None else origin.cadence
            origins.append(origin._replace(moment=None, cadence=cadence, assumption=assumption))
        if not volatile and ("tool" in before.lower() or statement.name in tools):
            origins.append(Origin(Change.STATE, place, key, None, Cadence.CALL, assumption=assumption))
    return tuple(origins)
