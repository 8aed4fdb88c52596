"""Reads the markers of a request, and notes those that stand where no provider's own API takes one."""

import math
import re

from cachelint.evaluate.constants import literal, truth, usual_text
from cachelint.evaluate.frames import Site
from cachelint.knowledge.library import marker_fields
from cachelint.model.places import Place, Step
from cachelint.model.request import Fault, Marker
from cachelint.model.values import Const, Count, Group, Origin, Record, Tag, Unknown
from cachelint.requests.exclusion import Tests
from cachelint.requests.quotas import Quota, left_by_a_short_loop, quota_of
from cachelint.requests.roles import is_for_the_system_only
from cachelint.requests.variants import tests_on
from cachelint.requests.walking import Walker, Within, is_doubtful
from cachelint.syntax.graph import Op

_HAS_A_HINT = re.compile(r"""["'\w]*cache["'\w]* in \w+|\w+\.get\(["'\w]*cache["'\w]*\)""", re.I)
_TYPES = {"cache_control": ("type", "ephemeral"), "cachePoint": ("type", "default")}
_ON_THE_BLOCK = "Put it on the last block of the message's `content` list."
MAX_COUNTED = 5
MAX_QUOTA = 1000
_REPEATING = (Tag.LOOP, Tag.PASS, Tag.STORED)


def _repeated_at(within: Within) -> tuple[Step, ...]:
    """The loops and appends that make one marker many."""
    origins = [origin for group in within.endless for origin in group.origins if origin.tag in _REPEATING]
    return tuple(map(_repeating_step, origins[:3]))


def _repeating_step(origin: Origin) -> Step:
    place = origin.place
    if origin.tag == Tag.LOOP and origin.via:
        return origin.via[0]
    if origin.tag == Tag.LOOP:
        place = place._replace(end_line=place.line, end_column=place.column + len("while"))
    return Step(place, "one more is added here each time")


def _is_asked_for(within: Within) -> bool:
    """Whether an element is marked only if it came with a marker, or with the project's own hint for one."""
    return any(_HAS_A_HINT.fullmatch(_found_present(test, holds)) for test, holds in tests_on(within.way))


def _found_present(test: Site, holds: bool) -> str:
    """The code whose value a test has found to be true, or not None."""
    if test.node.op == Op.COMPARE and test.operand_site(1).text == "None":
        return test.operand_site(0).text if holds == (test.node.data == "is not") else ""
    return test.text if holds else ""


class MarkerReader:
    def __init__(self, walker: Walker, is_gateway: bool) -> None:
        self.walker = walker
        self.is_gateway = is_gateway
        self.faults: list[Fault] = []
        self._seen: set[Place] = set()
        self._tests = Tests()
        self._counted: dict[Group, int] = {}

    @staticmethod
    def is_field(name: str | None) -> bool:
        return name in marker_fields()

    def of_request(self, body: Record) -> list[Marker]:
        if "contents" in body.fields:
            return []  # Gemini has an unrelated setting of this name
        return [marker._replace(automatic=True) for marker in self._read(body, "cache_control", Within())]

    def of_message(self, message: Record, within: Within) -> list[Marker]:
        markers = self._read(message, "cache_control", within)
        return self._unless_direct(markers, "is on a message, and only a content block can hold one", _ON_THE_BLOCK)

    def of_block(self, block: Record, within: Within) -> list[Marker]:
        markers = self._read(block, "cache_control", within) + self._read(block, "prompt_cache_breakpoint", within)
        if markers and literal(block.get("text")) == "" and not markers[0].conditional:
            return self._unless_direct(markers, "is on an empty text block", "Leave the block out while it is empty.")
        if markers and literal(block.get("type")) in ("thinking", "redacted_thinking") and not markers[0].conditional:
            return self._unless_direct(markers, "is on a thinking block", "Mark a later block.", rejected=False)
        return markers

    def of_tool(self, tool: Record, within: Within) -> list[Marker]:
        schema = self.walker.field(tool, "input_schema", within)
        if (
            isinstance(schema, Record)
            and isinstance(inner := schema.get("cache_control"), Record)
            and "type" in inner.fields
        ):
            message = "is inside `input_schema`, where it is only schema text"
            self._unless_direct(
                self._read(schema, "cache_control", within), message, "Move it up, beside `name`.", False
            )
        markers = self._read(tool, "cache_control", within)
        function = self.walker.field(tool, "function", within)
        markers += self._read(function, "cache_control", within) if isinstance(function, Record) else []
        if markers and (deferred := tool.get("defer_loading")) and truth(deferred):
            return self._unless_direct(
                markers, "is on a tool with `defer_loading`", "Mark a tool that is not deferred."
            )
        return markers

    def of_point(self, item: Record, within: Within) -> list[Marker]:
        markers = self._read(item, "cachePoint", within)
        if len(item.fields) == 1:
            return markers
        return self._unless_direct(markers, "shares a list item with content", "Make it a list item of its own.")

    def _unless_direct(self, markers: list[Marker], fault: str, advice: str, rejected: bool = True) -> list[Marker]:
        if self.is_gateway:
            return markers
        self.faults += [
            Fault(m.place, f"`{m.field}` {fault}", advice, rejected, m.spelled_at) for m in markers[:1] if m.certain
        ]
        return [marker for marker in markers if not marker.certain]

    def _read(self, holder: Record, name: str, outer: Within) -> list[Marker]:
        if name not in holder.fields:
            return []
        value, within = self.walker.one(holder.fields[name], outer)
        place = holder.places.get(name) or getattr(value, "place", None) or holder.place
        if value is None or place is None or (type(value) is Const and not value.value):
            return []
        ttl = value.get("ttl") if isinstance(value, Record) else None
        ttl, _ = self.walker.one(ttl, within)
        written = usual_text(ttl) or (str(ttl.value) if type(ttl) is Const else None)
        is_possible = self._tests.can_all_hold(within.way) and not isinstance(value, Unknown)
        is_guarded = is_doubtful(within)
        quota = quota_of(within) if is_possible and is_guarded else Quota()
        quota = quota if is_guarded or not is_possible else left_by_a_short_loop(within)
        certain = is_possible and (quota.most == math.inf or not (is_guarded or quota.most))
        certain &= not (within.endless and (is_for_the_system_only(within) or _is_asked_for(within)))
        certain &= not (within.has(Tag.REVISIT) and not within.times and place in self._seen)
        self._seen.add(place)
        is_ttl_known = isinstance(value, Record) and not value.rest and (ttl is None or written is not None)
        marker = Marker(
            place, name, written, False, within.times == Count.MANY, certain, _repeated_at(within),
            getattr(value, "place", None), holder.place, is_ttl_known, bool(within.choices),
            0 if certain else int(min(quota.most, within.limit or MAX_QUOTA)), quota.is_stuck,
        )  # fmt: skip
        if name in _TYPES and not isinstance(value, Unknown):
            key, expected = _TYPES[name]
            kind = value.get(key) if isinstance(value, Record) else Const(None)
            is_missing = kind is None and isinstance(value, Record) and not value.rest
            if is_missing or (type(kind) is Const and kind.value != expected):
                advice = f'Write `{{"{key}": "{expected}"}}`.'
                return self._unless_direct([marker], f'does not have the type "{expected}"', advice)
        return [marker] * self._copies(within)

    def _copies(self, within: Within) -> int:
        """A bounded run has as many markers as its bound, however many kinds of element stand for it."""
        if within.times != Count.FEW or within.run is None:
            return 1
        copies = min(within.limit or 1, MAX_COUNTED) - self._counted.get(within.run, 0)
        self._counted[within.run] = self._counted.get(within.run, 0) + copies
        return copies
