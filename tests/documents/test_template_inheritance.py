"""The text that cachelint finds in templates that extend and import others is what Jinja renders."""

import pytest
from jinja2 import DictLoader, Environment

from cachelint.engine.worker import Worker
from cachelint.project.settings import Settings
from cachelint.project.sources import Sources

PROGRAM = """
from jinja2 import Environment, FileSystemLoader
from openai import OpenAI

env = Environment(loader=FileSystemLoader("."))
OpenAI().responses.create(model="gpt-5.5", instructions=env.get_template("page.j2").render(who="Ada"), input="Hi")
"""
SHARED = {
    "base.j2": "<{% block head %}head {{ who }}{% endblock %}|"
    "{% block body %}[{% block note %}n{% endblock %}]{% endblock %}>",
    "middle.j2": "{% extends 'base.j2' %}{% block head %}middle({{ super() }}){% endblock %}",
    "rows.j2": "{% for row in ['a', 'b'] %}{% block row scoped %}{% endblock %};{% endfor %}",
    "macros.j2": "unused{% set mark = '!' %}{% macro greet(name) %}Hello {{ name }}{{ mark }}{% endmacro %}",
    "sharing.j2": "{% macro greet() %}Hello {{ who }}{% endmacro %}",
}
PAGES = {
    "no parent": "a{% block one %}{{ who }}{% endblock %}b{{ self.one() }}",
    "out of order": "{% extends 'base.j2' %}{% block body %}B{% endblock %}{% block head %}H{% endblock %}",
    "nested block": "{% extends 'base.j2' %}{% block note %}{{ who }}{% endblock %}",
    "two supers": "{% extends 'middle.j2' %}{% block head %}page({{ super() }}){% endblock %}",
    "text outside blocks": "kept{% extends 'base.j2' %}lost{% if who %}lost{% endif %}{% block x %}lost{% endblock %}",
    "set after extends": "{% extends 'base.j2' %}{% set who = 'Bo' %}{% block note %}{{ who }}{% endblock %}",
    "extends in a branch": "{% if who %}{% extends 'base.j2' %}{% endif %}{% block note %}N{% endblock %}",
    "scoped block": "{% extends 'rows.j2' %}{% block row %}{{ row }}{% endblock %}",
    "an include keeps its blocks": "{% block head %}H{% endblock %}{% include 'base.j2' %}",
    "import": "{% import 'macros.j2' as m %}{{ m.greet(who) }}{{ m.mark }}",
    "from import": "{% from 'macros.j2' import greet as hi %}{{ hi('Bo') }}",
    "import with context": "{% from 'sharing.j2' import greet with context %}{{ greet() }}",
    "macro in a block": "{% extends 'base.j2' %}{% import 'macros.j2' as m %}"
    "{% block note %}{{ m.greet(who) }}{% endblock %}",
    "macro calls macro": "{% macro a(x) %}<{{ x }}>{% endmacro %}{% macro b(y='c') %}{{ a(y) }}{% endmacro %}{{ b() }}",
    "call block": "{% macro box() %}({{ caller() }}){% endmacro %}{% call box() %}{{ who }}{% endcall %}",
}


def system_text(folder, page):
    files = {**SHARED, "page.j2": page, "app.py": PROGRAM}
    for name, text in files.items():
        (folder / name).write_text(text)
    worker = Worker(Sources(str(folder), sorted(files), {}), Settings(), None)
    (request,) = (one for found in worker.requests("app.py", worker.new_evaluator()) for one in found if one.sent)
    return "".join("?" if piece.text is None else piece.text for piece in request.pieces if piece.section == "system")


@pytest.mark.parametrize("page", PAGES.values(), ids=PAGES)
def test_the_text_is_what_jinja_renders(page, tmp_path):
    expected = Environment(loader=DictLoader({**SHARED, "page.j2": page})).get_template("page.j2").render(who="Ada")
    assert system_text(tmp_path, page) == expected


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("{% extends 'gone.j2' %}{% block a %}A{% block b %}B{% endblock %}{% endblock %}", "?AB"),
        ("{% extends 'page.j2' %}{% block a %}A{% endblock %}", "?A"),
        ("{% block a %}A{{ self.a() }}{% endblock %}", "A?"),
        ("{% from 'page.j2' import a %}A{{ a() }}", "A?"),
    ],
    ids=["missing parent", "extends itself", "block calls itself", "imports itself"],
)
def test_what_cannot_be_followed_is_unknown(page, expected, tmp_path):
    assert system_text(tmp_path, page) == expected
