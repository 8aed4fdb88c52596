"""Code that runs once in an object's life, because it sets the attribute or the global whose test lets it run."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from cachelint.evaluate.frames import Site
from cachelint.evaluate.objects import Function, called_in
from cachelint.evaluate.writers import find_write, writers_of
from cachelint.knowledge.names import ends_with, opens_with
from cachelint.model.places import Place
from cachelint.project.outline import Outline, end_of_block
from cachelint.syntax.commands import without_commands
from cachelint.syntax.graph import NO_NODE, Op

_IF = re.compile(r"\n([ \t]++)if ([^\n]*):[ #]*(?=\n)")
_TEST = re.compile(
    r"(?P<negated>not |(?:~+|[A-Z_]+) not in )?(?:len\()?(?P<name>[\w.]++)\)?(?P<none> is (?:not )?None| == 0)?"
)
_ONLY_RETURNS = re.compile(r"(?:\n[^\n]*){0,2}\n\s*return\b[^\n]*\s*")
_MAY_SKIP = re.compile(r"(?:if|elif|else|for|while|except|case|def|async for|async def)\b")
_SHARED = re.compile(r"\b(?:global|nonlocal) ([\w, ]*)")
_EMPTY = ("None", "False")


class Latch(NamedTuple):
    name: str  # as it is written
    test: Place
    code: Place  # what runs once
    start: int  # of that code, in the function's source
    end: int
    spent: int | None  # of a flag or a counter: a value that it has afterwards


class _Gate(NamedTuple):
    name: str
    at: int
    start: int
    end: int
    opens_on: bool


def latches_in(function: Function | None) -> list[Latch]:
    if function is None:
        return []
    known = function.scope.evaluator.latches
    if function not in known:
        known[function] = []  # a class's writers are looked at meanwhile
        known[function] = [_placed(gate, function) for gate in _gates(function.source) if _closes(gate, function)]
    return known[function]


def is_in_the_first_pass(loop: Site, place: Place) -> bool:
    """Whether a place is behind a test of a variable which the code there sets, and the rest of the loop does not."""
    outline = loop.frame.code.lines
    start, end = map(loop.frame.code.snippet.source_offset, (loop.node.start, loop.node.end))
    if place.path != outline.path or not isinstance(outline, Outline):
        return False
    at = outline.offset(place.line, place.column) - start
    return any(gate.start <= at < gate.end for gate in _first_pass_gates(outline.code[start:end]))


@cache
def _first_pass_gates(loop: str) -> list[_Gate]:
    def closes(gate: _Gate) -> bool:
        inside, closing = loop[gate.start : gate.end], " = False" if gate.opens_on else " = "
        stores = re.findall(rf"(?<![\w.]){gate.name}\b(?= :?= |[\w, ]* (?:= |in ))", loop)
        is_counter = re.match(rf"for {gate.name}(?: in range\([^,]*:|, \w+ in enumerate\([\w.]+\):)", loop)
        is_shut = not gate.opens_on if is_counter else always_runs(inside, inside.find(gate.name + closing))
        return len(stores) == 1 and is_shut

    return [gate for gate in _find_gates(loop) if "." not in gate.name and closes(gate)]


def keeps_once_set(stored: Site, kept: Site) -> bool:
    """Whether a value goes back to where one of its operands was read, as in `first = first or question`."""
    frame, node = stored.frame, kept.node
    if node.op == Op.CARRIED:
        is_around_the_send = frame.parent is not None and ("running", frame.scope) in frame.parent.children
        return is_around_the_send and node.scope == frame.scope and node.args[1] == stored.index
    if node.op != Op.ATTR or not stored.is_assigned_to(kept.text) or not kept.text.startswith("self."):
        return False
    return frame.function is not None and frame.function.source.count(kept.text + " = ") == 1


def fills_a_latch(branch: Site, holds: bool) -> bool:
    """Whether one side of a branch is taken only while a name is empty, and the other leaves the name as it is."""
    test, side = branch.node.args[0], branch.node.args[2 if holds else 1]
    if NO_NODE in (test, side) or branch.frame.nodes[side].op not in (Op.CARRIED, Op.ATTR):
        return False
    kept = branch.frame.at(side)
    found = _TEST.fullmatch(branch.frame.at(test).text)
    name = kept.node.data if kept.node.op == Op.CARRIED else kept.text
    is_tested = found is not None and found["name"] == name and _holds_if_set(found) != holds
    return is_tested and keeps_once_set(branch, kept)


def _holds_if_set(test: re.Match[str]) -> bool:
    return bool(test["negated"]) == (test["none"] in (" is None", " == 0"))


def latch_around(function: Function | None, place: Place) -> Latch | None:
    for latch in latches_in(function):
        if latch.code.path == place.path and latch.code.line < place.line <= latch.code.end_line:
            return latch
    return None


def called_each_time(function: Function) -> frozenset[str]:
    """The names that a function calls outside its latches, and not for a command."""
    code = without_commands(function.source if function.closure else function.unmasked, function.source)
    for latch in latches_in(function):
        code = code[: latch.start] + " " * (latch.end - latch.start) + code[latch.end :]
    return called_in(code)


def _placed(gate: _Gate, function: Function) -> Latch:
    place, offset = function.scope.outline.place, function.start
    is_flag = f"{gate.name} = {not gate.opens_on}" in function.source[gate.start : gate.end]
    spent = not gate.opens_on if is_flag else 1 if _is_counted(gate, function) else None
    test, code = place(offset + gate.at, offset + gate.at), place(offset + gate.start, offset + gate.end)
    return Latch(gate.name, test, code, gate.start, gate.end, spent)


@cache
def _gates(code: str) -> tuple[_Gate, ...]:
    """Those on a name that outlives the call."""
    shared = " ".join(_SHARED.findall(code)).replace(",", " ").split()
    return tuple(gate for gate in _find_gates(code) if "." in gate.name or gate.name in shared)


def _find_gates(code: str) -> Iterator[_Gate]:
    """Each test of a name, with the code that it lets run: its block, or what follows its early return."""
    for test, indent, start, is_whole in _conditions(code):
        name = test["name"]
        holds_if_set = _holds_if_set(test)
        end = end_of_block(code, start, indent)
        if is_whole and _ONLY_RETURNS.fullmatch(code, start, end) and name + " = " not in code[start:end]:
            start, end, holds_if_set = end, end_of_block(code, end, indent - 1), not holds_if_set
        yield _Gate(name, test.start("name"), start, end, holds_if_set)


def _conditions(code: str) -> Iterator[tuple[re.Match[str], int, int, bool]]:
    """The tests of a name that an `if` needs, each with its indent, the start of its block, and whether it is alone."""
    for branch in _IF.finditer(code):
        at, parts = branch.start(2), branch[2].split(" and ")
        for part in parts[:1] if " or " in branch[2] else parts:
            if test := _TEST.fullmatch(code, at, at + len(part)):
                yield test, len(branch[1]), branch.end(), len(parts) == 1
            at += len(part) + len(" and ")


def _closes(gate: _Gate, function: Function) -> bool:
    """Whether running the code behind a gate is sure to shut it."""
    name, inside = gate.name, function.source[gate.start : gate.end]
    if gate.opens_on:
        if not always_runs(inside, inside.find(f"{name} = False")):
            return False
        outline = function.scope.outline
        return outline.code.count(f"{name} = False") == 1 and not _is_raised_again(name, outline)
    if any(f"{name} = {empty}" in function.source for empty in _EMPTY):
        return False  # it only keeps the code from running twice at once
    if ends_with(name, "ready") or _is_counted(gate, function):
        return True
    holder, _, attribute = name.rpartition(".")
    if holder not in ("", "self", "cls"):
        return False
    if (write := find_write(inside, name, 0, len(inside))) is not None:
        return always_runs(inside, write)
    setters = writers_of(function.owner, attribute) if function.owner and "self." in inside else []
    return any(always_runs(inside, inside.find(f"self.{setter.name}(")) for setter in setters)


def _is_raised_again(flag: str, outline: Outline) -> bool:
    """Then it asks for the work to be redone, unless that happens only as a new conversation is set up."""
    homes = [outline.at(found.start()) for found in re.finditer(re.escape(f"{flag} = True"), outline.code)]
    return len(homes) > 1 and not all(home and opens_with(home.name, "set-up") for home in homes)


def _is_counted(gate: _Gate, function: Function) -> bool:
    source = function.source
    return source.startswith(f"{gate.name} == 0", gate.at) and f"{gate.name} += 1" in source


def always_runs(block: str, at: int) -> bool:
    """Whether there is code at an offset, and no branch or loop of the block holds it."""
    if at < 0:
        return False
    *ahead, own = block[:at].split("\n")
    depth = len(own) - len(own.lstrip())
    for line in reversed(ahead):
        if line.strip(" \t#)]}:~") and (indent := len(line) - len(line.lstrip())) < depth:
            if _MAY_SKIP.match(line, indent):
                return False
            depth = indent
    return True
