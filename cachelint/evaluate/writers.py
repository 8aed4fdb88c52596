"""Tells by text alone what may write a variable or an attribute, so that most calls and loops need not be entered."""

import re
from typing import cast

from cachelint.evaluate.effort import remembered
from cachelint.evaluate.hierarchy import methods_of
from cachelint.evaluate.list_classes import ELEMENTS, is_a_list
from cachelint.evaluate.objects import Class, Function, Instance
from cachelint.evaluate.properties import names_of
from cachelint.evaluate.suspects import likeliest
from cachelint.knowledge.spellings import spellings
from cachelint.model.places import Place, Step
from cachelint.project.searches import all_matches
from cachelint.syntax.lower_expressions import MUTATORS

CONSTRUCTORS = ("__init__", *spellings("later-constructors"))
MAX_WRITERS = 5
_EDIT = rf"\[[^\n]*\]\s*[-+|]?=(?!=)|\s*[-+|]=|(?:\[[^\n]*\])?\.(?:{'|'.join(sorted(MUTATORS))})\("
_EDITED = re.compile(_EDIT)
_CUTS = re.compile(r"\[[^\]:\n]*:|\.pop(?:left\(|\([01]\))")
_RESETS = re.compile(r"\.clear\(\)| ?= ?(?:\[\]|\{\}|None|~~)\n")
_WRITTEN = re.compile(_EDIT + r"|\s*(?::[^=\n]*)?=(?!=)|\s*,[\w\s.,]* =(?!=)")
_DELETED = re.compile(r"del [\w.]*\Z")
_LONGEST_OWNER = 200  # characters between a `del` and the name
_HANDED_ON = re.compile(r"self\.(\w+)(?=\.\w+\(|[,)])")
_INTO_A_MEMBER = re.compile(rf"self\.(\w+)(?:\.\w+)+(?:{_EDIT}| = )")
_WALKED = re.compile(r"self\.(\w+)(?:(?:\[[-\w:]*\])?:|\[-?\d\]|\])\n")
_ALIAS = re.compile(r"([ \t]\w++)(?:: [^=\n]++=| =) (self\.[\w.]++)[ #]*+\n")
_METHOD_CALL = re.compile(r"\.(\w+)\(")
OWN_CALL = re.compile(r"self\.(\w+)\(")
_CALLS_DEEP = 2


def find_write(code: str, name: str, start: int, end: int, rebinding: bool = True) -> int | None:
    """Where code first edits what `name` holds or, with `rebinding`, assigns to it."""
    while (at := code.find(name, start, end)) >= 0:
        start = at + len(name)
        if (_WRITTEN if rebinding else _EDITED).match(code, start, end):
            return at
        if code.startswith("[", start) and _DELETED.search(code, max(at - _LONGEST_OWNER, 0), at):
            return at
    return None


def writes(function: Function, name: str, rebinding: bool = True) -> bool:
    source = function.source
    return name in source and find_write(source, name, 0, len(source), rebinding) is not None


def writers_of(cls: Class, name: str) -> list[Function]:
    def find() -> list[Function]:
        methods = (method for method in methods_of(cls) if method.name not in CONSTRUCTORS)
        spellings = ["self." + one for one in names_of(cls, name)]
        spellings += ["self", "super()"] if name == ELEMENTS and is_a_list(cls) else []
        writers = [
            method
            for method in methods
            if any(writes(method, one, "." in one) or _write_through_an_alias(method, one) for one in spellings)
        ]
        return main_writers(writers, "self." + name)

    return cast(list[Function], remembered(cls.cache, ("stores", name), [], find))


def _write_through_an_alias(function: Function, name: str) -> tuple[int, int] | None:
    """Where `turns` is edited after `turns = self.log`, as offsets into the module."""
    code, statement = function.scope.outline.code, function.statement
    # An alias comes with the blank before it, which may be a tab.
    for alias, held in _ALIAS.findall(function.source) if f"= {name}" in function.source else ():
        if held == name and (at := find_write(code, alias, statement.header, statement.end, rebinding=False)):
            return at + 1, at + len(alias)
    return None


def edited_members(cls: Class) -> set[str]:
    """The attributes whose own fields the methods write, as in `self.state.notes.append(note)`."""

    def find() -> set[str]:
        methods = (method for method in methods_of(cls) if method.name not in CONSTRUCTORS)
        return {name for method in methods for name in all_matches(_INTO_A_MEMBER, method.source)}

    return cast(set[str], remembered(cls.cache, "edited members", set(), find))


def main_writers(writers: list[Function], name: str) -> list[Function]:
    return likeliest(writers, MAX_WRITERS, lambda writer: _weight_of_write(writer.source, name))


def _weight_of_write(code: str, name: str) -> int:
    """A cut tells most of what a list comes to hold, and a reset least."""
    uses = [code[found.end() : found.end() + 20] for found in re.finditer(rf"{re.escape(name)}\b", code)]
    return 2 if any(map(_CUTS.match, uses)) else 0 if all(map(_RESETS.match, uses)) else 1


def place_of_write(writer: Function, name: str) -> Place:
    outline, statement = writer.scope.outline, writer.statement
    own = name.removeprefix("self.")
    for spelling in [name] if own == name else ["self." + one for one in names_of(writer.owner, own)]:
        if start := find_write(outline.code, spelling, statement.header, statement.end):
            return outline.place(start, start + len(spelling))
    return outline.place(*_write_through_an_alias(writer, name) or (statement.header, statement.header + len(name)))


def first_write(cls: Class, name: str) -> Step | None:
    """Where a method changes an attribute. One that only resets it is named last."""
    writers = sorted(writers_of(cls, name), key=lambda writer: not writes(writer, "self." + name, rebinding=False))
    return Step(place_of_write(writers[0], "self." + name), "it is stored here") if writers else None


def may_write(code: str, instance: Instance, name: str) -> bool:
    """Whether running some code may write an attribute, itself or through the object's methods."""
    cls = instance.cls
    if cls is None or "super()" in code or (name == ELEMENTS and is_a_list(cls)):
        return True
    names = names_of(cls, name)
    if any("." + one in code for one in names):
        return True
    if ("writers", name) not in cls.cache:
        cls.cache["writers", name] = {writer for one in names for writer in _writers(cls, one)}
    if not cast(set[str], cls.cache["writers", name]).isdisjoint(all_matches(_METHOD_CALL, code)):
        return True
    return "self" not in code and ("\n" in code or "for " in code)


def _writers(cls: Class, name: str) -> set[str]:
    methods, spelling = methods_of(cls), "self." + name
    users = [method for method in methods if spelling in method.source]
    names = {method.name for method in users if writes(method, spelling) or _lets_go_of(method.source, name)}
    for _ in range(_CALLS_DEEP if names else 0):
        names |= {method.name for method in methods if not names.isdisjoint(all_matches(OWN_CALL, method.source))}
    return names


def _lets_go_of(code: str, name: str) -> bool:
    """Whether code calls a method of an attribute, passes it to a call, or may edit its fields or its elements."""
    if name in all_matches(_INTO_A_MEMBER, code):
        return True
    stores_items = "] = " in code or "] += " in code
    return name in all_matches(_HANDED_ON, code) or (stores_items and name in all_matches(_WALKED, code))
