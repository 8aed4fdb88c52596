"""Lays a request body out as the provider renders it. One reader serves every wire format."""

import json
from dataclasses import dataclass, field
from functools import partial

from cachelint.evaluate.constants import literal
from cachelint.evaluate.effort import Effort
from cachelint.evaluate.mappings import entries
from cachelint.evaluate.merging import parts_of
from cachelint.evaluate.objects import Class, External, Function, Rendered, options_of
from cachelint.evaluate.origins import has_state, has_tag, origins_of
from cachelint.evaluate.schemas import given_description, schema_of
from cachelint.evaluate.sequences import leaves, unordered
from cachelint.knowledge.frameworks import keeps_turns
from cachelint.knowledge.names import mentions
from cachelint.knowledge.sdks import body_keys
from cachelint.model.cadence import Change
from cachelint.model.places import Place
from cachelint.model.request import Marker, Section
from cachelint.model.values import Const, Count, Group, Items, Origin, Record, Tag, Text, Unknown, Value, force
from cachelint.requests.markers import MarkerReader
from cachelint.requests.roles import role_of
from cachelint.requests.variants import Picker
from cachelint.requests.walking import Walker, Within

MAX_DEPTH = 30
SHARE_OF_A_TURN = 0.15  # of the steps for a system prompt
STEPS_PER_OLD_MESSAGE = 150  # only its markers matter, and its text may be the work of every tool
_OF_GROWTH = (Change.STATE, Change.COMPLETION_ORDER)
STEPS_PER_OLD_TEXT = 20
_UNRENDERED = frozenset(body_keys("unrendered"))


@dataclass(slots=True)
class Draft:
    """A piece before its origins are judged."""

    section: Section
    block: int
    message: int
    role: str | None
    within: Within
    texts: list[str] | None
    value: Unknown | None = None
    place: Place | None = None
    marker: Marker | None = None
    history: bool = False
    media: bool = False
    runs: list[Within] = field(default_factory=list)  # of a history: around each kind of message in it
    kinds: list[Value | None] = field(default_factory=list)  # those messages
    edits: list[Origin] = field(default_factory=list)
    unmarked: list[Origin] = field(default_factory=list)  # texts in it that were taken out of a marked block


class Layout:
    def __init__(
        self, picker: Picker, effort: Effort, handles_turns: bool, is_gateway: bool, takes_only_lists: bool
    ) -> None:
        self.effort = effort
        self.walker = Walker(picker)
        self.markers = MarkerReader(self.walker, is_gateway)
        self.handles_turns = handles_turns
        self.drafts: list[Draft] = []
        self.is_open = False  # a list, a message or a block is unknown, and may hold markers
        self.has_unknown_messages = False
        self._takes_only_lists = takes_only_lists  # as its `messages`. A framework takes a text too
        self._section = Section.TOOLS
        self._block = 0
        self._message = -1
        self._role: str | None = None
        self._orders_keys = False
        self._silent = False  # inside history, where only markers count
        self._found: list[Marker] = []
        self._taken: list[Origin] = []

    def read(self, body: Record) -> None:
        # Google's SDK turns a schema into its own typed model, which fixes the order of the keys.
        self._orders_keys = "contents" in body.fields or "model" not in body.fields
        self.effort.renew()
        for key in body_keys("tools"):
            self._tools(body.fields.get(key), Within())
        for key in body_keys("schema"):
            schema, within = self.walker.one(body.fields.get(key), Within())
            if isinstance(schema, Class):
                schema = Record({"schema": schema_of(schema)})
            if isinstance(schema, Record) and (
                {"json_schema", "schema", "format", "properties"} & schema.fields.keys()
            ):
                self._block += 1
                self._json(schema, within, 0)
        self._section = Section.SYSTEM
        self.effort.renew(is_vital=True)
        for key in body_keys("system"):
            self._role = "system"
            self._content(body.fields.get(key), Within().through(body.places.get(key)), 0)
        if any(self.walker.field(body, key, Within()) for key in body_keys("stored-history")):
            self._history(Within(), None)
        for key in body_keys("messages"):
            self._messages(body.fields.get(key), is_a_list=key == "messages" and self._takes_only_lists)
        self.effort.renew(0.5)
        self._attach(self.markers.of_request(body))

    def _tools(self, tools: Value | None, outer: Within) -> None:
        for tool, within in self.walker.each(tools, outer):
            nested = self.walker.field(tool, "tools", within) if isinstance(tool, Record) else None
            if isinstance(tool, Record) and nested and "name" not in tool.fields:
                self._tools(nested, within)
            elif isinstance(tool, Record) and "functionCallingConfig" in tool.fields:
                continue
            elif not (isinstance(tool, Record) and self._is_point(tool, within)):
                self._block += 1
                self.is_open |= not isinstance(tool, Record | Function) and not within.run
                if not within.has(Tag.REVISIT):
                    self._json(tool, within, 0)
                if isinstance(tool, Record):
                    self._attach(self.markers.of_tool(tool, within))

    def _messages(self, messages: Value | None, is_a_list: bool) -> None:
        whole, outer = self.walker.one(messages, Within())
        if isinstance(whole, Unknown) and (is_a_list or not _is_text(whole)):
            whole = Items((Group((whole,), Count.MANY),))
        is_loose = False
        for message, within in self.walker.each(whole, outer):
            if within.has(Tag.REVISIT):
                is_growing = within.run and has_state(within.run.origins)
                if is_growing and not any(draft.history for draft in self.drafts):
                    self._open_history(within, None)  # the run has other turns, which this variant does not show
                self._attach(*self._markers_in(message, within))
            elif within.run and not self._opens_the_list(message) and self._is_history(within):
                self._history(within, message)
            else:
                # Bare strings and parts in a row make one message.
                self.has_unknown_messages |= within.run is not None
                was_loose, is_loose = is_loose, not (isinstance(message, Items) or _is_message(message))
                self._message += not (was_loose and is_loose)
                is_system = role_of(message) in body_keys("system-roles")
                self.effort.renew(1 if is_system else SHARE_OF_A_TURN, is_system)
                if is_system and within.run and not self._message:  # the growth of the run is no change of it
                    within = within._replace(origins=tuple(o for o in within.origins if o.change not in _OF_GROWTH))
                self._read_message(message, within)

    def _opens_the_list(self, message: Value) -> bool:
        """A system message that a loop rewrites, or that a conversion carries along, stands in the run of turns."""
        return self._message < 0 and role_of(message) in body_keys("system-roles")

    def _is_history(self, within: Within) -> bool:
        changes = {origin.change for origin in within.origins}
        if within.run is None or (within.times != Count.MANY and not changes & {Change.STATE, Change.WINDOW}):
            return False
        members = [force(leaf) for leaf in leaves(within.run.items)][:12]
        options = [option for member in members for option in options_of(member)]
        roles = set(map(role_of, options))
        labels = " ".join(getattr(option, "label", "") for option in options)
        if roles <= set(body_keys("system-roles")) or mentions(labels, "examples") or within.has(Tag.EXAMPLES):
            return False
        is_kept = any(isinstance(option, External) and keeps_turns(option.name) for option in options)
        if is_kept or Change.STATE in changes or roles & set(body_keys("reply-roles")):
            return True
        follows_system = self._section == Section.SYSTEM and self._message >= 0
        is_named = mentions(labels, "history") or (follows_system and mentions(labels, "messages"))
        is_window = Change.WINDOW in changes and (self._message >= 0 or "user" in roles)
        return None in roles and (self.handles_turns or is_named or is_window or any(map(_is_posted, options)))

    def _open_history(self, within: Within, message: Value | None) -> None:
        self._section = Section.MESSAGES
        if not (self.drafts and self.drafts[-1].history):
            self._block += 1
            self._message += 1
            self._add(None, within, message if isinstance(message, Unknown) else None).history = True

    def _history(self, within: Within, message: Value | None) -> None:
        self._open_history(within, message)
        self.drafts[-1].runs.append(within)
        self.drafts[-1].kinds.append(message)
        self.drafts[-1].edits += [origin for origin in within.origins if origin.change == Change.REWRITE]
        self.is_open |= not isinstance(message, Record) or bool(message.rest)
        if message:
            self._attach(*self._markers_in(message, within))

    def _markers_in(self, message: Value, within: Within) -> list[Marker]:
        state = (self._section, self._block, self._role)
        was_silent, self._silent, self._found, self._taken = self._silent, True, [], []
        taken = self.effort.glance(partial(self._taken_in, message, within), STEPS_PER_OLD_MESSAGE)
        if taken and not self._found and self.drafts and within.has(Tag.REVISIT):
            self.drafts[-1].unmarked += taken
        self._silent = was_silent
        self._section, self._block, self._role = state
        return self._found

    def _taken_in(self, message: Value, within: Within) -> list[Origin]:
        self._read_message(message, within)
        return self._taken

    def _read_message(self, message: Value, within: Within) -> None:
        self._role = role_of(message)
        may_be_system = isinstance(message, Record) and bool(message.rest) and "tool_calls" not in message.fields
        is_first = self._section == Section.SYSTEM and may_be_system
        if self._role is None and is_first and not within.run and self._message == 0:
            self._role = "system"
        if self._role not in body_keys("system-roles"):
            self._section = Section.MESSAGES
        if isinstance(message, Items):
            self._content(message.items[1], within, 0)
        elif isinstance(message, Record) and _is_message(message):
            self._note_edits(message)
            own = self.markers.of_message(message, within)
            if self._silent:  # ahead of its content, which may take more steps than an old message gets
                self._attach(own)
            for key in ("content", "parts", "blocks"):
                self._content(message.fields.get(key), within.through(message.places.get(key)), 0)
            if not self._silent and "tool_calls" in message.fields:
                self._json(message.fields["tool_calls"], within, 0)
            if message.rest and not self._silent and "content" not in message.fields:
                self._add(None, within, Unknown(place=message.place))
            self._attach([] if self._silent else own)
        else:
            self.is_open |= isinstance(message, Unknown) and not _is_text(message)
            self._role = self._role or (None if within.run else "user")
            self._content(message, within, 0)

    def _note_edits(self, record: Record | Group) -> None:
        history = next((draft for draft in reversed(self.drafts) if draft.history), None) if record.origins else None
        if history:
            history.edits += [origin for origin in record.origins if origin.change == Change.REWRITE]

    def _content(self, content: Value | None, outer: Within, depth: int) -> None:
        for block, within in self.walker.each(content, outer):
            if within.has(Tag.REVISIT) and not self._silent:
                self._attach(*self._markers_in(Record({"role": Const("user"), "content": Items((block,))}), within))
            elif not isinstance(block, Record):
                self._block += 1
                self._text(block, within)
            elif not self._is_point(block, within) and depth < MAX_DEPTH:
                self._block += 1
                self._note_edits(block)
                self._read_block(block, within, depth)
                self._attach(self.markers.of_block(block, within))

    def _read_block(self, block: Record, within: Within, depth: int) -> None:
        fields, kind = block.fields, literal(block.get("type"))
        if kind in body_keys("media") or (kind is None and any(key in fields for key in body_keys("media"))):
            source = block.get("source")
            if isinstance(source, Record) and literal(source.get("type")) == "text":
                self._text(source.fields.get("data"), within)
            elif not self._silent:
                self._add(None, within.through(block.place), _whole(block)).media = True
        elif "text" in fields:
            self._text(fields["text"], within.through(block.places.get("text") or block.place))
        elif inner := next((key for key in ("content", "parts", "output") if key in fields), None):
            self._content(fields[inner], within, depth + 1)
        elif not self._silent:
            shown = {key: value for key, value in fields.items() if key not in _UNRENDERED}
            self._json(Record(shown, block.place, rest=block.rest), within, 0)

    def _is_point(self, item: Record, within: Within) -> bool:
        """Bedrock's marker is a list item of its own."""
        if "cachePoint" not in item.fields:
            return False
        self._attach(self.markers.of_point(item, within))
        return len(item.fields) == 1

    def _text(self, text: Value | None, outer: Within) -> None:
        if self._silent:
            if type(text) is Text and text.parts and type(text.parts[0]) is Group:
                self._note_edits(text.parts[0])
            if text and outer.has(Tag.REVISIT):
                self.effort.aside(partial(self._note_if_taken, text), STEPS_PER_OLD_TEXT)
            return
        for part, within in self.walker.each(text, outer, Text):
            if type(part) is Const:
                self._literal(str(part.value), within, part.place)
            elif isinstance(part, Unknown):
                self._add(None, within, part)
            else:
                self._json(part, within, 1)

    def _note_if_taken(self, text: Value) -> None:
        """Notes the text of an edited message that was read out of a block with a marker."""
        for part in parts_of(force(text))[:1]:
            self._taken += [one for one in part.origins if one.tag == Tag.MARKED] if type(part) is Group else []

    def _json(self, value: Value, outer: Within, depth: int) -> None:
        found, within = self.walker.one(value, outer)
        if isinstance(found, Record | Items) and depth < MAX_DEPTH:
            is_record = isinstance(found, Record)
            self._literal("{" if is_record else "[", within, found.place)
            members = entries(found) if isinstance(found, Record) else found.items
            members = unordered(members) if is_record and self._orders_keys else members
            gap = ""
            for member, inner in self.walker.each(Group(members), within, Group):
                if is_record and isinstance(member, Items) and len(member.items) == 2:
                    if self.markers.is_field(name := literal(force(member.items[0]))) and depth == 0:
                        continue
                    self._literal(f'{gap}"{name or "key"}":', inner, None)
                    member = member.items[1]
                else:
                    self._literal(gap, inner, None)
                self._json(member, inner, depth + 1)
                gap = ","
            self._literal("}" if is_record else "]", within, None)
        elif type(found) is Const:
            self._literal(json.dumps(found.value, ensure_ascii=False), within, found.place)
        elif isinstance(found, Function) and found.parsed:
            described = given_description(found)
            self._literal(f"{found.name} {'' if described else found.parsed[1].docstring}", within, None)
            self._text(described, within)
            self._add(None, within, Unknown(label=f"the schema of {found.name}"))
        elif isinstance(found, Text | Unknown):
            self._text(found, within)

    def _literal(self, text: str, within: Within, place: Place | None) -> None:
        last = self.drafts[-1] if self.drafts else None
        is_alike = last and last.block == self._block and last.within.origins == within.origins
        if last and is_alike and last.texts is not None and not last.marker and last.within.choices == within.choices:
            last.texts.append(text)
        elif text:
            self._add([text], within, None).place = place

    def _add(self, texts: list[str] | None, within: Within, value: Unknown | None) -> Draft:
        message = self._message if self._section == Section.MESSAGES or self._message >= 0 else -1
        draft = Draft(
            self._section, self._block, message, self._role, within, texts, value, value.place if value else None
        )
        self.drafts.append(draft)
        return draft

    def _attach(self, *markers: Marker | list[Marker]) -> None:
        for marker in [one for found in markers for one in (found if isinstance(found, list) else [found])]:
            if self._silent:
                self._found.append(marker)
                continue
            last = self.drafts[-1] if self.drafts else None
            if last is None or last.marker:
                self._add([""], Within(), None).history = bool(last and last.history)
            self.drafts[-1].marker = marker


def _is_posted(message: Value) -> bool:
    """Whether a web client says who speaks, as it does when it keeps the conversation."""
    role = message.get("role") if isinstance(message, Record) else None
    return isinstance(role, Unknown) and has_tag(role.origins, Tag.USER)


def _is_text(value: Unknown) -> bool:
    if isinstance(value, Rendered) or getattr(value, "shape", "") in ("text", "cut"):
        return True
    return not mentions(value.label, "history", "message-list")


def _is_message(value: Value) -> bool:
    if not isinstance(value, Record):
        return False
    is_item = "type" in value.fields and literal(value.get("type")) not in ("message", None)
    return "role" in value.fields or (not is_item and bool({"content", "parts"} & value.fields.keys() or value.rest))


def _whole(block: Record) -> Unknown:
    return Unknown(lambda: origins_of(block), "an image or a document", block.place)
