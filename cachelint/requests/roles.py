"""Who speaks in a message, in any of the forms in which SDKs and frameworks take one."""

import re
from collections.abc import Iterator

from cachelint.evaluate.constants import literal
from cachelint.evaluate.frames import SYSTEM_TEST, Site
from cachelint.evaluate.objects import options_of
from cachelint.knowledge.names import ends_with
from cachelint.model.values import Const, Items, Record, Tag, Text, Value, force
from cachelint.project.searches import all_matches, occurs
from cachelint.requests.variants import tests_on
from cachelint.requests.walking import Within
from cachelint.syntax.graph import Op

_ROLES = {"human": "user", "ai": "assistant", "model": "assistant"}
_ROLE_OF = re.compile(r"""(?<!\w)(\w++)(?:\.role\b|\[["']role["']\]|\.get\(["']role["']| = \{\s*["']role["'])""")


def names_of_messages(code: str) -> frozenset[str]:
    """The variables that some code shows to hold a message, by reading or giving them a role."""
    return all_matches(_ROLE_OF, code) if "role" in code else frozenset()


def role_of(message: Value) -> str | None:
    message = force(message)
    if isinstance(message, Items):
        role = literal(force(message.items[0])) if message.items else None
    elif isinstance(message, Record):
        named = message.get("role")
        role = literal(named) or (
            str(getattr(named, "name", "")).removesuffix(".value").rpartition(".")[2].lower() if named else None
        )
        role = role if role != "role" else None
        role = "system" if named and type(named) is not Const and _is_set_for_the_system(named) else role
        role = role or ("tool" if "function_call" in (literal(message.get("type")) or "") else None)
    else:
        role = "user" if isinstance(message, Const | Text) else None
    return _ROLES.get(role, role) if role else None


def _is_set_for_the_system(role: Value) -> bool:
    return any(ends_with(getattr(option, "label", ""), "system-role") for option in options_of(role))


def role_tests(within: Within) -> Iterator[tuple[Site, bool]]:
    """The open tests for the system role on the way to an element, and whether each held."""
    for test, holds in tests_on(within.way):
        if test.frame.code.sorts_by_role and occurs(SYSTEM_TEST, test.text):
            yield test, holds


def may_be_a_turn(within: Within) -> bool:
    """Whether a text was taken for the system prompt only because its message's role is not known."""
    if within.has(Tag.SORTED) and (within.has(Tag.POSITION) or within.has(Tag.REVISIT)):
        return True
    # A loop that only lists things in a system prompt is no run of turns.
    is_of_turns = (test.frame.parent or not within.has(Tag.LOOP) for test, _ in role_tests(within))
    return within.run is not None and any(is_of_turns)


def is_for_the_system_only(within: Within) -> bool:
    """Whether a loop over all messages has come here for system messages alone, of which there are few."""
    tests = ((test.node, holds) for test, holds in role_tests(within))
    return any(node.op == Op.COMPARE and node.data == ("==" if holds else "!=") for node, holds in tests)
