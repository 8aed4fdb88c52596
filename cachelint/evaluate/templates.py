"""Jinja templates, evaluated as graphs like any function and never rendered."""

from cachelint.documents.placeholders import judged_by_name
from cachelint.documents.templates import read_template
from cachelint.evaluate.clocks import formatted
from cachelint.evaluate.constants import usual_text
from cachelint.evaluate.files import content_of, locate
from cachelint.evaluate.frames import Code, Frame, Site
from cachelint.evaluate.mappings import as_mapping, entries, field, merged
from cachelint.evaluate.merging import Run, each_option, parts_of
from cachelint.evaluate.objects import MISSING, Arguments, External, Instance, Template
from cachelint.evaluate.origins import derived
from cachelint.evaluate.sequences import items_of, length, unordered
from cachelint.evaluate.strings import joined, map_literals, text_of
from cachelint.model.cadence import Change
from cachelint.model.places import BadFile, Place, Problem
from cachelint.model.values import Choice, Const, Group, Items, Record, Unknown, Value
from cachelint.project.outline import Lines, Snippet
from cachelint.syntax.graph import RESULT
from cachelint.syntax.lowering import lower_template

MAX_INCLUDES = 6
_KEEP = frozenset("trim indent safe e escape string upper lower title capitalize wordwrap list unique replace".split())
_PYTHON_NAMES = {"range": "range", "dict": "dict", "|tojson": "yaml.dump", "|reverse": "reversed", "|int": "int"}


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
    library = owner.outside if isinstance(owner, Instance) else owner
    first = arguments.get(0, "name", "source") if name in ("get_template", "from_string") else None
    if first is None or (name == "from_string" and not getattr(library, "name", "").startswith("jinja2")):
        return None
    if name == "from_string":
        return Template(first, True, owner)
    return _named(first, owner, site)


def _named(name: Value, environment: Value | None, site: Site) -> Value | None:
    if isinstance(name, Choice):
        return each_option(name, lambda option: _named(option, environment, site) or MISSING)
    path = locate(name, site, anywhere=True)
    return Template(content_of(path, site), True, environment) if path else None


def rendered(template: Template, values: Record, site: Site, nesting: int = 0) -> Value:
    def render(const: Const) -> Run:
        text = str(const.value)
        if "{" not in text or const.place is None:
            return (const,)
        try:
            graph = site.evaluator.template_graph(text, lambda: lower_template(read_template(text), text))
        except BadFile as error:
            if const.place.path in site.evaluator.loaded:
                site.evaluator.problems.add(Problem(const.place.path, str(error), error.line))
            return (const,)
        site.evaluator.index.sources.text(const.place.path)  # its places count the file's lines, comments and all
        code = Code(_Embedded(text, const.place), Snippet(text))
        frame = Frame(site.evaluator, code, graph, lambda name: _variable(name, template, values, frame, nesting))
        frame.caller, frame.call, frame.depth = site.frame, site.index, site.frame.depth
        frame.site = site.evaluator.site_of(site.frame.site, site.index)
        output = frame.value(graph.exits[RESULT]) if RESULT in graph.exits else Items(())
        return (Group(parts_of(joined(Const(""), output, site, site)), step=site.step("the template is filled here")),)

    return map_literals(text_of(template.text, site), render)


class TemplateCall(Unknown):
    """A filter, a test or an include."""

    def __init__(self, name: str, template: Template, values: Record, nesting: int) -> None:
        super().__init__()
        self.name = name
        self.template = template
        self.values = values
        self.nesting = nesting


def _variable(name: str, template: Template, values: Record, frame: Frame, nesting: int) -> Value:
    if name in _PYTHON_NAMES:
        return External(_PYTHON_NAMES[name])
    if name[0] in "|?@":
        return TemplateCall(name, template, values, nesting)
    site = next(frame.at(at) for at, node in enumerate(frame.nodes) if node.data == name and not node.args)
    environment = template.environment
    shared = environment.lookup("globals") if isinstance(environment, Instance) else None
    for mapping in (values, as_mapping(shared) if shared else Record({})):
        if name in mapping.fields:
            return field(mapping, name, site)
    origins = tuple(origin._replace(moment=frame) for origin in judged_by_name(name, name, site.place))
    unbound = Unknown(origins, name, site.place)
    return unbound if origins or not values.rest else field(values, name, site)


def template_call(call: TemplateCall, arguments: Arguments, site: Site) -> Value:
    name, subject = call.name[1:], arguments.get(0) or Unknown()
    if call.name == "@include":
        found = _named(subject, call.template.environment, site) if call.nesting < MAX_INCLUDES else None
        if not isinstance(found, Template):
            return derived(site, lost=True)
        return rendered(found, merged(call.values, arguments.keywords()), site, call.nesting + 1)
    if call.name[0] == "?":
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
