"""Applies the `reads` of rules/frameworks/ to the arguments of a framework's objects."""

import re
from collections.abc import Callable, Iterable, Iterator

from cachelint.evaluate.chains import STEP_KINDS, is_callable
from cachelint.evaluate.clocks import formatted
from cachelint.evaluate.components import Component, Linked, component_of, components_of
from cachelint.evaluate.constants import is_none, literal, number, truth, usual, usual_text
from cachelint.evaluate.frames import Site
from cachelint.evaluate.mappings import as_mapping
from cachelint.evaluate.objects import Arguments, External, Function, Instance, Opaque, options_of
from cachelint.evaluate.origins import origins_of, rewritten
from cachelint.evaluate.sequences import any_item, items_of, leaves
from cachelint.evaluate.window_sizes import LARGE_CAP
from cachelint.knowledge.frameworks import owner_of, reads_of, shared_reads
from cachelint.knowledge.library import Entry
from cachelint.model.cadence import HISTORY_EDITS, Cadence, Change
from cachelint.model.places import Place
from cachelint.model.values import ABSENT, TRUE, Const, Items, Origin, Record, Tag, Unknown, Value, force
from cachelint.requests.framework_lookup import (
    assigned_globally,
    decorated_with,
    decorator_text,
    full_arguments,
    registered_with,
    set_on,
    state_writes,
)
from cachelint.requests.framework_options import worth_judging
from cachelint.requests.framework_plan import Given, Mark, Plan
from cachelint.requests.timing import Timing

MAX_DEPTH = 12
MAX_PARTS = 24
_TTL = re.compile(r"\d+[mh]")
_COSTLY = ("model", "system", "tools", "messages")  # each gets a budget of its own


class Reader:
    """Reads one set of arguments into a plan. Each `as` of the data is a method here."""

    def __init__(
        self, plan: Plan, arguments: Arguments, site: Site, instance: Instance | None = None, depth: int = 0
    ) -> None:
        self.plan = plan
        self.arguments = arguments
        self.site = site
        self.instance = instance
        self.depth = depth

    def apply(self, reads: Iterable[Entry]) -> None:
        for read in reads if self.depth < MAX_DEPTH else ():
            is_barred = any(self._may_be_on(name) for name in read.get("unless", ()))
            is_barred |= any(self._word(name) in words for name, words in read.get("unless-is", {}).items())
            if not is_barred and ("when" not in read or self._may_be_on(read["when"])):
                action: Callable[[Given], None] = getattr(self, "_as_" + read["as"].replace("-", "_"))
                if read["as"] in _COSTLY:
                    is_prompt = read["as"] == "system"
                    self.site.evaluator.effort.renew(1 if is_prompt else 0.4, is_prompt)
                for given in self._given(read):
                    action(given)

    def take(self, component: Component) -> None:
        """Read another object into the same plan."""
        plan, entry = self.plan, component.entry
        if component.base is not None:
            self._as_model(Given(component.base, {}, self.site.place))
        if component.kind == "agent":
            plan.is_agent, plan.agent = True, (component.site if component.arguments else None) or plan.agent
        if component.kind == "model" and not component.base:
            plan.has_model, plan.has_class, plan.host, plan.base_url = True, True, None, None
        if "host" in entry:
            plan.host, plan.is_compatible = entry["host"], entry.get("compatible", False)
        arguments = full_arguments(component)
        if arguments is None or arguments.may_hold_more or (component.instance and component.instance.cls):
            plan.unresolved.append(arguments.keywords() if arguments else Unknown())
        site = component.site or self.site
        Reader(plan, arguments or Arguments(), site, component.instance, self.depth + 1).apply(reads_of(entry))

    def _get(self, position: int | None, *names: str) -> Value | None:
        attributes = (set_on(self.instance, name) for name in names) if self.instance else ()
        own, passed = next(filter(None, attributes), None), self.arguments.get(position, *names)
        found = (passed or own) if self.instance and self.instance.cls else (own or passed)
        return None if is_none(found) else found

    def _word(self, name: str) -> str:
        """An argument that is a string, or the member of an enum that stands for one."""
        found = self._get(None, name)
        return usual_text(found) or str(getattr(found, "name", "")).rpartition(".")[2].lower()

    def _may_be_on(self, name: str) -> bool:
        found = self._get(None, name)
        return found is not None and truth(found) is not False

    def _given(self, read: Entry) -> Iterator[Given]:
        names = read.get("from", ())
        if "decorator" in read:
            for function in decorated_with(self.site, read["decorator"]):
                is_renewed = read.get("once-unless", "\0") in decorator_text(function)
                yield Given(function, {**read, "once": False} if is_renewed else read, self.site.place)
            yield from (Given(one, read, self.site.place) for one in registered_with(self.site, read["decorator"]))
        elif "assigned" in read:
            yield from (Given(one, read, self.site.place) for one in assigned_globally(self.site, read["assigned"]))
        elif not names and "at" not in read:
            yield Given(TRUE, read, self.site.place)
        elif value := self._get(read.get("at"), *names) or (Const(read["default"]) if "default" in read else None):
            places = self.arguments.keywords().places if self.arguments.spread else self.arguments.places
            place = next((places[name] for name in names if name in places), self.site.place)
            yield Given(self._row(value, place) if read.get("rows") else value, read, place)

    def _row(self, rows: Value, place: Place) -> Value:
        def per_row(origin: Origin) -> Origin:
            is_row = origin.change is None and (origin.tag == Tag.PASS or "*" in origin.path)
            return Origin(Change.DATA, origin.place, "a row of the batch", cadence=Cadence.CALL) if is_row else origin

        self.plan.repeats = True
        return rewritten(any_item(items_of(rows, self.site)), per_row)

    def _picked(self, components: list[Component]) -> Component:
        options = worth_judging(components)
        self.plan.options = max(self.plan.options, len(options))
        return options[min(self.plan.pick, len(options) - 1)]

    def _as_model(self, given: Given) -> None:
        if given.read.get("if-unnamed") and self.plan.model is not None:
            return
        if components := components_of(given.value):
            self.take(self._picked(components))
            return
        plan = self.plan
        plan.has_model = True
        if usual_text(given.value):
            plan.model = given.value
            return
        # Only its parameters are kept, so that callers are asked for it.
        plan.model = Unknown(lambda: tuple(origin for origin in origins_of(given.value) if origin.change is None))
        if not plan.has_class:
            plan.host = None
            plan.unresolved.append(given.value)

    def _as_agent(self, given: Given) -> None:
        if components := components_of(given.value):
            self.take(self._picked(components))
        else:
            self.plan.is_agent = True
            self._as_model(given)

    def _as_host(self, given: Given) -> None:
        self.plan.host = (usual_text(given.value) or "").partition("_")[0] or None

    def _as_base_url(self, given: Given) -> None:
        self.plan.base_url = given.value

    def _as_step(self, given: Given) -> None:
        """Steps count up to the first model. An unknown step is taken for one if named so, or behind a template."""
        plan = self.plan
        if plan.has_model:
            return
        kinds = {component.kind for component in components_of(given.value)}
        is_prompted = any(one.kind == "template" for step in plan.steps for one in components_of(step))
        is_unknown = any(type(option) in (Unknown, Opaque) for option in options_of(given.value))
        is_named = bool(plan.steps) and any(map(plan.framework.names_a_model, _labels(given.value)))
        if kinds & {"model", "agent", "chain"} or ((is_prompted or is_named) and is_unknown and not kinds):
            self._as_model(given)
        else:
            plan.steps.append(given.value)

    def _as_prompt(self, given: Given) -> None:
        """Text for the system prompt, or something that makes all the messages from the agent's state."""
        kinds = {component.kind for component in components_of(given.value)}
        if kinds & {*STEP_KINDS, "chain"} or any(map(is_callable, options_of(given.value))):
            self.plan.steps.append(given.value)
        else:
            self._as_system(given)

    def _as_part(self, given: Given) -> None:
        read = given.read
        if given.value is TRUE and "like" in read:
            self.apply(shared_reads(read["like"]))
            return
        for part in _members(given.value):
            component = component_of(part)
            if "like" in read and (arguments := _as_arguments(part)):
                # Settings that another module builds depend on more than could be followed.
                is_far = (getattr(part, "place", None) or self.site.place).path != self.site.place.path
                if (is_far or arguments.may_hold_more) and not read.get("optional"):
                    self.plan.unresolved.append(part)
                site = getattr(part, "site", None) or self.site
                Reader(self.plan, arguments, site, None, self.depth + 1).apply(shared_reads(read["like"]))
            elif component:
                self.take(component)
            elif isinstance(part, Function) and (wrapped := self._wrapped(part)):
                self.take(wrapped)
                self.plan.unresolved += [part] if "override" in part.source else []
            elif not read.get("optional") and not (isinstance(part, External) and owner_of(part.name)):
                self.plan.unresolved.append(part)

    def _wrapped(self, function: Function) -> Component | None:
        """A function under one of the framework's decorators, as a call of that decorator."""
        framework = self.plan.framework
        for entry in framework.objects:
            names = [call.rpartition(".")[2] for call in entry["calls"] if entry["kind"] == "part"]
            if any(re.search(rf"[@.]{name}\b", function.decorators) for name in names if name.isidentifier()):
                return Component(framework, entry, "part", Arguments([function]), self.site)
        return None

    def _as_deployments(self, given: Given) -> None:
        """A table that gives each public name of a model its real settings."""
        read, asked = given.read, usual_text(self.plan.model)
        rows = [row for row in _members(given.value) if isinstance(row, Record)]
        settings = next((row.get(read["settings"]) for row in rows if usual_text(row.get(read["name"])) == asked), None)
        self._as_part(given._replace(value=settings or Unknown()))

    def _as_system(self, given: Given) -> None:
        if given.read.get("replaces"):
            self.plan.system.clear()
        is_own = given.value is TRUE and "from" not in given.read
        self.plan.system.append(given._replace(value=Unknown(label="the framework's own text")) if is_own else given)

    def _as_clock(self, given: Given) -> None:
        if _is_on(given.value):
            clock = _inserted(given, Change.CLOCK, Cadence.CALL)
            pattern = self._get(None, given.read["format"]) or Const(given.read.get("usual-format", "%X"))
            self.plan.system.append(given._replace(value=formatted(clock, usual_text(pattern))))

    def _as_inserts(self, given: Given) -> None:
        read = given.read
        if _is_on(given.value) and (
            not read.get("if-written") or state_writes(self.site, self.plan.framework.data["state-writes"])
        ):
            inserted = _inserted(given, Change(read["change"]), Cadence[read["cadence"].upper()])
            if "into" in read:
                self.plan.tools.insert(0, inserted)
            else:
                self.plan.system.append(given._replace(value=inserted))

    def _as_tools(self, given: Given) -> None:
        self.plan.runs_tools |= truth(given.value) is not False
        self._as_schema(given)

    def _as_schema(self, given: Given) -> None:
        """Definitions that are sent as tools, with no loop that runs them."""
        if truth(given.value) is not False and getattr(given.value, "name", "") != "str":
            self.plan.tools.append(Unknown(label="built-in tools") if given.value is TRUE else given.value)

    def _as_input(self, given: Given) -> None:
        self.plan.inputs.append(given)

    def _as_messages(self, given: Given) -> None:
        self.plan.messages = given

    def _as_arguments(self, given: Given) -> None:
        """The call's keywords fill the template."""
        self.plan.messages = given._replace(value=self.arguments.keywords() if self.plan.steps else Unknown())

    def _as_retriever(self, given: Given) -> None:
        origin = Origin(Change.DATA, given.place, "the retrieved passages", None, Cadence.CALL)
        passages = Arguments(named={given.read["key"]: Unknown((origin,), origin.label, given.place)})
        self.plan.steps.append(Linked(Component(self.plan.framework, {}, "values", passages, self.site), self.site))

    def _as_variables(self, given: Given) -> None:
        self.plan.variables, self.plan.is_jinja = as_mapping(given.value), given.read.get("dialect") == "jinja"

    def _as_context(self, given: Given) -> None:
        self.plan.context[given.read["from"][0]] = given.value

    def _as_field(self, given: Given) -> None:
        self.plan.fields[given.read.get("key") or given.read["from"][0]] = given

    def _as_processor(self, given: Given) -> None:
        self.plan.processors += [given._replace(value=one) for one in _members(given.value)]

    def _as_history(self, given: Given) -> None:
        if truth(given.value) is False or (given.read.get("if-reused") and not self._is_reused()):
            return
        self.plan.has_history = True
        if isinstance(given.value, Items) or len(options_of(given.value)) > 1:
            self.plan.edits += [origin for origin in origins_of(given.value) if origin.change in HISTORY_EDITS]

    def _is_reused(self) -> bool:
        """Whether the object outlives the run at hand, and is run again."""
        run = self.plan.site
        timing = Timing(run)
        is_kept = timing.cadence(self.site.origin(None))[0] < Cadence.CALL
        return is_kept and bool(timing.loops or run.frame.function) and run.place != self.site.place

    def _as_window(self, given: Given) -> None:
        read = given.read
        if "size" in read and not _is_on(given.value):
            return
        if read.get("if-looped") and not (self._is_reused() and Timing(self.plan.site).loops):
            return
        size = read.get("size") or number(given.value)
        if size is None or size * read.get("messages-each", 1) < LARGE_CAP:
            label = read.get("label") or read["from"][0]
            assumption = f"`{label}` keeps fewer than {LARGE_CAP} messages" if size is None else None
            self.plan.edits.append(Origin(Change.WINDOW, given.place, label, assumption=assumption))

    def _as_marks(self, given: Given) -> None:
        read, value = given.read, given.value
        options = [option for option in options_of(value) if truth(option) is not False]
        if not options:
            return
        if not (_is_on(value) or isinstance(value, Record | External)):
            self.plan.unresolved.append(value)
        config = _as_arguments(options[0]) or Arguments()
        written = self._get(None, read["ttl"]) if "ttl" in read else config.get(None, "ttl", "retention") or value
        ttl = read.get("lifetime") or usual_text(written)
        switch = config.get(None, read["newest-unless-off"]) if "newest-unless-off" in read else None
        for on in read["on"]:
            if on != "newest" or getattr(switch, "value", None) is not False:
                self.plan.marks.append(Mark(on, given, ttl if ttl and _TTL.fullmatch(ttl) else None))

    def _as_marks_up_to(self, given: Given) -> None:
        last = number(given.value)
        if last is None:
            self.plan.unresolved.append(given.value)
        else:
            self.plan.marks.append(Mark("up-to", given, None, int(last)))

    def _as_points(self, given: Given) -> None:
        """A list of `{"location": ..., "role": ..., "index": ..., "control": ...}`."""
        for point in _members(given.value):
            fields = _as_arguments(point) or Arguments()
            ttl = usual_text(as_mapping(fields.get(None, "control") or Const(None)).get("ttl"))
            here = given._replace(value=TRUE, place=getattr(point, "place", None) or given.place)
            if (index := number(fields.get(None, "index"))) is not None:
                self.plan.marks.append(
                    Mark("index", here, ttl, int(index)) if index >= 0 else Mark("newest", here, ttl)
                )
            elif role := literal(fields.get(None, "role")):
                self.plan.marks.append(Mark("role", here, ttl, role))
            elif literal(fields.get(None, "location")) == "tool_config":
                self.plan.marks.append(Mark("tools", here, ttl))
            else:
                self.plan.unresolved.append(point)


def _labels(value: Value) -> list[str]:
    return [option.label for option in options_of(value) if isinstance(option, Unknown)]


def _is_on(value: Value) -> bool:
    return bool(truth(value)) or any(usual(value))


def _inserted(given: Given, change: Change, cadence: Cadence) -> Value:
    """The text that an option makes the framework add."""
    name = given.read.get("label") or given.read["from"][0]
    origin = Origin(change, given.place, name, None, cadence, assumption=given.read.get("assumption"))
    return Unknown((origin,), name, given.place)


def _members(value: Value) -> list[Value]:
    """Each object that a value, or an element of it, may be."""
    found: list[Value] = []
    for option in options_of(force(value)):
        inner = leaves(option.items) if isinstance(option, Items) else (option,)
        found += [one for leaf in inner for one in options_of(force(leaf)) if one is not ABSENT and not is_none(one)]
    return found[:MAX_PARTS]


def _as_arguments(settings: Value) -> Arguments | None:
    """Settings are a dict or an object of a library, which the project may have set more on."""
    if isinstance(settings, Record):
        return Arguments(spread=settings)
    return settings.arguments if isinstance(settings, External) else None
