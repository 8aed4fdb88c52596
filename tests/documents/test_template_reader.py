import subprocess
import sys

import pytest

from cachelint.documents.templates import read_template
from cachelint.model.places import BadFile
from cachelint.model.tree import Kind

KIND_NAMES = {number: name.lower() for name, number in vars(Kind).items() if name.isupper()}


def sketch(tree):
    """A tree on one line. The kinds that only wrap others are left out."""
    kids = " ".join(map(sketch, tree.kids))
    if tree.kind in (Kind.HOLE, Kind.TEXT):
        return kids
    if tree.kind == Kind.BLOCK:
        return f"[{kids}]"
    if tree.kind in (Kind.CONST, Kind.NAME, Kind.NOTHING):
        return {Kind.CONST: repr(tree.data), Kind.NAME: tree.data, Kind.NOTHING: "-"}[tree.kind]
    detail = f":{tree.data}" if isinstance(tree.data, str) else ""
    return f"{KIND_NAMES[tree.kind]}{detail}({kids})"


def walk(tree):
    yield tree
    for kid in tree.kids:
        yield from walk(kid)


def first(text, kind):
    return next(tree for tree in walk(read_template(text)) if tree.kind is kind)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("user.name", "attr:name(user)"),
        ("rows[0]", "index(rows 0)"),
        ("rows[-3:]", "slice(rows -3 - -)"),
        ("tags | sort | join(', ')", "call(|join call(|sort tags) ', ')"),
        ("size is defined", "call(?defined size)"),
        ("size is not divisibleby(2)", "not(call(?divisibleby size 2))"),
        ("a ~ 'b'", "a 'b'"),
        ("a + b * 2", "binary:+(a binary:*(b 2))"),
        ("a if b", "ternary(b a '')"),
        ("a or b and not c", "or(a and(b not(c)))"),
        ("a < b not in c", "and(compare:<(a b) compare:not in(b c))"),
        ("{'a': [b, (c, d)]}", "dict('a' list:list(b list:tuple(c d)))"),
        ("-a", "opaque(a)"),
    ],
)
def test_expressions_and_their_offsets(expression, expected):
    text = f"{expression} 缓\n  {{#- {expression} -#}}\n {{{{- {expression} }}}} end"
    hole = first(text, Kind.HOLE)
    assert sketch(hole) == expected
    assert (hole.start, hole.end) == (text.rindex(expression), text.rindex(expression) + len(expression))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("plain {text}\n", "yield('plain {text}\\n')"),
        ("a {{ b }}{# {{ c }} #}", "yield('a ' b)"),
        ("{% raw %}{{ a }}{% endraw %}", "yield('{{ a }}')"),
        ("{% if a %}1{% elif b %}2{% else %}3{% endif %}", "if(a [yield('1')] [if(b [yield('2')] [yield('3')])])"),
        ("{% for a in b %}{{ a }}{% endfor %}", "for(a b [assign(opaque() loop) yield(a)] -)"),
        (
            "{% for a in b if a %}{% break %}{% else %}none{% endfor %}",
            "if(not(b) [yield('none')] -) for(a b [assign(opaque() loop) if(a [break()] -)] -)",
        ),
        ("{% set a = 1 %}{% set ns.b = a %}{% do c.pop() %}", "assign(1 a) assign(a attr:b(ns)) call(attr:pop(c))"),
        (
            "{% set a | trim %}b{% endset %}",
            "function:@block3([] [] - [yield('b')]) assign(call(|trim call(attr:join('') call(@block3))) a)",
        ),
        (
            "{% macro m(a, b=1) %}{{ a }}{% endmacro %}",
            "function:m([parameter:a(- -) parameter:b(- 1)] [] - "
            "[function:@block3([] [] - [yield(a)]) return(call(attr:join('') call(@block3)))])",
        ),
        (
            "{% extends 'base' %}{% block a %}b{% endblock %}",
            "function:block a([] [] - [yield('b')]) [] yield(call(@extends 'base' 'a')) return(-)",
        ),
        (
            "{% from 'm' import a as b %}{% with c = 1 %}{% endwith %}",
            "assign(attr:a(call(@import 'm' False)) b) assign(1 c)",
        ),
        ("{% chat role='system' %}a{% endchat %}", "yield('a')"),
        ("{% now 'utc', '%H:%M' %}", "yield(call(attr:strftime(call(attr:now(@datetime))) '%H:%M'))"),
    ],
)
def test_statements(text, expected):
    assert sketch(read_template(text)) == f"[{expected}]"


def test_calls_name_their_arguments():
    assert first("{{ a | f(1, b=2, *c, **d) }}", Kind.CALL).data == ("", "", "*", "b", "**")


def test_an_include_is_given_the_names_in_scope():
    text = "{% set a = 1 %}{% for b in c %}{% include 'x' %}{% endfor %}{% include 'y' %}"
    includes = [tree.data for tree in walk(read_template(text)) if tree.kind == Kind.CALL]
    assert includes == [("", "a", "b", "loop"), ("", "a")]


@pytest.mark.parametrize("broken", ["{% if hunter2 %}", "{{ a hunter2 }}", "{{ hunter2) }}", "{% endfor %}", "{{ a"])
def test_syntax_errors_give_the_line_and_quote_nothing(broken):
    with pytest.raises(BadFile, match="not a valid Jinja template") as raised:
        read_template(f"one\n{{{{ two }}}}\n{broken}")
    assert raised.value.line == 3
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    "text",
    ["{{ " + "(" * 1000 + "a" + ")" * 1000 + " }}", "{% if a %}" + "{% elif b %}" * 1500 + "{% endif %}"],
    ids=["brackets", "branches"],
)
def test_depth_is_limited(text):
    with pytest.raises(BadFile, match="nests more than"):
        read_template(text)


def test_plain_files_load_no_parser():
    program = (
        "import sys; from cachelint.documents import data, notebooks, prompts, templates;"
        "templates.read_template('plain'); prompts.read_requests('a.yaml', 'name: b');"
        "print(sorted({'jinja2', 'jsonschema', 'yaml'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
