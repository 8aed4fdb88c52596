"""Programs made to exhaust a parser or an evaluator. Each sits beside a request with a known defect."""

SEND = """\
import anthropic

client = anthropic.Anthropic()


def ask(question, mode):
{body}
    return client.messages.create(
        model="claude-sonnet-4-5",
        max_tokens=100,
        system=[{{"type": "text", "text": prompt, "cache_control": {{"type": "ephemeral"}}}}],
        messages=[{{"role": "user", "content": question}}],
    )
"""
RULES = "Answer questions about ferry tickets, timetables and refunds. " * 200


def sending(*lines: str, before: str = "") -> str:
    """A module that sends `prompt`, as the lines leave it."""
    return before + SEND.format(body="\n".join(f"    {line}" for line in lines))


def clocked() -> str:
    return sending(f'prompt = f"It is {{time.time()}}. " + "{RULES}"', before="import time\n")


def concatenation(terms: int) -> str:
    return sending("prompt = " + " + ".join(["mode", '"text "'] * (terms // 2)))


def adjacent_strings(count: int) -> str:
    return sending("prompt = (", *['    "text "'] * count, ")")


def branches(count: int) -> str:
    arms = [line for n in range(count) for line in (f"elif mode == {n}:", f'    prompt = "text {n}"')]
    return sending("if mode is None:", '    prompt = ""', *arms)


def brackets(depth: int, pair: str = "()") -> str:
    return sending(f'prompt = {pair[0] * depth}"text"{pair[1] * depth}')


def blocks(depth: int) -> str:
    return sending('prompt = ""', *(" " * level + "if mode:" for level in range(depth)), " " * depth + 'prompt = "a"')


def chained(link: str, count: int) -> str:
    return sending("prompt = mode" + link * count)


def prefixed(prefix: str, count: int) -> str:
    return sending(f"prompt = {prefix * count}mode")


def nested_format_strings(depth: int) -> str:
    return sending("prompt = " + 'f"{' * depth + "mode" + '}"' * depth)


def call_chain(length: int) -> str:
    functions = "".join(f"def step{n}(x):\n    return step{n + 1}(x) + step{n + 1}(x)\n" for n in range(length))
    return sending("prompt = step0(mode)", before=functions)


def alias_bomb() -> str:
    levels = "".join(f"l{n + 1}: &l{n + 1} [{', '.join([f'*l{n}'] * 9)}]\n" for n in range(20))
    return f"l0: &l0 text\n{levels}model: gpt-4o\nmessages:\n- role: system\n  content: *l20\n"


_RENDER = "prompt = jinja2.Environment(loader=jinja2.FileSystemLoader('.')).get_template('a.j2').render()"
_LOAD = "prompt = str(yaml.safe_load(open('data.yaml'))['messages'])"

HOSTILE: dict[str, dict[str, str | bytes]] = {
    "concatenation": {"app.py": concatenation(3000)},
    "longer-concatenation": {"app.py": concatenation(100_000)},
    "adjacent-strings": {"app.py": adjacent_strings(5000)},
    "elifs": {"app.py": branches(1500)},
    "more-elifs": {"app.py": branches(20_000)},
    "parentheses": {"app.py": brackets(1000)},
    "lists": {"app.py": brackets(1000, "[]")},
    "blocks": {"app.py": blocks(2000)},
    "method-calls": {"app.py": chained(".strip()", 5000)},
    "conditionals": {"app.py": chained(" if mode else mode", 5000)},
    "powers": {"app.py": chained(" ** mode", 5000)},
    "shifts": {"app.py": chained(" << mode", 50_000)},
    "matrix-products": {"app.py": chained(" @ mode", 50_000)},
    "comparisons": {"app.py": chained(" == mode", 50_000)},
    "continued-lines": {"app.py": chained(" + \\\n mode", 50_000)},
    "inversions": {"app.py": prefixed("~", 50_000)},
    "negations": {"app.py": prefixed("not ", 50_000)},
    "lambdas": {"app.py": prefixed("lambda a, b=1: ", 20_000)},
    "format-strings": {"app.py": nested_format_strings(2000)},
    "repetition": {"app.py": sending('prompt = "x" * 10**12')},
    "list-repetition": {"app.py": sending('prompt = "".join(["x"] * 10**12)')},
    "huge-number": {"app.py": sending("prompt = str(9 ** 9 ** 9 ** 9)")},
    "padding": {"app.py": sending("""prompt = f"{'x':>999999999999}" + "%999999999999s" % "x" + "x".ljust(10**12)""")},
    "long-range": {"app.py": sending('prompt = "".join(str(n) for n in range(10**12))')},
    "doubled-string": {"app.py": sending('prompt = "text"', *["prompt = prompt + prompt"] * 60)},
    "doubled-unknown": {"app.py": sending('prompt = f"a {mode}"', *['prompt = f"{prompt} {prompt}"'] * 60)},
    "doubled-by-replace": {"app.py": sending('prompt = "aa"', *['prompt = prompt.replace("a", prompt)'] * 60)},
    "doubled-list": {"app.py": sending("parts = [mode]", *["parts = parts + parts"] * 60, 'prompt = "".join(parts)')},
    "doubled-nesting": {"app.py": sending("parts = [mode]", *["parts = [parts, parts]"] * 60, "prompt = str(parts)")},
    "long-function": {"app.py": sending('prompt = ""', *['prompt += "text"'] * 10_000)},
    "subscripts": {
        "app.py": sending(
            "prompt = TEXT + str(TABLE)",
            before=f"TEXT = 'a'\nTABLE = {{}}\nif TEXT:\n    TEXT{'[0]' * 60}\ndef f():\n    TABLE{'[0]' * 60}\n",
        )
    },
    "call-chain": {"app.py": call_chain(2000)},
    "recursive-functions": {
        "app.py": sending("prompt = a(mode)", before="def a(x):\n    return b(x) + a(x)\ndef b(x):\n    return a(x)\n")
    },
    "recursive-classes": {"app.py": sending("prompt = A().text", before="class A(B): pass\nclass B(A): pass\n")},
    "recursive-imports": {
        "app.py": sending("prompt = TEXT + OTHER", before="from a import *\nfrom a import TEXT\n"),
        "a.py": "from b import *\nfrom b import TEXT\n",
        "b.py": "from a import *\nfrom a import TEXT\n",
    },
    "recursive-includes": {
        "app.py": sending(_RENDER, before="import jinja2\n"),
        "a.j2": "text " + "{% include 'a.j2' %}" * 10,
    },
    "recursive-aliases": {
        "app.py": sending(_LOAD, before="import yaml\n"),
        "data.yaml": "model: gpt-4o\nmessages: &all\n- role: system\n  content: *all\n",
    },
    "alias-bomb": {"app.py": sending(_LOAD, before="import yaml\n"), "data.yaml": alias_bomb()},
    "deep-json": {"a.json": '{"model": "gpt-4o", "messages": [{"role": "user", "content": ' + "[" * 200_000},
    "deep-yaml": {"a.yaml": "model: gpt-4o\nmessages:\n- role: user\n  content: " + "[" * 200_000},
    "deep-notebook": {"a.ipynb": '{"cells": ' + "[" * 200_000},
    "open-quotes": {"app.py": clocked() + 'f"{' * 50_000},
    "open-triple-quotes": {"app.py": clocked() + "\\'''a" * 50_000},
    "many-classes": {"app.py": "".join(f"{' ' * n}class A:\n" for n in range(2000)) + " " * 2000 + "system_prompt = 1"},
    "anchors-in-comments": {"app.py": "SYSTEM = (\n" + "# SYSTEM = (\n" * 100_000 + "'a')\n"},
    "one-line-of-imports": {"app.py": "# litellm " + "import " * 100_000},
    "one-line-of-descriptions": {"app.py": "Tool = {" + '"description": ", ".join(self.a), ' * 15_000 + "}"},
    "binary": {"app.py": bytes(range(256)) * 1000},
    "too-large": {"app.py": "x = 1\n" * 1_000_000},
}
