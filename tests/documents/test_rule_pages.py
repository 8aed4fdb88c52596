"""The rule pages, the example application and the generated tables say only what is true."""

import json
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from cachelint.knowledge.catalog import PRECEDENCE, RULES, page
from cachelint.knowledge.data import load, names_in
from cachelint.knowledge.providers import all_providers

ROOT = Path(__file__).parents[2]
SECTIONS = [
    "What it finds",
    "Why it costs",
    "Bad example",
    "Good example",
    "When it stays silent",
    "Where providers differ",
    "How to confirm the fix",
]
# The examples read their long text from policy.md. This much is over every model's minimum.
POLICY = (ROOT / "examples/ferry_desk/prompt_files/handbook.md").read_text(encoding="utf-8") * 5

each_rule = pytest.mark.parametrize("rule", RULES, ids=[rule.name for rule in RULES])


def lint(folder, path="."):
    command = [sys.executable, "-m", "cachelint", path, "--format", "json", "--no-cache", "--exit-zero"]
    report = json.loads(subprocess.check_output(command, cwd=folder))
    assert report["problems"] == []
    assert report["requests"]
    return report["findings"]


def lint_example(folder, rule, heading):
    code = re.search(rf"## {heading}\n\n```python\n(.*?)```", page(rule.name), re.DOTALL)[1]
    (folder / "app.py").write_text(code, encoding="utf-8")
    (folder / "policy.md").write_text(POLICY, encoding="utf-8")
    return lint(folder)


@each_rule
def test_a_page_has_the_fixed_sections(rule):
    assert page(rule.name).startswith(f"# {rule.code} {rule.name}\n\n{rule.summary}\n")
    assert re.findall(r"^## (.*)", page(rule.name), re.MULTILINE) == SECTIONS


@each_rule
def test_the_bad_example_fires_its_rule_and_fails_no_other(rule, tmp_path):
    findings = lint_example(tmp_path, rule, "Bad example")
    assert {found["rule"] for found in findings if found["severity"] != "note" or found["rule"] == rule.name} == {
        rule.name
    }


@each_rule
def test_the_good_example_is_clean(rule, tmp_path):
    findings = lint_example(tmp_path, rule, "Good example")
    assert [found["message"] for found in findings if found["severity"] != "note" or found["rule"] == rule.name] == []


def test_the_example_application_has_the_mistakes_that_it_lists():
    listed = re.findall(r"^\| (CL\d+) `.*?` \| `(.*?)`", (ROOT / "examples/README.md").read_text(), re.MULTILINE)
    failing = [found for found in lint(ROOT, "examples") if found["severity"] != "note"]
    assert len(listed) == 5
    assert sorted((found["code"], found["path"].removeprefix("examples/ferry_desk/")) for found in failing) == listed


def test_every_rule_has_one_page_and_one_rank():
    assert names_in("pages") == sorted(f"pages/{rule.name}.md" for rule in RULES)
    assert sorted(PRECEDENCE) == [rule.code for rule in RULES]


def test_rules_name_real_providers():
    named = {name for rule in load("catalog.json")["rules"] for name in rule.get("providers", [])}
    assert named < {provider.id for provider in all_providers()}


def test_the_tables_in_the_docs_are_current():
    script = runpy.run_path(str(ROOT / "scripts/rule_table.py"))
    written = script["PAGE"].read_text(encoding="utf-8")
    assert script["refreshed"](written) == written, "run scripts/rule_table.py"


@pytest.mark.parametrize("name", names_in("bodies"))
def test_body_schemas_refuse_an_empty_object(name):
    assert not Draft202012Validator(load(name)).is_valid({})
