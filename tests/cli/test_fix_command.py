"""`--fix`, `--unsafe-fixes` and `--diff`, through the installed command."""

import ast
import os

import pytest
from sample_apps import BROKEN, OWN_CLOCK, RULES, marked, program

UNSORTED_JSON = program(
    marked("RULES + json.dumps(fares)"), setup="import requests\n", body='    fares = requests.get("/fares").json()\n'
)
UNORDERED_TEXT = program(marked('", ".join(PORTS) + RULES'), setup='PORTS = {"Oban", "Mull", "Iona"}\n')
UNORDERED_TOOLS = program(
    marked("RULES"),
    setup='NAMES = {"book", "cancel", "refund"}\n',
    extra='        tools=[{"name": name, "input_schema": {"type": "object"}} for name in NAMES],\n',
)
TOOLS_FROM_FUNCTIONS = program(
    marked("RULES"),
    setup="from actions import book, cancel\n",
    extra='        tools=[{"name": f.__name__, "input_schema": {"type": "object"}} for f in {book, cancel}],\n',
)
ENUM_MEMBERS = program(
    marked('", ".join(port.value for port in PORTS) + RULES'),
    setup='import enum\nclass Port(enum.Enum):\n    OBAN = "Oban"\n    MULL = "Mull"\nPORTS = {Port.OBAN, Port.MULL}\n',
)
NO_BREAKPOINT = program("RULES") + '\n\nfor line in open("questions.txt"):\n    ask(line)\n'
SLOW_LOOP = program(marked("RULES")) + "\n\nwhile True:\n    ask(input())\n    time.sleep(900)\n"
CONVERSATION = f'''\
import anthropic

RULES = "{RULES}"
history = []
while True:
    history.append({{"role": "user", "content": input()}})
    reply = anthropic.Anthropic().messages.create(
        model="claude-sonnet-4-6", max_tokens=300, system=RULES, messages=history
    )
    history.append({{"role": "assistant", "content": reply.content}})
'''


@pytest.mark.parametrize(
    ("source", "rule", "is_safe", "written"),
    [
        (UNSORTED_JSON, "unsorted-json", True, "json.dumps(fares, sort_keys=True)"),
        (UNORDERED_TEXT, "unordered-text", True, '", ".join(sorted(PORTS))'),
        (UNORDERED_TOOLS, "unordered-tools", True, "for name in sorted(NAMES)]"),
        (TOOLS_FROM_FUNCTIONS, "unordered-tools", False, 'key=lambda tool: tool["name"])'),
        (ENUM_MEMBERS, "unordered-text", True, "for port in sorted(PORTS, key=str))"),
        (NO_BREAKPOINT, "missing-breakpoint", False, '"text": RULES, "cache_control": {"type": "ephemeral"}}]'),
        (CONVERSATION, "missing-breakpoint", False, 'messages=history, cache_control={"type": "ephemeral"}'),
        (OWN_CLOCK, "volatile-prefix", False, r'{"type": "text", "text": f"It is {datetime.now()}.\n"}]'),
        (SLOW_LOOP, "ttl-mismatch", False, '{"type": "ephemeral", "ttl": "1h"}'),
    ],
    ids=["keys", "strings", "tool-names", "tools", "enum", "system", "conversation", "split", "ttl"],
)
def test_the_finding_goes_and_a_second_pass_changes_nothing(project, source, rule, is_safe, written):
    project.write({"app.py": source})
    assert project.rules() == [rule]
    if not is_safe:
        project.run("--fix", status=1)
        assert project.read("app.py") == source
    flags = ["--fix"] if is_safe else ["--fix", "--unsafe-fixes"]
    assert "Fixed 1 finding." in project.run(*flags, status=0).stdout
    fixed = project.read("app.py")
    assert written in fixed
    ast.parse(fixed)
    assert "Fixed 0 findings." in project.run(*flags, status=0).stdout
    assert project.read("app.py") == fixed


@pytest.mark.parametrize(
    ("ports", "written"),
    [
        ('class Port(Kind):\n    A = "a"\n    B = "b"\nPORTS = {Port.A, Port.B}', "sorted(PORTS, key=str)"),
        ("class Port(Kind):\n    A = auto()\n    B = auto()\nPORTS = {Port.A, Port.B}", "sorted(PORTS, key=str)"),
        ('class Port(Kind):\n    A = "a"\n    B = "b"\nPORTS = {Port("a"), Port("b")}', "sorted(PORTS, key=str)"),
        ('class Port(Enum):\n    A = "a"\nPORTS = {"Oban", "Mull"}', "sorted(PORTS)"),
    ],
    ids=["inherited", "automatic", "called", "unrelated"],
)
def test_a_sort_gets_a_key_only_for_members_of_an_enum(project, ports, written):
    setup = f"from enum import Enum, auto\nclass Kind(Enum):\n    pass\n{ports}\n"
    project.write({"app.py": program(marked('", ".join(str(port) for port in PORTS) + RULES'), setup=setup)})
    project.run("--fix", status=0)
    assert written in project.read("app.py")


def test_keys_in_an_order_that_the_project_chose_are_sorted_only_on_request(project):
    source = program(marked("RULES + json.dumps(FORM)"), setup='FORM = {"reasons": "...", "answer": "..."}\n')
    project.write({"app.py": source})
    project.run("--fix", status=0)
    assert project.read("app.py") == source
    project.run("--fix", "--unsafe-fixes", status=0)
    assert "json.dumps(FORM, sort_keys=True)" in project.read("app.py")


@pytest.mark.parametrize(("function", "is_sorted"), [("listdir", True), ("scandir", False)])
def test_a_listing_is_sorted_if_its_entries_can_be(project, function, is_sorted):
    text = f'"".join(open(name).read() for name in os.{function}(FOLDER)) + RULES'
    project.write({"app.py": program(marked(text), setup='import os\nFOLDER = os.environ["NOTES"]\n')})
    project.run("--fix", "--fail-on", "note", status=int(not is_sorted))
    assert ("sorted(os." in project.read("app.py")) == is_sorted


def test_no_marker_is_added_behind_a_clock(project):
    source = "import time\n" + CONVERSATION.replace("system=RULES", 'system=f"{time.time()} {RULES}"')
    project.write({"app.py": source})
    assert sorted(project.rules()) == ["missing-breakpoint", "volatile-prefix"]
    project.run("--fix", "--unsafe-fixes", status=1)
    assert project.read("app.py") == source


def test_the_diff_changes_nothing_and_applies_to_give_the_same_file(project):
    original = ("# coding: latin-1\n# café\n" + UNSORTED_JSON.rstrip()).replace("\n", "\r\n").encode("latin-1")
    expected = original.replace(b"dumps(fares)", b"dumps(fares, sort_keys=True)")
    file = project.root / "my app.py"
    file.write_bytes(original)
    project.git("init")
    assert project.call("sh", "-c", "cachelint --diff > fix.patch").returncode == 1
    assert file.read_bytes() == original
    project.git("apply", "fix.patch")
    assert file.read_bytes() == expected
    assert project.run("--diff", status=0).stdout == ""

    file.write_bytes(original)
    project.run("--fix", status=0)
    assert file.read_bytes() == expected


def test_a_patch_holds_no_credential_and_still_applies(project):
    key = '        api_key="open-sesame",\n'
    near, beside = (UNORDERED_TEXT.replace(f"        {name}=", f"{key}        {name}=") for name in ("model", "system"))
    project.commit({"near.py": near, "beside.py": beside})
    done = project.run("--diff", status=1)
    assert "sesame" not in done.stdout
    assert "beside.py is left out of the patch" in done.stderr
    project.git("apply", stdin=done.stdout)
    assert project.read("near.py") == near.replace("join(PORTS)", "join(sorted(PORTS))")


def test_only_reported_findings_in_named_files_are_fixed(project):
    silenced = UNORDERED_TEXT.replace(
        "        system=", "        # cachelint: ignore[unordered-text] why\n        system="
    )
    project.write({"a.py": UNORDERED_TEXT, "b.py": UNORDERED_TEXT, "c.py": silenced, "d.py": UNSORTED_JSON})
    project.run("--fix", "--ignore", "unsorted-json", "a.py", "c.py", "d.py", status=0)
    assert "sorted(PORTS)" in project.read("a.py")
    assert [project.read(name) for name in ("b.py", "c.py", "d.py")] == [UNORDERED_TEXT, silenced, UNSORTED_JSON]


def test_a_diff_of_standard_input(project):
    done = project.run("--diff", "--stdin-filename", "app.py", stdin=UNORDERED_TEXT, status=1)
    assert done.stdout.startswith("--- a/app.py\n+++ b/app.py\n")
    assert not list(project.root.iterdir())


def test_a_diff_of_standard_input_keeps_its_line_ends(project):
    project.git("init")
    (project.root / "app.py").write_bytes(UNORDERED_TEXT.replace("\n", "\r\n").encode())
    assert project.call("sh", "-c", "cachelint --diff --stdin-filename app.py < app.py | git apply").returncode == 0
    assert "sorted(PORTS)" in project.read("app.py")


def test_a_finding_with_no_fitting_edit_stays(project):
    project.write({**BROKEN, "agent.py": BROKEN["agent.py"].replace("header() + RULES", '"".join([header(), RULES])')})
    before = project.read("agent.py")
    assert "Fixed 0 findings." in project.run("--fix", "--unsafe-fixes", status=1).stdout
    assert project.read("agent.py") == before


def test_a_fix_is_offered_until_it_has_been_tried(project):
    project.write({"app.py": NO_BREAKPOINT.replace("system=RULES", 'system=RULES or ""')})
    assert "1 with --fix --unsafe-fixes" in project.run("--fix", status=1).stdout
    assert "--fix" not in project.run("--fix", "--unsafe-fixes", status=1).stdout


def test_no_keyword_is_added_beside_unknown_ones(project):
    source = CONVERSATION.replace("messages=history", "messages=history, **settings.OPTIONS")
    project.write({"app.py": "import settings\n" + source})
    (finding,) = project.report()["findings"]
    assert finding["code"] == "CL203"
    assert not finding.get("fix")


def test_a_piped_patch_applies_even_if_colour_is_forced(project):
    project.commit({"app.py": UNORDERED_TEXT})
    project.git("apply", stdin=project.run("--diff", status=1, FORCE_COLOR="1").stdout)
    assert "sorted(PORTS)" in project.read("app.py")


def test_a_patch_for_files_outside_the_working_directory_starts_at_the_root(project):
    project.commit({"app/desk.py": UNORDERED_TEXT, "docs/index.md": ""})
    done = project.run("--diff", status=1, cwd="docs")
    assert "Apply this patch in .." in done.stderr
    project.git("apply", stdin=done.stdout)
    assert "sorted(PORTS)" in project.read("app/desk.py")


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root can give a file away")
def test_a_fixed_file_keeps_its_owner(project):
    project.write({"app.py": UNORDERED_TEXT})
    os.chown(project.root / "app.py", 1234, 4321)
    project.run("--fix", status=0)
    status = (project.root / "app.py").stat()
    assert (status.st_uid, status.st_gid) == (1234, 4321)
