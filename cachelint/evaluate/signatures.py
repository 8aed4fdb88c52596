"""What a function's text alone tells of the arguments that it takes, uses and hands back."""

import re
from functools import cache

from cachelint.evaluate.hierarchy import is_abstract
from cachelint.evaluate.objects import Arguments, Function
from cachelint.evaluate.writers import find_write
from cachelint.model.values import Value
from cachelint.project.outline import end_of_block

_BRACKETED = re.compile(r"[(\[{][^()\[\]{}]*[)\]}]")
_PRINTS_NOTHING = re.compile(  # a docstring, or a test
    r'\A\s*"""(?s:.*?)"""|\n *(?:el)?if [^\n:]*:(?=\n)'
    r"""|(?:["'] (?:not )?in|\bnot) \w++(?![.\[(])|\b\w++ is (?:not )?None"""
)
_NESTED = re.compile(r"\n([ \t]+)(?:async )?def ")
_RETURNED = re.compile(r"\breturn\b([^\n]*)")


def fits(method: Function, arguments: Arguments) -> bool:
    """Whether a method's signature takes these arguments."""
    header = method.header
    if "**" not in header and not all(re.search(rf"[(,\s]{name}\b", header) for name in arguments.named):
        return False
    given = len(arguments.positional) + len(arguments.named)
    if not (arguments.starred or arguments.spread) and given < _least_arguments(header):
        return False
    return "*" in header or given <= _most_arguments(header)


@cache
def _most_arguments(header: str) -> int:
    return sum(name not in ("", "self", "cls") for name in _names_in(header))


@cache
def _least_arguments(header: str) -> int:
    """How many parameters have no default, but for the receiver."""
    names = (one.partition(":")[0].strip(" \t\n#") for one in _parameters_in(header) if "=" not in one)
    return sum(name.isidentifier() and name not in ("self", "cls") for name in names)


def _names_in(header: str) -> list[str]:
    names = (one.partition(":")[0].partition("=")[0].strip(" \t\n#") for one in _parameters_in(header))
    return [name for name in names if name != "/"]


def _parameters_in(header: str) -> list[str]:
    parameters = header[header.find("(") + 1 : header.rfind(")")]
    while (flat := _BRACKETED.sub("", parameters)) != parameters:
        parameters = flat
    return parameters.split(",")


def handed_back(function: Function, arguments: Arguments) -> Value | None:
    """The argument that a function always returns, as it was given."""
    name = _only_returned(function.source)
    names = _names_in(function.header) if name else []
    return arguments.get(names.index(name), name) if name in names else None


@cache
def _only_returned(code: str) -> str:
    """The one name that a function returns, if it never assigns to that name or edits it."""
    body = code.partition(":\n")[2]
    while nested := _NESTED.search(body):
        body = body[: nested.start()] + body[end_of_block(body, nested.end(), len(nested[1])) :]
    returned = {found.strip(" #") for found in _RETURNED.findall(body)}
    name = returned.pop() if len(returned) == 1 else ""
    return name if name.isidentifier() and find_write(code, " " + name, code.find(":\n"), len(code)) is None else ""


def used_arguments(function: Function, arguments: Arguments) -> list[Value]:
    """The arguments but for those whose parameters the function's body only tests, or never names."""
    header = function.header
    if not header or "*" in header or "locals()" in function.source or is_abstract(function):
        return arguments.values()
    body = _PRINTS_NOTHING.sub("", function.unmasked[len(header) :])
    given = {**dict(zip(_names_in(header), arguments.positional, strict=False)), **arguments.named}
    unused = [value for name, value in given.items() if name not in body and name not in ("self", "cls")]
    return [value for value in arguments.values() if value not in unused]
