"""`cachelint show` and `cachelint explain`, through the installed command."""

import json

from sample_apps import BROKEN, CLEAN, OWN_CLOCK, RULES

from cachelint.knowledge.catalog import RULES as CATALOG
from cachelint.knowledge.catalog import page
from cachelint.report.terminal import cells


def in_order(text, *parts):
    positions = [text.index(part) for part in parts]
    return positions == sorted(positions)


def test_show_draws_where_reuse_ends(project):
    project.write(CLEAN)
    picture = project.run("show", status=0).stdout
    assert in_order(picture, "agent.py:", "minimum 1,024", "system", "####", "breakpoint 1, 5m", "reuse ends", "user")


def test_show_names_what_ends_the_reuse(project):
    project.write({**BROKEN, "other.py": OWN_CLOCK})
    picture = project.run("show", "prompts.py", status=0).stdout
    assert in_order(picture, "nothing is reused", "per call", "....", "breakpoint 1", "prompts.py:5")
    assert "1 layout of 1 request" in picture


def test_show_fits_eighty_columns_with_chinese_text(project):
    project.write({"客服.py": OWN_CLOCK.replace(RULES, "请先核对订单，再用简单的话解释每个选项。" * 300)})
    picture = project.run("show", status=0, COLUMNS="80").stdout
    assert "请先核对订单" in picture
    assert max(map(cells, picture.splitlines())) <= 80


def test_show_and_diff_name_what_they_could_not_read(project):
    project.write({**CLEAN, "unclosed.py": OWN_CLOCK.rstrip().removesuffix(")")})
    (project.root / "latin.py").write_bytes(OWN_CLOCK.replace("It is", "Voilà").encode("latin-1"))
    for command in ("show", "--diff"):
        warnings = project.run(command, status=0).stderr
        assert in_order(warnings, "not analysed: latin.py: not valid utf-8", "not analysed: unclosed.py:")
    done = project.run("show", "agent.py", status=0)
    assert ("1 layout" in done.stdout, done.stderr) == (True, "")


def test_show_masks_a_key_in_the_prompt(project):
    project.write({"app.py": OWN_CLOCK.replace("It is", "sk-" + "proj-" + "Ab12" * 8)})
    picture = project.run("show", status=0).stdout
    assert "sk-***" in picture
    assert "Ab12" not in picture


def test_show_draws_a_prompt_file_only_where_the_code_sends_it(project):
    body = {
        "model": "claude-sonnet-4-6",
        "max_tokens": 9,
        "system": RULES,
        "messages": [{"role": "user", "content": "Hi"}],
    }
    project.write({"body.json": json.dumps(body)})
    assert "body.json:1" in project.run("show", status=0).stdout
    sender = "import anthropic, json\nanthropic.Anthropic().messages.create(**json.load(open('body.json')))\n"
    project.write({"app.py": sender})
    picture = project.run("show", status=0).stdout
    assert picture.startswith("app.py:2")
    assert "1 layout of 1 request" in picture


def test_a_report_names_the_next_step(project):
    project.write({"app.py": "x = 1\n"})
    assert "tool.cachelint.wrappers" in project.run(status=0).stdout
    project.write({"app.py": OWN_CLOCK})
    assert "`cachelint explain CL101`" in project.run(status=1).stdout


def test_show_without_requests(project):
    project.write({"app.py": "x = 1\n"})
    assert project.run("show", status=0).stdout == "No requests found.\n"


def test_explain_lists_the_rules(project):
    listing = project.run("explain", status=0, COLUMNS="80").stdout
    assert in_order(listing, *(f"{rule.code}  {rule.name}" for rule in CATALOG))
    assert max(map(len, listing.splitlines())) <= 80
    assert "CL101" not in project.run("explain", "CL2", status=0).stdout


def test_explain_prints_a_page_by_name_or_code(project):
    by_code, by_name = (project.run("explain", rule, status=0).stdout for rule in ("cl103", "unsorted-json"))
    assert by_code == by_name == page("unsorted-json")
    coloured = project.run("explain", "CL103", "--color", "always", status=0).stdout
    assert "sort_keys=True" in coloured
    assert "```" not in coloured
