"""Writes of a file that no turn makes: those of its first contents, and those that a user asks for."""

import re

from cachelint.evaluate.tools import declares_a_tool, is_listed_as_a_tool
from cachelint.evaluate.writers import CONSTRUCTORS
from cachelint.knowledge.names import mentions, opens_with
from cachelint.knowledge.spellings import any_spelling
from cachelint.project.outline import Outline, Statement, end_of_block, loops_in
from cachelint.project.searches import occurs
from cachelint.syntax.commands import is_in_a_command

_EXISTS = r"(?:exists|is_?file)\("
_BRANCH = re.compile(
    rf"\n(?P<indent>[ \t]++)(?:(?P<missing>if (?:\w+ and )?not [^\n]*?{_EXISTS}|except FileNotFoundError)"
    rf"|if [\w.]*{_EXISTS})[^\n]*:[ #]*(?=\n)"
)
_RETURNS = re.compile(r"\s*return\b[^\n]*")
_ELSE = re.compile(r"\s*else:")
_FOR_A_USER = re.compile(rf"@[\w.]*\.{any_spelling('user-actions')}\b")
_LOOK_BACK = 1500  # characters


def is_seldom_written(module: Outline, write: int) -> bool:
    home = module.at(write)
    if home is not None and home.kind == "def" and _is_outside_the_turns(module, home):
        return True
    start = max(write - _LOOK_BACK, home.start if home else 0)
    return _is_for_a_missing_file(module.code[start:write] + ".") or is_in_a_command(module, write)


def _is_outside_the_turns(module: Outline, function: Statement) -> bool:
    name, decorators = function.name, module.code[function.start : function.header]
    if opens_with(name, "setter"):
        is_seldom = not mentions(name, "notes") and module.code.count(name) == 1
    else:
        is_seldom = name in CONSTRUCTORS or opens_with(name, "fresh-start") or occurs(_FOR_A_USER, decorators)
    if not is_seldom or declares_a_tool(decorators) or is_listed_as_a_tool(name, module):
        return False
    return not any(loops_in(module.code[function.header : function.end]))  # it may hold the turns


def _is_for_a_missing_file(ahead: str) -> bool:
    """Whether code ends in a block that runs only if a file is not there."""
    for branch in _BRANCH.finditer(ahead):
        indent = len(branch["indent"])
        end = end_of_block(ahead, branch.end(), indent)
        if not branch["missing"]:
            if other_side := _ELSE.match(ahead, end):
                end = end_of_block(ahead, other_side.end(), indent)
            elif _RETURNS.fullmatch(ahead, branch.end(), end):
                end = end_of_block(ahead, end, indent - 1)
            else:
                continue
        if end == len(ahead):
            return True
    return False
