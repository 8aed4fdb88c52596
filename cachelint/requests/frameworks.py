"""Recognises a call as the building or the running of a framework's agent, and gives the requests it stands for."""

from collections.abc import Iterator

from cachelint.evaluate.calls import arguments_at, callees
from cachelint.evaluate.components import Component, components_of
from cachelint.evaluate.constants import literal
from cachelint.evaluate.frames import Site
from cachelint.evaluate.hierarchy import outside_bases
from cachelint.evaluate.objects import Arguments, Class, External, Opaque, options_of
from cachelint.evaluate.sequences import items_of, leaves
from cachelint.knowledge.frameworks import Framework, frameworks, is_listed, object_named, reads_of
from cachelint.knowledge.library import Entry
from cachelint.knowledge.sdks import body_keys
from cachelint.model.values import Items, Record, Unknown, Value, force
from cachelint.project.index import Index
from cachelint.project.outline import Outline
from cachelint.requests.assembly import Submission
from cachelint.requests.framework_anchors import Usage, may_use_a_framework
from cachelint.requests.framework_body import Body
from cachelint.requests.framework_lookup import made_by_methods
from cachelint.requests.framework_options import worth_judging
from cachelint.requests.framework_plan import Plan
from cachelint.requests.framework_reading import Reader
from cachelint.requests.framework_sends import through_library
from cachelint.requests.sends import sdk_submissions
from cachelint.syntax.graph import Op

MAX_MEMBERS = 12


class Frameworks:
    def __init__(self, index: Index) -> None:
        self.index = index

    def anchors(self, outline: Outline) -> Iterator[int]:
        if not may_use_a_framework(outline):
            return
        for framework in frameworks():
            yield from Usage(framework, self.index).anchors(outline)

    def submissions(self, site: Site) -> list[Submission]:
        function = site.operand_site(0)
        found = _built(site)
        if function.node.op == Op.ATTR and not found:
            receiver, method = function.operand(0), function.node.data
            found = _run(site, receiver, method) or _run_of_unknown(site, receiver, method)
        return found if found and found[0].api else _run(site, site.operand(0), "__call__") or found

    def sends(self, site: Site) -> list[Submission]:
        """An SDK's sends, some of which pass through a library that adds to them."""
        return [through_library(submission, site) for submission in sdk_submissions(site)]


def _built(site: Site) -> list[Submission]:
    if not any(_is_constructor(option) for option in callees(site)):
        return []
    found: list[Submission] = []
    for component in components_of(site.frame.value(site.index))[:1]:
        members = _members(component)[:1] if component.kind == "team" else []
        found += _submissions(component.framework, site, component.kind == "call", (members or [component])[0], {})
    return found


def _is_constructor(callee: Value) -> bool:
    names = outside_bases(callee) if isinstance(callee, Class) else [callee] if isinstance(callee, External) else []
    return any((known := object_named(one.name)) and is_listed(known.entry) for one in names)


def _run(site: Site, receiver: Value, method: str) -> list[Submission]:
    for option in options_of(receiver):
        classes = outside_bases(option) if isinstance(option, Class) else [option]
        for known in (object_named(one.name.removesuffix("()")) for one in classes if isinstance(one, External)):
            if known and known.entry["kind"] == "runner" and (run := known.framework.run_of(method, "runner")):
                return _submissions(known.framework, site, True, None, run)
    found: list[Submission] = []
    for component in worth_judging(components_of(receiver)):
        if run := component.framework.run_of(method, component.kind):
            for member in _members(component) if component.kind == "team" else [component]:
                found += _submissions(component.framework, site, True, member, run)
    return found


def _run_of_unknown(site: Site, receiver: Value, method: str) -> list[Submission]:
    """A model of unknown class is told by its name or by its messages. Any other receiver is asked of the callers."""
    unknown = [option for option in options_of(receiver) if type(option) in (Unknown, Opaque)]
    candidates = [one for one in frameworks() if unknown and method in one.run_methods]
    in_use = [one for one in candidates if Usage(one, site.evaluator.index).importers]
    for framework in in_use:
        pattern, run = framework.data.get("unknown-models"), framework.run_of(method, "model")
        is_named = framework.names_a_model(site.operand_site(0).operand_site(0).text)
        is_telling = method in framework.data.get("telling-methods", ())
        first = arguments_at(site).get(0, *body_keys("messages")) if pattern and run else None
        is_list = first is not None and not isinstance(first, Record)
        if run and is_list and ((is_named and (is_telling or _takes_no_own(site))) or _holds_messages(first)):
            return _submissions(
                framework, site, True, Component(framework, {}, "model", Arguments(), site, receiver), run
            )
    return [Submission(Record({}, rest=tuple(unknown)), "", site.place)] if in_use else []


def _takes_no_own(site: Site) -> bool:
    """Whether no class of the project has a method of the name that is called."""
    return not site.evaluator.methods_named(site.operand_site(0).node.data)


def _holds_messages(value: Value | None) -> bool:
    members = map(force, leaves(value.items)) if isinstance(value, Items) else ()
    return any(isinstance(one, Record) and "role" not in one.places and literal(one.get("role")) for one in members)


def _members(team: Component) -> list[Component]:
    found: list[Component] = []
    for entry in team.entry["members"] if team.site else ():
        assert team.site is not None
        given = team.get(None, entry["from"])
        listed = [one for leaf in leaves(items_of(given, team.site)) for one in components_of(leaf)] if given else []
        made = [] if listed else made_by_methods(team.site, entry["decorator"])
        found += listed or [one for value in made for one in components_of(value)]
    return found[:MAX_MEMBERS]


def _submissions(
    framework: Framework, site: Site, is_run: bool, component: Component | None, run: Entry
) -> list[Submission]:
    found: list[Submission] = []
    pick, options = 0, 1
    while pick < options:
        plan = Plan(framework, site, pick)
        reader = Reader(plan, arguments_at(site), site)
        if component and component.kind == "template":
            plan.steps.append(site.frame.value(site.index))
        elif component:
            reader.take(component)
        reader.apply(reads_of(run))
        if plan.has_model or plan.is_agent or not is_run:
            found += Body(plan, is_run).submissions()
        pick, options = pick + 1, plan.options
    return found
