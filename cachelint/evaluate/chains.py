"""Fills a framework's prompt templates, and passes a value through the steps ahead of a model."""

from functools import partial

from cachelint.evaluate.components import Component, Linked, component_of, components_of
from cachelint.evaluate.constants import is_none, literal, number, usual_text
from cachelint.evaluate.files import content_of, locate, parsed, path_text
from cachelint.evaluate.frames import Site
from cachelint.evaluate.mappings import as_mapping, field, merged
from cachelint.evaluate.merging import Run, each_option, is_string, parts_of
from cachelint.evaluate.objects import Arguments, Bound, External, Function, Opaque, Template, options_of
from cachelint.evaluate.origins import guessed, rewritten
from cachelint.evaluate.retrieval import is_a_retriever
from cachelint.evaluate.sequences import items_of, leaves, map_items
from cachelint.evaluate.strings import brace_formatted
from cachelint.evaluate.templates import rendered
from cachelint.evaluate.window_sizes import LARGE_CAP
from cachelint.knowledge.frameworks import link_telling_a_model
from cachelint.model.cadence import Change
from cachelint.model.places import Step
from cachelint.model.values import Choice, Const, Count, Group, Items, Lazy, Record, Tag, Text, Unknown, Value, force

TOKENS_PER_MESSAGE = 250
STEP_KINDS = ("template", "trimmer", "passthrough", "assignment", "mapping", "function")
MAX_NESTING = 8


class Variables(Arguments):
    """The values of a template's placeholders. One that is not given is unknown text."""

    def __init__(self, values: Record, site: Site) -> None:
        super().__init__()
        self.record = values
        self.site = site

    def get(self, position: int | None = None, *names: str) -> Value | None:
        if not names:
            return None
        found = field(self.record, names[0], self.site)
        if names[0] in self.record.fields:
            return found
        return Unknown(lambda: getattr(found, "origins", ()), names[0], self.site.place)


def method_result(receiver: Value, name: str, arguments: Arguments, site: Site) -> Value | None:
    """What a link or a template's method gives. None if the receiver has no such method."""
    component = next(iter(components_of(receiver)), None)
    if name == "to_messages" and isinstance(receiver, Items):
        return receiver
    if component is None:
        link = link_telling_a_model(name)
        if link and type(receiver) in (Unknown, Opaque) and not site.evaluator.methods_named(name):
            return Linked(Component(*link, "model", arguments, site, receiver), site)
        return None
    framework = component.framework
    if name in framework.links:
        return Linked(Component(framework, framework.links[name], component.kind, arguments, site, receiver), site)
    if component.kind not in STEP_KINDS:
        return None
    given = arguments.get(0, "input") or arguments.keywords()
    if name in framework.templates.get("to-messages", ()):
        return through(receiver, given, site)
    if name in framework.templates.get("to-text", ()):
        made = through(receiver, given, site)
        return _as_text(made, site) if component.entry.get("role") in (None, "user") else made
    return None


def _as_text(messages: Value, site: Site) -> Value:
    def content(message: Value) -> Value:
        return Group(parts_of(message.get("content") or Unknown())) if isinstance(message, Record) else message

    return Text(map_items(items_of(messages, site), content))


def is_callable(value: Value) -> bool:
    return isinstance(value, Function | Bound) or (isinstance(value, External) and not value.name.endswith(")"))


def through(step: Value, given: Value, site: Site, depth: int = 0) -> Value:
    """What one step of a chain makes of its input."""
    step = force(step)
    if isinstance(step, Choice):
        return each_option(step, lambda option: through(option, given, site, depth + 1))
    if isinstance(step, Record):
        return _fanned(step, given, site, depth)
    if isinstance(step, Function | Bound):
        return site.evaluator.call(step, Arguments([given], starred=[Unknown()]), site, given)
    component = component_of(step) if depth < MAX_NESTING else None
    if component and component.arguments and (found := _through_component(component, given, site, depth)):
        return found
    if isinstance(step, External) and step.name == "operator.itemgetter()" and step.arguments:
        return field(as_mapping(given), literal(step.arguments.get(0)) or "*", site)
    label = getattr(step, "label", "")
    is_search = any(map(is_a_retriever, options_of(step)))
    passed_on = guessed(site, [Unknown(), given], Tag.RETRIEVED) if is_search else guessed(site, [given])
    return Unknown(passed_on, label, getattr(step, "place", None))


def _fanned(steps: Record, given: Value, site: Site, depth: int) -> Record:
    def made(name: str) -> Value:
        value, place = through(steps.fields[name], given, site, depth + 1), steps.places.get(name)
        if place is None or isinstance(value, Items | Record):
            return value
        bound = (Step(place, f"what is found becomes `{name}`"),)
        return rewritten(value, lambda one: one._replace(via=one.via + bound) if one.tag == Tag.RETRIEVED else one)

    return Record({name: Lazy(partial(made, name)) for name in steps.fields}, steps.place)


def _through_component(component: Component, given: Value, site: Site, depth: int) -> Value | None:
    assert component.arguments is not None
    kind, first = component.kind, component.get(0)
    if kind == "template":
        return Items(_messages(component, as_mapping(given) if not is_string(given) else _only(given), site, depth))
    if component.base:
        return through(component.base, given, site, depth + 1)
    if kind == "chain" and component.entry is component.framework.data.get("pipe"):
        for step in component.arguments.positional:
            given = through(step, given, site, depth + 1)
        return given
    if kind == "trimmer":
        return trimmed(component, given, site)
    if kind == "values":
        return merged(as_mapping(given), component.arguments.keywords())
    if kind == "assignment":
        return merged(as_mapping(given), _fanned(component.arguments.keywords(), given, site, depth))
    if kind in ("mapping", "function"):
        return through(first or component.arguments.keywords(), given, site, depth + 1)
    return given if kind == "passthrough" else None


def _only(text: Value) -> Record:
    """A template with one placeholder takes its value bare."""
    return Record({}, rest=(Items((Unknown(), text), "tuple"),))


def trimmed_now(made: Value, site: Site) -> Value:
    """A trimmer that is given its messages gives them back cut. Without them it is a step of a chain."""
    component = component_of(made) if isinstance(made, External) else None
    messages = component.get(0, *component.entry["messages"]) if component and component.kind == "trimmer" else None
    return trimmed(component, messages, site) if component and messages else made


def trimmed(trimmer: Component, messages: Value, site: Site) -> Value:
    cap = trimmer.get(None, *trimmer.entry["size"])
    size = number(cap)
    counts_messages = getattr(trimmer.get(None, "token_counter"), "name", "") == "len"
    kept = size if counts_messages or size is None else size / TOKENS_PER_MESSAGE
    if cap is None or usual_text(trimmer.get(None, "strategy")) == "first":
        return messages
    return Items(_windowed(items_of(messages, site), kept, trimmer.site or site))


def _windowed(items: Run, kept: float | None, site: Site) -> Run:
    if kept is not None and kept >= LARGE_CAP:
        return items
    assumption = f"`{site.label}` keeps fewer than {LARGE_CAP} messages" if kept is None else None
    window = (site.origin(Change.WINDOW)._replace(assumption=assumption),)
    return tuple(Group((item,), origins=window) if isinstance(item, Group | Choice) else item for item in items)


def _messages(template: Component, values: Record, site: Site, depth: int) -> Run:
    entry, spelling = template.entry, template.framework.templates
    if template.arguments is None or depth > MAX_NESTING:
        return (Unknown(label=site.label, place=site.place, lost=True),)
    bound = template.arguments.keywords() if entry.get("binds") else template.get(None, spelling.get("partials", ""))
    values = _with_partials(values, as_mapping(bound), site) if bound else values
    if template.base:
        return items_of(through(template.base, values, site, depth + 1), site)
    is_jinja = usual_text(template.get(None, spelling.get("dialect", ""))) in ("jinja2", "mustache")
    if "examples" in entry:
        return _with_examples(template, values, site, depth)
    source = template.get(0, *entry.get("messages", entry.get("text", ()))) or Unknown()
    if "file" in entry:
        source = _from_file(source, entry["file"], template.site or site)
    if "messages" not in entry:
        content = _as_text(through(source, values, site, depth + 1), site) if components_of(source) else None
        return (Record({"role": Const(entry["role"]), "content": content or filled(source, values, site, is_jinja)}),)

    def message(item: Value) -> Value:
        item = force(item)
        if isinstance(item, Choice):
            return Choice(tuple(Group((message(option),)) for option in item.options), item.key)
        if inner := component_of(item):
            if inner.kind == "placeholder":
                size = inner.get(None, *inner.entry["size"])
                items = _placeholder(literal(inner.get(0, *inner.entry["text"])) or "", template, values, site)
                return Group(items if is_none(size) else _windowed(items, number(size), inner.site or site))
            return Group(_messages(inner, values, site, depth + 1)) if inner.kind == "template" else item
        if isinstance(item, Items) and len(item.items) == 2:
            role, text = map(force, item.items)
            if literal(role) == "placeholder":
                return Group(_placeholder((literal(text) or "").strip("{}"), template, values, site))
            return Record({"role": role, "content": filled(text, values, site, is_jinja)}, item.place)
        # A dict is a template too. A message object, whose role comes with its class, is sent as it is.
        if isinstance(item, Record) and "role" not in item.places:
            return item
        text = filled(item, values, site, is_jinja)
        return Record({"role": Const("user"), "content": text}) if is_string(item) else text

    return map_items(items_of(source, site), message)


def _from_file(name: Value, kind: str, site: Site) -> Value:
    path = locate(path_text(name), site)
    text = content_of(path, site) if path else Unknown(label=site.label, place=site.place)
    return text if kind == "text" else as_mapping(parsed(text, kind, site)).get("template") or Unknown()


def _with_examples(template: Component, values: Record, site: Site, depth: int) -> Run:
    form, examples = template.get(None, "example_prompt") or Unknown(), template.get(None, "examples")
    if examples is None:
        # A selector searches with the input.
        shots: Run = (Unknown(guessed(site, [Unknown(), *values.fields.values()], Tag.RETRIEVED), "the examples"),)
    else:
        shots = map_items(
            items_of(examples, site), lambda example: Group(items_of(through(form, example, site, depth + 1), site))
        )
    if "role" not in template.entry:
        return shots
    prefix, suffix = (filled(template.get(None, name) or Const(""), values, site) for name in ("prefix", "suffix"))
    text = Text((*parts_of(prefix), *parts_of(_as_text(Items(shots), site)), *parts_of(suffix)))
    return (Record({"role": Const(template.entry["role"]), "content": text}),)


def _with_partials(values: Record, partials: Record, site: Site) -> Record:
    """A partial that is a function runs each time the template is filled."""

    def value(name: str) -> Value:
        given = partials.get(name) or Unknown()
        return site.evaluator.call(given, Arguments(), site, name) if is_callable(given) else given

    def later(name: str) -> Value:
        return Lazy(lambda: value(name))

    fields = {name: later(name) for name in partials.fields} | dict(values.fields)
    return Record(fields, values.place, values.places, values.rest)


def _placeholder(name: str, template: Component, values: Record, site: Site) -> Run:
    if name in template.framework.templates.get("scratch", ()):
        return ()
    given = Variables(values, site).get(None, name) or Unknown()
    if isinstance(given, Unknown):
        return (Group((Unknown(lambda: given.origins, f"{name} {given.label}", given.place),), Count.MANY),)
    return items_of(given, site)


def filled(content: Value, values: Record, site: Site, is_jinja: bool = False) -> Value:
    """Text, content blocks or messages, with their placeholders filled."""
    content = force(content)
    if isinstance(content, Items):
        return Items(map_items(content.items, lambda block: filled(block, values, site, is_jinja)), place=content.place)
    if isinstance(content, Record):
        inner = {
            key: filled(content.fields[key], values, site, is_jinja)
            for key in ("text", "content")
            if key in content.fields
        }
        return Record({**content.fields, **inner}, content.place, content.places, content.rest, content.origins)
    if isinstance(content, Opaque) and content.default and is_string(force(content.default)):
        content = force(content.default)
    if not any(is_string(leaf) for option in options_of(content) for leaf in leaves((option,))):
        return content
    if is_jinja:
        return rendered(Template(content, True), values, site)
    return brace_formatted(content, Variables(values, site), site)
