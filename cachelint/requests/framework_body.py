"""Makes request bodies, in ordinary wire form, of what a framework was given."""

import re
from collections.abc import Iterator
from functools import cached_property, partial

from cachelint.evaluate.chains import is_callable, through
from cachelint.evaluate.components import component_of
from cachelint.evaluate.constants import is_none, usual, usual_text
from cachelint.evaluate.frames import Frame
from cachelint.evaluate.mappings import field
from cachelint.evaluate.merging import Run, is_spliced, is_string
from cachelint.evaluate.objects import Arguments, Bound, External, Function, Instance, options_of
from cachelint.evaluate.origins import origins_of, rewritten
from cachelint.evaluate.sequences import items_of, leaves, map_items
from cachelint.evaluate.strings import substituted
from cachelint.knowledge.names import mentions
from cachelint.knowledge.targets import resolve_target
from cachelint.model.cadence import Cadence, Change
from cachelint.model.places import Place
from cachelint.model.values import Choice, Const, Count, Group, Items, Lazy, Origin, Record, Tag, Unknown, Value, force
from cachelint.project.outline import Outline
from cachelint.requests.assembly import Submission
from cachelint.requests.definitions import definition_of
from cachelint.requests.framework_lookup import handed_to, state_keys, state_origins, stored_by
from cachelint.requests.framework_marks import Marking
from cachelint.requests.framework_plan import Given, Plan
from cachelint.requests.graph_state import is_in_a_graph, with_graph_state
from cachelint.requests.sends import url_text

_PLACEHOLDER = re.compile(r"(?<!\{)\{([A-Za-z_][\w:-]*)\??\}")


def destination(plan: Plan) -> tuple[str | None, str | None]:
    """The kind of host and the base URL."""
    url = url_text(plan.base_url) if len(usual(plan.base_url)) < 2 else None
    if url and "://" in url:
        return (None if plan.is_compatible else plan.host), url
    is_elsewhere = plan.is_compatible and not is_none(plan.base_url)
    is_prefixed = plan.is_agent and re.search("[/:]", usual_text(plan.model) or "") and plan.is_compatible
    return "gateway" if is_elsewhere else None if is_prefixed else plan.host, None


def is_spelled(plan: Plan, key: str) -> bool:
    """Whether the project's code holds one of the framework's switches for caching."""
    index = plan.site.evaluator.index
    return any(
        _is_code(outline, found.start())
        for word in plan.framework.data.get(key, ())
        for outline in map(index.outline, index.files_with(word))
        for found in re.finditer(re.escape(word), outline.text)
    )


def _is_code(outline: Outline, offset: int) -> bool:
    """A key in quotes counts. A comment, a docstring and an import do not."""
    start, end = outline.text.rfind("\n", 0, offset) + 1, outline.text.find("\n", offset)
    line = outline.code[start : end if end >= 0 else None]
    return outline.code[offset] != "#" and bool(line.strip("~# \t")) and not outline.is_import(offset)


class Body:
    def __init__(self, plan: Plan, is_run: bool) -> None:
        self.plan = plan
        self.site = plan.site
        self.is_run = is_run  # otherwise the site is a constructor, and how the agent is run is not known
        self.host, self.base_url = destination(plan)
        names = [name for name in usual(plan.model) if isinstance(name, str) and name]
        targets = [
            resolve_target(name or None, plan.framework.name, self.base_url, host=self.host) for name in names or [""]
        ]
        # Where the model is one of several, markers are placed for the one that needs them most.
        self.target = max(targets, key=lambda one: (one.provider.needs_markers, one.provider.hits_end_at_breakpoints))
        self.has_one_provider = len({target.provider.id for target in targets}) == 1
        self.marking = Marking(plan, self.target)

    def submissions(self) -> Iterator[Submission]:
        plan = self.plan
        converses = plan.has_history or plan.runs_tools
        yield self._submission(self._messages(converses))
        if plan.runs_tools and not plan.has_history and self._has_written_input:
            # The first request of a run shares only what it has in common with the first of the last run.
            yield self._submission(self._messages(False))._replace(markers_unknown=True, trims_markers=True)

    def _submission(self, messages: Value) -> Submission:
        plan, marking = self.plan, self.marking
        system = self._system
        fields: dict[str, Value] = {key: self._kept(given.value) for key, given in plan.fields.items()}
        fields["model"] = self._kept(plan.model or Unknown())
        # With this key, even if empty, a run of unknown messages is read as earlier turns.
        if plan.tools or plan.is_agent:
            fields["tools"] = Items((*map(self._kept, self._tools), *marking.blocks("tools")))
        if system:
            fields["system"] = Items(system)
        if marking.marks or isinstance(messages, Items):
            messages = Items(marking.messages(self._as_list(messages), bool(system)))
        fields["messages"] = messages if self.is_run and not plan.steps else self._kept(messages, plan.is_agent)
        fields = with_graph_state(fields, self.site) if self.is_run and is_in_a_graph(self.site) else fields
        is_mixed = bool(marking.marks) and not self.has_one_provider
        place = plan.agent.place if plan.agent and self.is_run else self.site.place
        places = {key: given.place for key, given in plan.fields.items()}
        rest = (plan.model,) if plan.is_agent and plan.agent is None and self.is_run and plan.model else ()
        return Submission(
            Record(fields, place, places, rest),
            plan.framework.name,
            place,
            self.host,
            self.base_url,
            repeats=plan.repeats,
            trims_markers=(plan.framework.data.get("trims-markers", False) and not self._has_a_lone_marker)
            or len(marking.marks) > 1
            or is_mixed,
            markers_unknown=self._may_be_marked_elsewhere(),
            how_to_mark=plan.framework.data.get("how-to-mark", ""),
            run=(self.site.step("the agent is run here"),) if place != self.site.place else (),
        )

    @property
    def _has_a_lone_marker(self) -> bool:
        """Whether a single question carries so few markers that none is dropped or left to chance."""
        plan = self.plan
        if plan.has_history or plan.runs_tools or plan.unresolved or not self.is_run:
            return False
        given = [one.value for one in plan.inputs if isinstance(one.value, Items)]
        points = [leaf for one in given for leaf in leaves(one.items) if component_of(leaf)]
        return len(points) + len(self.marking.marks) == 1

    def _may_be_marked_elsewhere(self) -> bool:
        plan = self.plan
        if not (self.target.provider.hits_end_at_breakpoints or self.target.assumed):
            return False
        if not self.is_run and (plan.agent is None or plan.agent.place != self.site.place):
            return True
        if any(mark.on == "up-to" and mark.which == 0 for mark in plan.marks):
            return True
        return is_spelled(plan, "global-switches") or (self._is_open and is_spelled(plan, "switches"))

    @property
    def _is_open(self) -> bool:
        """Whether settings that were not seen may reach the request."""
        plan = self.plan
        return bool(plan.unresolved) or (not self.is_run and self._may_be_run)

    @cached_property
    def _may_be_run(self) -> bool:
        """Whether the project runs any agent, and so may pass it settings then."""
        methods, index = sorted(self.plan.framework.run_methods), self.site.evaluator.index
        return any(method == "__call__" or index.files_with(f".{method}(") for method in methods)

    @cached_property
    def _lifetime(self) -> Cadence:
        """How often, at most, what the agent was built with can differ between the requests at hand."""
        if self.is_run:
            is_one_run = self.plan.runs_tools and not self.plan.has_history
            return Cadence.CONVERSATION if is_one_run else Cadence.CALL
        frames = list(self.site.frame.outwards())
        is_import = frames[-1].function is None and not any(frame.parent for frame in frames)
        return Cadence.PROCESS if is_import else Cadence.CONVERSATION

    def _kept(self, value: Value, applies: bool = True, lifetime: Cadence | None = None) -> Value:
        """The value as the agent keeps it. What the framework runs before each request stays as fast as it is."""
        longest = lifetime or self._lifetime

        def cap(origin: Origin) -> Origin | None:
            if not self.is_run and origin.tag == Tag.PASS and origin.change == Change.DATA:
                return None  # a loop that only builds agents makes several, each with a prefix of its own
            if origin.moment is None or (lifetime is None and self._is_from_callback(origin)):
                return origin
            return origin._replace(cadence=longest if origin.cadence is None else min(origin.cadence, longest))

        return rewritten(value, cap) if longest < Cadence.CALL and (applies or not self.is_run) else value

    def _is_from_callback(self, origin: Origin) -> bool:
        if not isinstance(origin.moment, Frame):
            return isinstance(origin.moment, Function) and self.plan.runs_tools and origin.change == Change.STATE
        site = self.site
        return origin.place == site.place or any(
            frame.caller is site.frame and frame.call == site.index and frame.span == Cadence.CALL
            for frame in origin.moment.outwards()
        )

    @cached_property
    def _system(self) -> Run:
        fixed: list[Value] = []
        late: list[Value] = []
        for given in self.plan.system:
            for part in self._parts(given.value):
                is_late = given.read.get("behind-marker") and any(map(is_callable, options_of(force(part))))
                text = Group(map_items((part,), partial(self._text, given=given)))
                lifetime = min(self._lifetime, Cadence.CONVERSATION) if given.read.get("once") else None
                (late if is_late else fixed).append(self._kept(text, lifetime=lifetime))
        if method := self.plan.framework.data.get("callback-context", {}).get("adds-system"):
            for given in self.plan.processors:
                fixed += handed_to(method, given.value, Arguments([self._context] * 2), self.site)
        marker = self.marking.blocks("system") or self._first_marker()
        if late and not marker and self._is_open and is_spelled(self.plan, "switches"):
            marker = (self.marking.presumed(),)
        return (*fixed, *marker, *late) if fixed else (*late, *marker) if late else ()

    def _parts(self, prompt: Value) -> Run:
        is_list = all(isinstance(option, Items) for option in options_of(prompt))
        return items_of(prompt, self.site) if is_list else (prompt,)

    def _first_marker(self) -> Run:
        return self.marking.blocks("index") if any(mark.which == 0 for mark in self.marking.marks) else ()

    def _text(self, value: Value, given: Given) -> Value:
        value = force(value)
        if isinstance(value, Choice):
            return Choice(tuple(Group((self._text(option, given),)) for option in value.options), value.key,
                          lambda: value.origins, value.place)  # fmt: skip
        if isinstance(value, Function | Bound):
            made = self.site.evaluator.call(value, Arguments([self._context], starred=[Unknown()]), self.site)
            return Group(made.items) if isinstance(made, Items) else made
        if isinstance(value, Items):
            return Group(map_items(items_of(value, self.site), partial(self._text, given=given)))
        fills, variables = given.read.get("fills"), self.plan.variables

        def fill(found: re.Match[str]) -> Value:
            name, site = found[1], self.site
            if variables and (name in variables.fields or (variables.rest and fills != "state")):
                held = field(variables, name, site)
                return (
                    site.evaluator.call(held, Arguments(starred=[Unknown()]), site, name) if is_callable(held) else held
                )
            return self._state_entry(name, given.place) if fills == "state" else Unknown(label=name)

        return substituted(value, _PLACEHOLDER, fill, self.site) if fills and is_string(value) else value

    @property
    def _tool_names(self) -> set[str]:
        return {tool.name for tool in leaves(self._tools) if isinstance(tool, Function)}

    @cached_property
    def _state(self) -> Record:
        """What a run knows of itself."""
        fields = {
            name: _as_tools_leave(given) if self.plan.runs_tools else given for name, given in self.plan.context.items()
        }
        spelling = self.plan.framework.data.get("callback-context", {})
        for path in spelling.get("history", ()):
            outer, _, inner = path.partition(".")
            fields[outer] = _as_object(Record({inner: self._thread})) if inner else self._thread
        fields |= {name: given.value for name in spelling.get("input", ()) for given in self.plan.inputs}
        fields |= {name: Lazy(self._session_state) for name in spelling.get("state", ())}
        for name in spelling.get("counters", ()) if self.plan.runs_tools or self.plan.has_history else ():
            fields[name] = Unknown((Origin(Change.COUNTER, self.site.place, name, None, Cadence.CALL),), name)
        return Record(fields, rest=(Unknown(),))

    def _session_state(self) -> Record:
        return Record(
            {key: self._state_entry(key, self.site.place) for key in state_keys(self.site)}, rest=(Unknown(),)
        )

    def _state_entry(self, key: str, place: Place) -> Value:
        pattern = self.plan.framework.data["state-writes"]
        return Unknown(lambda: state_origins(self.site, pattern, key, self._tool_names), key, place)

    @cached_property
    def _context(self) -> Value:
        """What a callback is handed."""
        return _as_object(self._state)

    @cached_property
    def _thread(self) -> Items:
        """The messages as a callback finds them: the turns so far, then the newest."""
        origin = Origin(Change.DATA, self.site.place, "the newest message", None, Cadence.CALL)
        newest = Record({"role": Const("user"), "content": Unknown((origin,), origin.label)})
        return Items((self._turns(()), newest))

    def _turns(self, edits: tuple[Origin, ...]) -> Group:
        turn = Record({"role": Const("assistant"), "content": Unknown(label="earlier turns")}, self.site.place)
        rewrites = tuple(origin for origin in edits if origin.change == Change.REWRITE)
        return Group((Record(turn.fields, turn.place, origins=rewrites),), Count.MANY, edits)

    @cached_property
    def _edits(self) -> tuple[Origin, ...]:
        edits = list(self.plan.edits) if self.plan.has_history else []
        for given in self.plan.processors:
            function = given.value
            if isinstance(function, Function) and function.parsed:
                takes_both = len(function.parsed[1].parameters) > 1
                passed: list[Value] = [self._context, self._thread][not takes_both :]
                passed = passed if given.read.get("takes") == "messages" else [self._context] * (1 + takes_both)
                result = self.site.evaluator.call(function, Arguments(passed), self.site)
                made = [
                    result,
                    *(result.arguments.values() if isinstance(result, External) and result.arguments else ()),
                ]
                made += stored_by(function, Arguments(passed), self.site)
                edits += [one for one in origins_of(*made) if one.change in (Change.WINDOW, Change.REWRITE)]
        return tuple(edits)

    @cached_property
    def _tools(self) -> Run:
        lists = (
            items_of(tools, self.site) if any(isinstance(one, Items) for one in options_of(tools)) else (tools,)
            for tools in self.plan.tools
        )
        return map_items(tuple(tool for tools in lists for tool in tools), definition_of)

    @cached_property
    def _input(self) -> Value:
        plan = self.plan
        if plan.messages:
            return plan.messages.value
        parts = [
            given.value if isinstance(given.value, Items) else self._text(given.value, given) for given in plan.inputs
        ]
        content = tuple(one for part in parts for one in (part.items if isinstance(part, Items) else (part,)))
        if not content and plan.steps:
            return Record({})
        return Items((_user(Items(content) if content else Unknown(label="the input")),))

    @property
    def _has_written_input(self) -> bool:
        """Whether the code writes any of the input, rather than passing it on."""
        return bool(self.plan.steps) or any(origin.change for origin in origins_of(self._input))

    def _messages(self, converses: bool) -> Value:
        plan, value = self.plan, self._input
        inside = plan.messages.read.get("inside") if plan.messages else None
        if plan.is_agent and inside and isinstance(value, Record) and inside in value.fields:
            value = field(value, inside, self.site)
        elif plan.is_agent and inside and not plan.steps and not is_string(value):
            value = Unknown(label="the input")
        if plan.steps:
            if plan.is_agent and not (isinstance(value, Record) and value.fields):
                asked = self._as_list(value) if not isinstance(value, Record) else (_user(Unknown(label="the input")),)
                thread = Items((self._turns(()), *asked)) if converses else Items(asked)
                value = Record({**self._state.fields, "messages": thread}, rest=(Unknown(),))
                value = _as_object(value) if isinstance(plan.steps[0], Function) else value
            for step in plan.steps:
                value = through(step, value, self.site)
        if not converses:
            return Items(self._as_list(value)) if plan.is_agent else value
        items = self._as_list(value)
        if any(self._is_turns(item) for item in items) and not self._edits:
            return Items(items)
        start = next((at for at, item in enumerate(items) if self._is_turns(item)), None)
        if start is None:
            start = len(items) - (bool(items) and not _is_system(items[-1]))
        return Items((*items[:start], self._turns(self._edits), *items[start:]))

    @staticmethod
    def _is_turns(item: Value) -> bool:
        """A run that is known to hold a model's turns."""
        while type(item) is Group and item.count == Count.ONCE and not item.origins and item.items:
            item = item.items[0]
        roles = (leaf.get("role") for leaf in leaves((item,)) if isinstance(leaf, Record))
        return type(item) is Group and is_spliced(item) and any(usual_text(role) == "assistant" for role in roles)

    def _as_list(self, messages: Value) -> Run:
        options = options_of(messages)
        if any(isinstance(option, Items) for option in options) and not any(map(is_string, options)):
            is_pair = isinstance(messages, Items) and messages.kind == "tuple" and len(messages.items) == 2
            return (messages,) if is_pair else items_of(messages, self.site)
        if isinstance(messages, Unknown) and mentions(messages.label, "message-list"):
            return (Group((messages,), Count.MANY),)
        return (messages if isinstance(messages, Record) else _user(messages),)


def _as_object(fields: Record) -> Value:
    """Unlike a dict, an object does not pass on the changes of its members to a call that cannot be read."""
    return Instance(None, fields.get, outside=Unknown())


def _as_tools_leave(context: Value) -> Value:
    """The object that a run hands to its tools, which may edit it between requests."""
    if not isinstance(context, Instance):
        return context
    shared = context.layered(context.lookup)
    shared.aged = True
    return shared


def _user(content: Value) -> Record:
    return Record({"role": Const("user"), "content": content})


def _is_system(message: Value) -> bool:
    return isinstance(message, Record) and usual_text(message.get("role")) == "system"
