"""One breaker among more callers, subclasses or branches than are read in full."""

from itertools import pairwise
from pathlib import Path

import pytest

from cachelint.engine.analysis import analyse
from cachelint.project.settings import Settings

OPENING = """\
from datetime import datetime

import anthropic

RULES = "Answer questions about ferry tickets and refunds. " * 300


def ask(head, question):
    system = [{"type": "text", "text": head + RULES, "cache_control": {"type": "ephemeral"}}]
    messages = [{"role": "user", "content": question}]
    return anthropic.Anthropic().messages.create(model="claude-sonnet-4-5", system=system, messages=messages)
"""
DESK = "class Desk:\n    {}\n    def serve(self, question):\n        return ask(self.head{}, question)\n"
KEEPS_ITS_HEAD = DESK.format("def __init__(self, head):\n        self.head = head", "")
SECTION = "def section_N():\n    return TEXT\n"
# What comes first, what is repeated with a number and a text, and what comes last.
SHAPES = {
    "callers": ("", "def task_N(question):\n    return ask(TEXT, question)\n", ""),
    "callers-of-callers": (
        "",
        "def relay_N(head, question):\n    return ask(head, question)\ndef task_N(q):\n    return relay_N(TEXT, q)\n",
        "",
    ),
    "elifs": (
        'def serve(mode, question):\n    if not mode:\n        head = ""\n',
        '    elif mode == "mN":\n        head = TEXT\n',
        "    return ask(head, question)\n",
    ),
    "early-returns": (
        "def head_for(mode):\n",
        '    if mode == "mN":\n        return TEXT\n',
        '    return ""\ndef serve(mode, question):\n    return ask(head_for(mode), question)\n',
    ),
    "table": (
        "def serve(mode, question):\n    heads = {\n",
        '        "mN": TEXT,\n',
        "    }\n    return ask(heads[mode], question)\n",
    ),
    "table-of-functions": ("", SECTION, "def serve(mode, question):\n    return ask({PAIRS}[mode](), question)\n"),
    "overrides": (
        DESK.format("def head(self):\n        raise NotImplementedError", "()"),
        "class DeskN(Desk):\n    def head(self):\n        return TEXT\n",
        "",
    ),
    "overrides-of-a-default": (
        DESK.format('def head(self):\n        return "Be brief."', "()"),
        "class DeskN(Desk):\n    def head(self):\n        return TEXT\n",
        "",
    ),
    "class-attributes": (DESK.format('head = "Be brief."', ""), "class DeskN(Desk):\n    head = TEXT\n", ""),
    "constructions": (KEEPS_ITS_HEAD, "def open_N():\n    return Desk(TEXT)\n", ""),
    "constructors-of-subclasses": (
        KEEPS_ITS_HEAD,
        "class DeskN(Desk):\n    def __init__(self):\n        super().__init__(TEXT)\n",
        "",
    ),
}


def clock_lines(root: Path, shape: str, count: int, odd_one: int, text: str) -> tuple[list[int], list[int]]:
    """The lines that read the clock, and those that are reported for it."""
    first, repeated, last = SHAPES[shape]
    members = (
        repeated.replace("N", str(number)).replace("TEXT", text if number == odd_one else f'"Desk {number}. "')
        for number in range(count)
    )
    pairs = ", ".join(f'"m{number}": section_{number}' for number in range(count))
    source = OPENING + first + "".join(members) + last.replace("PAIRS", pairs)
    (root / "app.py").write_text(source)
    findings = analyse(str(root), ["app.py"], Settings(), cache_dir=None).findings
    return (
        [number for number, line in enumerate(source.splitlines(), 1) if "now()" in line],
        [finding.place.line for finding in findings if finding.rule == "volatile-prefix"],
    )


@pytest.mark.parametrize(("count", "odd_one"), [(6, 5), (14, 0), (14, 7), (14, 13)])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_clock_is_found_wherever_it_stands(tmp_path, shape, count, odd_one):
    written, reported = clock_lines(tmp_path, shape, count, odd_one, 'f"It is {datetime.now()}. "')
    assert len(written) == 1
    assert reported == written


@pytest.mark.parametrize("shape", SHAPES)
def test_a_suspect_whose_clock_stays_out_of_the_prompt_is_not_reported(tmp_path, shape):
    assert clock_lines(tmp_path, shape, 14, 13, '["Be kind. ", datetime.now()][0]')[1] == []


def rules_in(root: Path, source: str) -> set[str]:
    (root / "app.py").write_text(source)
    return {finding.rule for finding in analyse(str(root), ["app.py"], Settings(), cache_dir=None).findings}


def relays(count: int) -> str:
    names = ["ask", *(f"relay_{number + 1}" for number in range(count))]
    return "".join(
        f"def {outer}(head, question):\n    return {inner}(head, question)\n" for inner, outer in pairwise(names)
    )


@pytest.mark.parametrize("count", [3, 7])
def test_a_clock_is_found_behind_functions_that_only_pass_it_on(tmp_path, count):
    caller = f"def serve(question):\n    return relay_{count}(str(datetime.now()), question)\n"
    assert rules_in(tmp_path, OPENING + relays(count) + caller) == {"volatile-prefix"}


@pytest.mark.parametrize(("key", "rules"), [("str(uuid.uuid4())", {"volatile-cache-key"}), ('"ferries"', set())])
def test_a_cache_key_is_followed_to_its_caller(tmp_path, key, rules):
    source = """\
import uuid
import openai
def ask(key, question):
    return openai.OpenAI().responses.create(model="gpt-5", instructions="Sell ferry tickets. " * 500, input=question,
                                            prompt_cache_key=key)
"""
    caller = f"def serve(question):\n    return relay_4({key}, question)\n"
    assert rules_in(tmp_path, source + relays(4) + caller) == rules


@pytest.mark.parametrize(("pause", "rules"), [(900, {"ttl-mismatch"}), (20, set())])
def test_the_last_of_many_callers_shows_a_pause(tmp_path, pause, rules):
    source = OPENING.replace("head + ", "").replace("head, ", "")
    source += "".join(f"def task_{number}(question):\n    return ask(question)\n" for number in range(9))
    source += f"import time\ndef poll():\n    while True:\n        ask(input())\n        time.sleep({pause})\n"
    assert rules_in(tmp_path, source) == rules


@pytest.mark.parametrize(("cut", "is_reported"), [("[-10:]", True), ("[:]", False)])
def test_a_window_is_found_behind_many_methods_that_reset_the_history(tmp_path, cut, is_reported):
    resets = "".join(f"    def reset_{number}(self):\n        self.turns = []\n" for number in range(8))
    source = f"""\
import anthropic
class Chat:
    def __init__(self):
        self.turns = []
{resets}
    def add(self, role, text):
        self.turns.append({{"role": role, "content": text}})
        self.turns = self.turns{cut}
def reply(chat: Chat, tools):
    return anthropic.Anthropic().messages.create(
        model="claude-sonnet-4-5", messages=chat.turns, tools=tools, cache_control={{"type": "ephemeral"}}
    )
"""
    assert ("history-rewritten" in rules_in(tmp_path, source)) == is_reported


def test_suspects_do_not_push_out_the_first_override(tmp_path):
    source = OPENING + DESK.format("def head(self):\n        raise NotImplementedError", "()")
    source += "from clocks import stamp\nclass First(Desk):\n    def head(self):\n        return stamp()\n"
    decoy = 'class DeskN(Desk):\n    def head(self):\n        self.seen = datetime.now()\n        return "N"\n'
    source += "".join(decoy.replace("N", str(number)) for number in range(6))
    (tmp_path / "clocks.py").write_text("import time\ndef stamp():\n    return time.ctime()\n")
    (tmp_path / "app.py").write_text(source)
    findings = analyse(str(tmp_path), ["app.py", "clocks.py"], Settings(), cache_dir=None).findings
    assert [(finding.rule, finding.place.path) for finding in findings] == [("volatile-prefix", "clocks.py")]


def test_a_key_that_is_only_stored_for_later_sends_is_not_taken_to_change_with_each(tmp_path):
    source = """\
import uuid
def options_for(session):
    options = {}
    options["prompt_cache_key"] = session
    return Provider(options)
"""
    for inner, outer in pairwise(["options_for", "agent_for", "app_for", "server_for"]):
        source += f"def {outer}(session):\n    return {inner}(session)\n"
    assert rules_in(tmp_path, source + "def start():\n    return server_for(str(uuid.uuid4()))\n") == set()
