"""Jinja templates, evaluated as graphs like any function and never rendered."""

from typing import NamedTuple

from cachelint.documents.placeholders import judged_by_name
from cachelint.documents.templates import BLOCK_PREFIX, USUAL_DELIMITERS, Delimiters, read_template
from cachelint.evaluate.clocks import formatted
from cachelint.evaluate.constants import literal, usual_text
from cachelint.evaluate.files import content_of, locate
from cachelint.evaluate.frames import Code, Frame, Site
from cachelint.evaluate.mappings import as_mapping, entries, field, merged
from cachelint.evaluate.merging import Run, each_option, parts_of
from cachelint.evaluate.objects import MISSING, Arguments, External, Function, Instance, Template
from cachelint.evaluate.origins import derived
from cachelint.evaluate.sequences import items_of, length, unordered
from cachelint.evaluate.strings import joined, map_literals, text_of
from cachelint.model.cadence import Cadence, Change
from cachelint.model.places import BadFile, Place, Problem
from cachelint.model.values import Choice, Const, Group, Items, Record, Unknown, Value
from cachelint.project.outline import Lines, Snippet
from cachelint.syntax.graph import RESULT, Graph
from cachelint.syntax.lowering import lower_template

MAX_INCLUDES = 6
_KEEP = frozenset("trim indent safe e escape string upper lower title capitalize wordwrap list unique replace".split())
_PYTHON_NAMES = {
    "range": "range",
    "dict": "dict",
    "|tojson": "yaml.dump",
    "|reverse": "reversed",
    "|int": "int",
    "@datetime": "datetime.datetime",
}


class _Embedded(Lines):
    """The lines of a template that starts somewhere inside a file."""

    def __init__(self, text: str, home: Place) -> None:
        super().__init__(home.path, text)
        self.home = home

    def place(self, start: int, end: int) -> Place:
        own, home = super().place(start, end), self.home
        first, last = (min(home.line + line - 1, home.end_line) for line in (own.line, own.end_line))
        return home if home.line == home.end_line else Place(home.path, first, own.column, last, own.end_column)


def environment_method(owner: Value, name: str, arguments: Arguments, site: Site) -> Value | None:
    library = _library_object(owner)
    first = arguments.get(0, "name", "source") if name in ("get_template", "from_string") else None
    if first is None or (name == "from_string" and not getattr(library, "name", "").startswith("jinja2")):
        return None
    if name == "from_string":
        return Template(first, True, owner)
    return _named(first, owner, site)


def _named(name: Value, environment: Value | None, site: Site) -> Value | None:
    if isinstance(name, Choice):
        return each_option(name, lambda option: _named(option, environment, site) or MISSING)
    library = _library_object(environment)
    loader = library.given("loader") if isinstance(library, External) else None
    table = loader.arguments.get(0, "mapping") if isinstance(loader, External) and loader.arguments else None
    if isinstance(table, Record) and (text := table.get(usual_text(name) or "")):
        return Template(text, True, environment)
    path = locate(name, site, anywhere=True)
    return Template(content_of(path, site), True, environment) if path else None


class _Block(NamedTuple):
    code: Code
    graph: Graph


class _Context(NamedTuple):
    template: Template
    values: Record
    nesting: int = 0
    blocks: tuple[_Block, ...] = ()  # a child's come ahead of its parent's
    running: tuple[_Block, ...] = ()  # the blocks around this place, innermost last


class TemplateCall(Unknown):
    """A filter, a test, a block, or a tag that names another template."""

    def __init__(self, name: str, context: _Context) -> None:
        super().__init__()
        self.name = name
        self.context = context


def rendered(template: Template, values: Record, site: Site) -> Value:
    return _filled(_Context(template, values), site)


def _filled(context: _Context, site: Site) -> Value:
    def fill(const: Const) -> Run:
        parsed = _parsed(const, context.template.environment, site)
        if parsed is None:
            return (const,)
        code, graph = parsed
        own = (_Block(code, child) for child in graph.children if child.name.startswith(BLOCK_PREFIX))
        output = _output(code, graph, context._replace(blocks=(*context.blocks, *own)), site)
        return (
            Group(parts_of(joined(Const(""), output, site, site)), step=site.passage("the template is filled here")),
        )

    return map_literals(text_of(context.template.text, site), fill)


def _library_object(environment: Value | None) -> Value | None:
    return environment.outside if isinstance(environment, Instance) else environment


def _delimiters(environment: Value | None) -> Delimiters:
    made = _library_object(environment)
    given = {name: literal(made.given(name)) for name in Delimiters._fields} if isinstance(made, External) else {}
    own = Delimiters(**{name: text for name, text in given.items() if text})
    return own if len(set(own[::2])) == len(own[::2]) else USUAL_DELIMITERS  # Jinja refuses equal openings


def _parsed(const: Const, environment: Value | None, site: Site, as_module: bool = False) -> tuple[Code, Graph] | None:
    text, delimiters = str(const.value), _delimiters(environment)
    if not delimiters.occur_in(text) or const.place is None:
        return None
    try:
        graph = site.evaluator.template_graph(
            (text, as_module, delimiters), lambda: lower_template(read_template(text, as_module, delimiters), text)
        )
    except BadFile as error:
        if const.place.path in site.evaluator.loaded:
            site.evaluator.problems.add(Problem(const.place.path, str(error), error.line))
        return None
    site.evaluator.index.sources.text(const.place.path)  # its places count the file's lines, comments and all
    return Code(_Embedded(text, const.place), Snippet(text)), graph


def _output(code: Code, graph: Graph, context: _Context, site: Site) -> Value:
    frame = Frame(site.evaluator, code, graph, lambda name: _variable(name, context, frame))
    frame.caller, frame.call, frame.depth = site.frame, site.index, site.frame.depth
    frame.site = site.evaluator.site_of(site.frame.site, site.index)
    return frame.left_in(RESULT) or Items(())


def _variable(name: str, context: _Context, frame: Frame) -> Value:
    if name in _PYTHON_NAMES:
        return External(_PYTHON_NAMES[name])
    environment = context.template.environment
    filters = environment.lookup("filters") if name[0] == "|" and isinstance(environment, Instance) else None
    if filters and isinstance(own := as_mapping(filters).get(name[1:]), Function):
        return own
    if name[0] in "|?@#" or (name == "super" and context.running):
        return TemplateCall(name, context)
    site = next(frame.at(at) for at, node in enumerate(frame.nodes) if node.data == name and not node.args)
    values = context.values
    shared = environment.lookup("globals") if isinstance(environment, Instance) else None
    for mapping in (values, as_mapping(shared) if shared else Record({})):
        if name in mapping.fields:
            return field(mapping, name, site)
    # Values that cannot be read may well hold a question or a user's name, and are then judged as code is.
    named = [one for one in judged_by_name(name, name, site.place) if one.change != Change.DATA]
    origins = tuple(one._replace(moment=frame) for one in named if one.cadence != Cadence.CONVERSATION)
    unbound = Unknown(origins, name, site.place)
    return unbound if origins or not values.rest else field(values, name, site)


def _block_text(name: str, context: _Context, site: Site) -> Value:
    """The most derived form of a block that is not being filled already, which is also what `super()` means."""
    running = [block.code for block in context.running if block.graph.name == name]
    block = next((one for one in context.blocks if one.graph.name == name and one.code not in running), None)
    if block is None:
        return derived(site, lost=True)
    inside = context._replace(running=(*context.running, block))
    return joined(Const(""), _output(block.code, block.graph, inside, site), site, site)


def _other_template(tag: str, context: _Context, arguments: Arguments, site: Site) -> Value:
    def use(found: Value) -> Value:
        if not isinstance(found, Template):
            # Where a missing parent puts the child's blocks is unknown, but they are still in the prompt.
            names = arguments.all_positional()[1:] if tag == "@extends" else ()
            blocks = [_block_text(f"{BLOCK_PREFIX}{literal(name)}", context, site) for name in names]
            lost = derived(site, lost=True)
            return joined(Const(""), Items((lost, *blocks)), site, site) if blocks else lost
        inner = _Context(found, context.values, context.nesting + 1, context.blocks if tag == "@extends" else ())
        if tag != "@import":
            return _filled(inner, site)
        shares = getattr(arguments.get(1), "value", False)
        return _module(inner if shares else inner._replace(values=Record({})), site)

    name = arguments.get(0) or MISSING
    found = _named(name, context.template.environment, site) if context.nesting < MAX_INCLUDES else None
    return each_option(found, use) if isinstance(found, Choice) else use(found or MISSING)


def _module(context: _Context, site: Site) -> Value:
    text = context.template.text
    parsed = _parsed(text, context.template.environment, site, as_module=True) if isinstance(text, Const) else None
    output = _output(*parsed, context, site) if parsed else None
    names = output.items[-1] if isinstance(output, Items) and output.items else None
    return Instance(None, names.get) if isinstance(names, Record) else derived(site, lost=True)


def template_call(call: TemplateCall, arguments: Arguments, site: Site) -> Value:
    if call.name[0] in "|?":
        return _filter_or_test(call.name, arguments, site)
    context = call.context._replace(values=merged(call.context.values, arguments.keywords()))
    if call.name[0] == "@":
        return _other_template(call.name, context, arguments, site)
    name = context.running[-1].graph.name if call.name == "super" else BLOCK_PREFIX + call.name[1:]
    return _block_text(name, context, site)


def _filter_or_test(spelling: str, arguments: Arguments, site: Site) -> Value:
    name, subject = spelling[1:], arguments.get(0) or Unknown()
    if spelling[0] == "?":
        return Const(True) if name == "defined" and not isinstance(subject, Unknown) else Unknown()
    if name in ("sort", "dictsort"):
        return Items(unordered(entries(as_mapping(subject)) if name == "dictsort" else items_of(subject, site)))
    if name == "random":
        return Unknown((site.origin(Change.RANDOM),), site.label, site.place)
    if name == "join":
        return joined(arguments.get(1) or Const(""), subject, site, site)
    if name in ("length", "count"):
        return length(subject, site)
    if name in ("default", "d"):
        return subject if subject is not MISSING else arguments.get(1) or subject
    if "date" in name or "strftime" in name or "time" in name:
        return formatted(derived(site, subject), usual_text(arguments.get(1)))
    if name in ("map", "select", "selectattr", "reject", "rejectattr"):
        return Items(items_of(subject, site))
    return subject if name in _KEEP else derived(site, subject)
