"""Which findings a comment silences."""

import json

import pytest
from handmade import finding_at, place_of, review_of
from sample_apps import RULES

IGNORE = "# cachelint: ignore[volatile-prefix] shown to the user"


def outcome(tmp_path, source, path="app.py"):
    send = place_of(source, source[source.index("send(") : source.rindex(")") + 1]) if "send(" in source else None
    result = review_of(tmp_path, {path: source}, [finding_at(place_of(source, "now()", path), send)])
    return bool(result.suppressed), [(notice.line, notice.message) for notice in result.notices]


@pytest.mark.parametrize(
    "source",
    [
        f"x = now()  {IGNORE}\n",
        f"x = now()  {IGNORE}",
        f"x = now()  # noqa: E501 {IGNORE}\n",
        "x = now()  #cachelint:ignore[CL101]\n",
        f"{IGNORE}\n# more words\n\nx = now()\n",
        f"{IGNORE}\nx = [\n    1,\n    now(),\n]\n",
        f"x = [\n    {IGNORE}\n    now(),\n]\n",
        f'x = f"""Time:\n{{now()}}\n"""  {IGNORE}\n',
        f"x = now()\nsend(  {IGNORE}\n    x,\n)\n",
        f"x = now()\nsend(\n    x,\n)  {IGNORE}\n",
        f"type A[T] = list[T]\nif a:\n        b\n    # odd\nx = now()  {IGNORE}\n",
    ],
)
def test_silenced(tmp_path, source):
    assert outcome(tmp_path, source) == (True, [])


@pytest.mark.parametrize(
    ("source", "line"),
    [
        (f"y = 1  {IGNORE}\nx = now()\n", 1),
        (f"{IGNORE}\ny = 1\nx = now()\n", 1),
        (f"x = [\n    {IGNORE}\n    1,\n    now(),\n]\n", 2),
        (f"x = now()\nsend(\n    other,  {IGNORE}\n    x,\n)\n", 3),
        (f"x = now()\n{IGNORE}\n", 2),
    ],
)
def test_a_comment_elsewhere_is_reported_as_unused(tmp_path, source, line):
    assert outcome(tmp_path, source) == (False, [(line, "unused suppression: no volatile-prefix finding passes here")])


def test_text_in_a_string_is_no_comment(tmp_path):
    assert outcome(tmp_path, f'x = now(), "{IGNORE}"\n') == (False, [])


@pytest.mark.parametrize(
    ("comment", "silenced", "words"),
    [
        ("ignore", False, "names its rule"),
        ("ignore[ALL]", False, "names its rule"),
        ("ignore[volatile-prefx]", False, "Did you mean 'volatile-prefix'?"),
        ("ignore[unsorted-json]", False, "no unsorted-json finding"),
        ("ignore[unsorted-json, volatile-prefix]", True, "no unsorted-json finding"),
    ],
)
def test_mistakes_are_explained(tmp_path, comment, silenced, words):
    was_silenced, [(_, message)] = outcome(tmp_path, f"x = now()  # cachelint: {comment}\n")
    assert was_silenced == silenced
    assert words in message


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("agent.yaml", f"{IGNORE}\nsystem: |\n  Be kind.\n\n  {{{{ now() }}}}\n"),
        ("system.j2", "{{ now() }} {# cachelint: ignore[volatile-prefix] needed #}\n"),
        ("system.md", "<!-- cachelint: ignore[volatile-prefix] needed -->\n{now()}\n"),
    ],
)
def test_prompt_files_have_comments_of_their_own(tmp_path, path, source):
    assert outcome(tmp_path, source, path) == (True, [])


def test_a_notebook_cell(tmp_path):
    code = f"x = now()  {IGNORE}\n"
    notebook = json.dumps({"cells": [{"cell_type": "code", "source": [code]}]})
    assert review_of(tmp_path, {"a.ipynb": notebook}, [finding_at(place_of(code, "now()", "a.ipynb"))]).suppressed


def test_a_comment_after_a_multi_line_toml_string_covers_the_string(project):
    prompt = f'''model = "claude-sonnet-4-6"
messages = [{{role = "user", content = "Hello"}}]

[[system]]
type = "text"
cache_control = {{type = "ephemeral"}}
text = """
It is {{{{ now }}}}.
{RULES}
"""'''
    project.write({"prompt.toml": prompt})
    assert project.rules() == ["volatile-prefix"]
    project.write({"prompt.toml": prompt + "  # cachelint: ignore[volatile-prefix] it is sent once"})
    assert project.rules() == []
