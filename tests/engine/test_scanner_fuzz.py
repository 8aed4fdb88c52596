"""The outline and the reader find statements and tokens by searching text. LibCST says where they really are."""

import random
import re

import pytest
from whole_file import check_against_libcst

from cachelint.model.places import BadFile
from cachelint.project.compact import CompactOutline
from cachelint.project.masking import mask
from cachelint.project.words import SEARCHES_BEFORE_INDEXING, Words
from cachelint.syntax.parsing import parse

# Many of the names are part of a keyword, a number or a string prefix.
GRAMMAR = {
    "name": [
        "a",
        "e",
        "f",
        "i",
        "n",
        "r",
        "s",
        "o",
        "x1",
        "_",
        "in_",
        "_if",
        "fo",
        "el",
        "match",
        "case",
        "type",
        "名前",
        "é",
        "def_",
        "class_",
        "a·b",
    ],
    "gap": ["", "", " ", "\n", "  # ')\"(\n", "\n\n    ", "\n# def x():\n", "\t"],
    "string": [
        *("''", '"#"', "'\\''", "r'\\''", "u'('", "'a\\\nb'", '"""\ndef x():\n\n  # "\n"""', "'''\\''''", "'😀'"),
        *("f'{<name>}'", "f'{{#{<name>!r:>{<name>}}}}'", 'f"{<name>["#"]}"', "f'{<name>=}'", "f'{<name>:#x}'"),
        *("f'''{\n<name> # }\n}'''", "rf'\\{<name>}'", "f'\\N{EM DASH}{<name>}'", "f'{f'{<name>}'}'", "f'{<name>!s}s'"),
        *("f'{<name>:\"^9}'", "f'\\\\{<name>}'", "f'{<name> != <name>}'", "f'{ {<name>: 1}[1] }'"),
    ],
    "atom": [
        *("<name>", "<name>", "<name>", "<string>", "(<gap><expr><gap>)", "((<expr>))", "(<string> <gap><string>)"),
        *("<name>.<name>", "<atom>.<name>", "<atom>(<gap><expr>,<gap><name>=<expr>)", "<atom>(*<atom>, **<atom>)"),
        *("<atom>[<expr>]", "<atom>[<atom>:,::<atom>]", "[<gap><expr>,<gap>*<atom>]", "(<expr>,)", "()", "{<expr>}"),
        *("{<atom>:<gap><expr>,<gap>**<atom>}", "[<expr> for <name> in <atom><gap> if <atom>]", "(<name> := <expr>)"),
        *("<name>(<atom> for <name>, <name> in <atom>)", "{<atom>: <atom> async for <name> in <atom>}", "(yield)"),
        *("(yield from <atom>)", "(await <atom>)", "(0x1f)", "(1e5)", "(<atom>\n.<name>)", "(*<atom>, <atom>)"),
        *("[*<atom> for <name> in <atom>]", "{**<atom> for <name> in <atom> if <atom>}"),
    ],
    "expr": [
        *("<atom>", "<atom>", "<atom>", "<atom> + <atom>", "-<atom>", "~<atom>", "not <atom>", "<atom> or \\\n<atom>"),
        *("<atom> if <atom> else <expr>", "<atom> not in <atom> is not <atom>", "lambda <name>, *, <name>=1: <expr>"),
    ],
    "simple": [
        *("<expr>", "<name> = <expr>", "<name>: <atom> = <expr>", "<name>.<name> += <expr>", "return <expr>", "pass"),
        *("<name>, *<name> = <name> = <expr>", "del <name>, <name>", "assert <expr>, <expr>", "global <name>, <name>"),
        *("raise <atom> from <atom>", "import <name>.<name> as <name>", "from ..<name> import (<gap><name> as <name>)"),
        *("break", "continue", "type <name>[<name>] = <atom>", "from . import *"),
        *("lazy import <name>.<name> as <name>", "lazy from .<name> import (<gap><name>)"),
    ],
    "end": ["\n", "\n", "  # it's (\n", "\n\n", "\n# class A:\n", "\n      \n", "\n\f\n", "; <simple>\n", " \\\n\n"],
    "statement": [
        *("<indent><simple><end>",) * 6,
        "<indent>def <name>(<gap><name>: <atom> = <expr>, /, *<name>, **<name>) -> <atom>:<block>",
        "<indent>@<atom>\n\n<indent>@<name>  # why\n<indent>async def \\\n<name>[<name>: <atom>]():<block>",
        "<indent>class <name>(<gap><atom>, <name>=<expr>):<block>",
        "<indent>@<name>\n<indent>class <name>:<block>",
        "<indent>if <expr>:<block><indent>elif <expr>:<block><indent>else:<block>",
        "<indent>for <name> in <expr>:<block><indent>else:<block>",
        "<indent>while <expr>:<block>",
        "<indent>async with <atom> as <name>, <atom>:<block>",
        "<indent>with (<atom> as <name>,<gap><atom>):<block>",
        "<indent>try:<block><indent>except <atom> as <name>:<block><indent>finally:<block>",
        "<indent>match <atom>:\n<indent> case A(k=[x, *y], j={'k': z, **w}) | B.c if <atom>: <simple>\n"
        "<indent> case (1 | None) as v: <simple>\n<indent> case _: <simple>\n",
    ],
}


def generated(chance: random.Random, template: str, depth: int = 0, indent: str = "") -> str:
    def expand(found: re.Match[str]) -> str:
        if found[1] == "indent":
            return indent
        if found[1] == "block":
            inner = indent + ("\t" if "\t" in indent else chance.choice(["  ", "    "] if indent else ["    ", "\t"]))
            body = chance.choice([" <simple>\n", "\n<statement>", "  # (\n<statement><statement>"])
            return generated(chance, body, depth, inner)
        options = GRAMMAR[found[1]]
        is_leaf = depth > 4 and found[1] not in ("name", "gap", "string")
        return generated(chance, options[0] if is_leaf else chance.choice(options), depth + 1, indent)

    return re.sub(r"<(\w+)>", expand, template)


def module(seed: int) -> str:
    return generated(random.Random(seed), "<statement>" * 5 + "end\n")


@pytest.mark.parametrize("seed", range(60))
def test_statements_and_tokens_are_where_libcst_has_them(seed: int) -> None:
    assert check_against_libcst(module(seed)) > 0


@pytest.mark.parametrize(
    "source",
    [
        "x = y \\\n\nz = 1\n",
        "def a·b(): x\n",
        "type type[T] = x\n",
        "with ((a.b) as c, d): pass\n",
        "class A((B)): pass\n",
        "def f() -> (x): pass\n",
        "match x:\n    case _: _ = y\n",
        "match x:\n    case [(1) as y, (None), (z)]: y\n",
    ],
)
def test_what_fuzzing_found(source: str) -> None:
    assert check_against_libcst(source) > 0


@pytest.mark.parametrize("seed", range(60))
def test_damaged_code_gives_a_graph_or_a_message(seed: int) -> None:
    chance = random.Random(seed)
    characters = list(module(seed))
    for _ in range(4):
        characters[chance.randrange(len(characters))] = chance.choice(["", "(", "]", "'", '"""', "\\", "\n", "{", "#"])
    source = "".join(characters)
    assert len(mask(source)) == len(source)

    outline = CompactOutline("module.py", source)
    for statement in outline.statements:
        for part in [statement, *(outline.members(statement) if statement.kind == "class" else ())]:
            try:
                assert parse(outline.snippet(part).text).nodes is not None
            except BadFile as error:
                assert str(error) == "invalid Python syntax"


def test_the_word_index_agrees_with_a_plain_search() -> None:
    texts = {f"{seed}.py": module(seed) for seed in range(20)}
    words = Words(list(texts), texts.__getitem__)
    chance = random.Random(0)
    for _ in range(SEARCHES_BEFORE_INDEXING + 500):
        text = chance.choice(list(texts.values()))
        start = chance.randrange(len(text))
        word = text[start : start + chance.randint(1, 9)]
        assert words.holders(word) == [path for path in texts if word in texts[path]]
