"""`cachelint check`, through the installed command."""

import io
import json
import os
import pty
import re
import subprocess
import sys

import pytest
from sample_apps import BROKEN, CLEAN, CLOCK_HELPER, OWN_CLOCK, RULES, STEADY_HELPER, marked, program

from cachelint.cli.check import FORMATS
from cachelint.cli.progress import ProgressBar

OPAQUE_SEND = "import elsewhere\n\nclient.messages.create(**elsewhere.build_request())\n"
HEAVY_MODULES = {"libcst", "jsonschema", "yaml", "jinja2", "dataclasses", "importlib.metadata"}


def test_a_clean_project_says_what_was_covered(project):
    project.write(CLEAN)
    assert project.run(status=0).stdout == "No findings.\n1 request: 1 fully resolved, 0 partly, 0 not resolved.\n"


def test_a_breaker_is_shown_from_its_source_to_the_send(project):
    project.write(BROKEN)
    output = project.run(status=1).stdout
    assert output.startswith("error[CL101] volatile-prefix: ")
    assert "--> prompts.py:5:21" in output
    assert "client.messages.create(" in output
    assert re.search(r"= cost: \$\d+ per 1,000 calls on claude-sonnet-4-6", output)
    assert not re.search(r"\d a month", output)
    assert re.search(r"\$[\d,]+ a month", project.run("--calls-per-day", "1000", status=1).stdout)


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_names_the_rule_and_the_file(project, name):
    project.write(BROKEN)
    output = project.run("check", "--format", name, status=1).stdout
    assert "volatile-prefix" in output
    assert "prompts.py" in output
    assert project.run("--format", name, "-o", "report.out", status=1).stdout == ""
    assert project.read("report.out") == output


def test_paths_follow_the_working_directory_except_for_code_hosts(project):
    project.commit({f"service/{name}": text for name, text in {**BROKEN, "docs/notes.md": ""}.items()})
    assert project.report(cwd="service/docs")["findings"][0]["path"] == "../prompts.py"
    [issue] = json.loads(project.run("--format", "gitlab", cwd="service", status=1).stdout)
    assert issue["location"]["path"] == "service/prompts.py"


def test_github_format_also_writes_the_job_summary(project, tmp_path):
    project.write(BROKEN)
    done = project.run("--format", "github", status=1, GITHUB_STEP_SUMMARY=str(tmp_path / "summary"))
    assert done.stdout.startswith("::error file=prompts.py,line=5,")
    assert "### Prompt-cache waste: " in (tmp_path / "summary").read_text()


@pytest.mark.parametrize(("path", "count"), [("prompts.py", 1), ("agent.py", 1), ("other.py", 0)])
def test_naming_a_file_still_follows_imports_and_callers(project, path, count):
    project.write({**BROKEN, "other.py": "x = 1\n"})
    assert project.rules(path) == ["volatile-prefix"] * count


def test_standard_input_stands_in_for_a_file(project):
    project.write(CLEAN)
    assert project.rules("-", "--stdin-filename", "prompts.py", stdin=CLOCK_HELPER) == ["volatile-prefix"]
    assert "datetime.now()" in project.run("--stdin-filename", "new.py", stdin=OWN_CLOCK, status=1).stdout
    assert project.read("prompts.py") == STEADY_HELPER
    assert project.rules() == []


def test_a_notebook_is_reported_by_cell(project):
    sources = [
        ("markdown", "# Desk"),
        ("code", CLOCK_HELPER),
        ("code", BROKEN["agent.py"].replace("from prompts", "#")),
    ]
    project.write(
        {"desk.ipynb": json.dumps({"cells": [{"cell_type": kind, "source": text} for kind, text in sources]})}
    )
    assert project.run("--format", "concise", status=1).stdout.startswith("desk.ipynb:cell 2:5:21: CL101 ")


def test_force_exclude_applies_to_named_files(project):
    project.write({"cachelint.toml": 'exclude = ["old/"]', "old/bot.py": OWN_CLOCK})
    project.run(status=0)
    project.run("old/bot.py", status=1)
    assert "no Python or prompt files" in project.run("--force-exclude", "old/bot.py", status=0).stderr


@pytest.mark.parametrize(
    ("settings", "arguments", "status"),
    [
        ("", ["--exit-zero"], 0),
        ("", ["--ignore", "CL1"], 0),
        ("", ["--select", "CL2,unsorted-json"], 0),
        ('ignore = ["volatile-prefix"]', [], 0),
        ('ignore = ["volatile-prefix"]', ["--isolated"], 1),
        ('ignore = ["volatile-prefix"]', ["--select", "CL101"], 1),
        ('per-file-ignores = {"prompts.py" = ["CL101"]}', [], 0),
        ('per-file-ignores = {"scripts/*" = ["CL101"]}', [], 1),
        ("", ["--calls-per-day", "1000", "--max-waste", "100000"], 0),
        ("", ["--calls-per-day", "1000", "--max-waste", "1"], 1),
        ("", ["--calls-per-day", "1000", "--max-waste", "100000", "--fail-on", "error"], 1),
        ("traffic.gap = 0.00001", [], 1),
        ("max-waste = 100000\ntraffic.calls-per-day = 1000", [], 0),
        ("max-waste = 100000\ntraffic.calls-per-day = 1000", ["--calls-per-day", "1e8"], 1),
    ],
)
def test_what_fails_a_run(project, settings, arguments, status):
    project.write({**BROKEN, "pyproject.toml": f"[tool.cachelint]\n{settings}\n"})
    assert "1 request: " in project.run(*arguments, status=status).stdout


def test_a_budget_says_what_it_could_not_count(project):
    project.write({**BROKEN, "cachelint.toml": '[[traffic.overrides]]\npath = "jobs"\ncalls-per-day = 10\n'})
    assert "That leaves out 1 finding" in project.run("--max-waste", "1", status=0).stdout
    assert "leaves out" not in project.run("--max-waste", "1", "--calls-per-day", "100", status=1).stdout


def test_show_unresolved_lists_a_request_that_cannot_be_followed(project):
    project.write({**CLEAN, "agent.py": CLEAN["agent.py"].partition("def ask")[0] + OPAQUE_SEND})
    assert "0 fully resolved" in project.run(status=0).stdout
    assert re.search(r"resolved: agent.py:\d+:\d+: anthropic", project.run("--show-unresolved", status=0).stdout)


def test_a_note_fails_only_on_request(project):
    project.write({**CLEAN, "prompts.py": CLOCK_HELPER.replace("datetime.now()", "datetime.now():%Y-%m-%d")})
    assert "note[CL101]" in project.run(status=0).stdout
    project.run("--fail-on", "note", status=1)


def test_a_suppression_is_counted_and_then_reported_once_it_is_unused(project):
    comment = "  # cachelint: ignore[volatile-prefix] the model needs the time\n"
    project.write({**CLEAN, "prompts.py": CLOCK_HELPER.rstrip() + comment})
    assert "1 finding suppressed" in project.run(status=0).stdout
    project.write({"prompts.py": STEADY_HELPER.rstrip() + comment})
    assert "prompts.py:2: unused suppression" in project.run(status=0).stdout
    project.run("--fail-on", "note", status=1)


def test_an_unreadable_file_is_named_and_the_run_goes_on(project):
    project.write(BROKEN)
    (project.root / "binary.py").write_bytes(b"client.messages.create(\xff\x00")
    report = project.report()
    assert [problem["path"] for problem in report["problems"]] == ["binary.py"]
    assert len(report["findings"]) == 1
    assert "not analysed: binary.py" in project.run("--ignore", "ALL", status=1).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--select", "volatile-prefx"], "Did you mean 'volatile-prefix'?"),
        (["--fromat", "json"], "--format"),
        (["--format", "sarf"], "Did you mean 'sarif'?"),
        (["explian"], "Did you mean 'explain'?"),
        (["explain", "unsorted-jsn"], "Did you mean 'unsorted-json'?"),
        (["missing.py"], "missing.py: no such file"),
        (["-"], "--stdin-filename"),
        (["--config", "missing.toml"], "missing.toml: No such file"),
        (["--max-waste", "5"], "--calls-per-day"),
        (["--calls-per-day", "nan"], "not a finite number"),
        (["--since", "main"], "needs a git repository"),
        (["--baseline", "missing.json"], "--write-baseline"),
        (["--write-baseline", "b.json", "--fix"], "drop --fix"),
        (["-o", "missing/report.txt"], "cannot write the report"),
    ],
)
def test_a_mistake_exits_2_and_says_what_to_do(project, arguments, message):
    project.write(BROKEN)
    exit_zero = ["--exit-zero"] if arguments[0] != "explain" else []
    done = project.run(*arguments, *exit_zero, status=2)
    assert message in done.stderr
    assert done.stdout == ""


def test_a_mistyped_setting_gets_a_suggestion(project):
    project.write({"pyproject.toml": "[tool.cachelint]\nexclud = []\n"})
    assert "pyproject.toml: unknown setting 'exclud'. Did you mean 'exclude'?" in project.run(status=2).stderr


def test_python_m_imports_nothing_from_the_project(project):
    project.write({**BROKEN, **dict.fromkeys(["click.py", "json.py", "libcst.py"], "raise SystemExit('imported')")})
    done = project.call(sys.executable, "-m", "cachelint")
    assert (done.stderr, "CL101" in done.stdout) == ("", True)


def test_a_crash_is_not_mistaken_for_findings(project):
    script = "import cachelint.cli.linting as l, cachelint.cli.main as m; l.lint = lambda *_: 1 / 0; m.main()"
    done = project.call(sys.executable, "-c", script)
    assert (done.returncode, "ZeroDivisionError" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "env", "coloured"),
    [
        ([], {}, False),
        ([], {"FORCE_COLOR": "1"}, True),
        ([], {"FORCE_COLOR": "1", "NO_COLOR": "1"}, False),
        (["--color", "always"], {"NO_COLOR": "1"}, True),
    ],
)
def test_colour(project, arguments, env, coloured):
    project.write(BROKEN)
    assert ("\x1b[" in project.run(*arguments, status=1, **env).stdout) == coloured


@pytest.mark.parametrize(("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_on_a_terminal(project, env, coloured):
    project.write(CLEAN)
    ours, theirs = pty.openpty()
    subprocess.run(
        ["cachelint"], cwd=project.root, env=project.env | {"TERM": "xterm"} | env, stdout=theirs, check=True
    )
    output = os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert (b"\x1b[" in output, b"No findings" in output) == (coloured, True)


@pytest.mark.parametrize("is_terminal", [True, False])
def test_the_progress_bar_waits_a_second_and_cleans_up(is_terminal):
    stream, clock = io.StringIO(), [0.0]
    stream.isatty = lambda: is_terminal
    with ProgressBar(stream, lambda: clock[0]) as progress:
        progress(1, 4)
        assert stream.getvalue() == ""
        clock[0] = 1.5
        progress(2, 4)
    bar = f"Analysing [{'#' * 15}{'-' * 15}] 2/4"
    assert stream.getvalue() == (f"\r{bar}\r{' ' * len(bar)}\r" if is_terminal else "")


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        ("ex", "plain,explain"),
        ("--sel", "plain,--select"),
        ("--select CL201,vola", "plain,CL201,volatile-prefix"),
        ("check --format sa", "plain,sarif"),
        ("explain cold", "plain,cold-fan-out"),
        ("src/", "file,src/"),
    ],
)
def test_shell_completion(project, words, offered):
    env = {"_CACHELINT_COMPLETE": "bash_complete", "COMP_WORDS": f"cachelint {words}"}
    assert offered in project.run(status=0, COMP_CWORD=str(len(words.split())), **env).stdout.splitlines()


def imported_by(project, *arguments, status):
    log = project.run(*arguments, status=status, PYTHONPROFILEIMPORTTIME="1").stderr
    return {line.rpartition("|")[2].strip() for line in log.splitlines()}


def test_help_loads_nothing_heavy(project):
    modules = imported_by(project, "--help", status=0)
    assert "click" in modules
    assert not modules & (HEAVY_MODULES | {"cachelint.engine.review"})


def test_a_cached_run_loads_nothing_heavy_and_writes_nothing_in_the_project(project):
    project.write({**BROKEN, "pyproject.toml": "[tool.cachelint]\ntraffic.calls-per-day = 10\n"})
    assert "libcst" in imported_by(project, status=1)
    assert not imported_by(project, status=1) & HEAVY_MODULES
    assert sorted(os.listdir(project.root)) == sorted(BROKEN)


def test_no_cache_leaves_none(project):
    project.write(BROKEN)
    project.run("--no-cache", status=1)
    assert not os.path.exists(project.env["XDG_CACHE_HOME"])


def test_version(project):
    done = project.call(sys.executable, "-m", "cachelint", "--version")
    assert re.fullmatch(r"cachelint \d+\.\d+\S*\n", done.stdout)


def test_a_module_named_in_capitals_is_code_all_the_same(project):
    project.write({"OLD.PY": "client.messages.create(model=\n"})
    assert "OLD.PY" in project.run("--no-cache", status=1).stdout
    project.write({"OLD.PY": "limit = 1  # cachelint: ignore[CL101] no longer needed\n"})
    assert "unused suppression" in project.run("--no-cache", status=0).stdout


def test_a_request_object_is_listed_from_its_making_to_its_send(project):
    source = """\
import json
from urllib.request import Request, urlopen

def ask(question):
    body = {"model": "gpt-5.4", "messages": [{"role": "user", "content": question}]}
    prepared = Request("https://api.openai.com/v1/chat/completions", data=json.dumps(body).encode())
    prepared.add_header("Content-Type", "application/json")
    return urlopen(prepared)
"""
    project.write({"app.py": source})
    assert [(one["line"], one["end_line"]) for one in project.report()["requests"]] == [(6, 8)]


def test_two_sends_of_one_function_that_lack_a_breakpoint_make_one_finding(project):
    source = """\
import anthropic

def answer(history, tools, streams):
    request = {"model": "claude-sonnet-4-6", "messages": history, "tools": tools}
    if streams:
        return anthropic.Anthropic().messages.stream(**request)
    return anthropic.Anthropic().messages.create(**request)
"""
    project.write({"app.py": source})
    (finding,) = project.report()["findings"]
    assert (finding["code"], [step["line"] for step in finding["trace"]]) == ("CL203", [4, 6, 7])


def test_two_cuts_in_one_function_make_one_finding(project):
    source = """\
from openai import OpenAI

def recent(history, is_brief):
    if is_brief:
        return history[-6:]
    return history[-20:]

def answer(history, tools, is_brief):
    return OpenAI().chat.completions.create(model="gpt-5.4", tools=tools, messages=recent(history, is_brief))
"""
    project.write({"app.py": source})
    (finding,) = project.report()["findings"]
    assert (finding["code"], {step["line"] for step in finding["trace"]}) == ("CL302", {5, 6, 9})


@pytest.mark.parametrize(
    "send",
    [
        'ollama.chat(model="qwen3", messages=messages)',
        'requests.post(host + "/api/chat", json={"model": "qwen3", "messages": messages})',
        'OpenAI(base_url="http://localhost:11434/v1").chat.completions.create(model="qwen3", messages=messages)',
    ],
    ids=["sdk", "endpoint", "port"],
)
def test_a_miss_on_ollama_costs_no_money(project, send):
    imports = "import time\nimport ollama, requests\nfrom openai import OpenAI\n"
    prompt = f'messages = [{{"role": "system", "content": f"{{time.time()}} {"Be brief. " * 900}"}}]'
    project.write({"app.py": f"{imports}def ask(host):\n    {prompt}\n    return {send}\n"})
    (finding,) = project.report()["findings"]
    assert (finding["code"], finding["waste"]["usd_per_1k_calls"]) == ("CL101", 0)
    assert "does not charge by the token" in finding["waste"]["working"]


def test_a_label_is_not_cut_inside_a_secret(project):
    url = "postgresql+psycopg://reporting_user:Hunter2pwdHunter2pwd@db.example/x"
    project.write({"app.py": program(marked(f'", ".join({{"{url}", "b"}}) + RULES'))})
    assert project.rules() == ["unordered-text"]
    assert "Hunter" not in project.run("--format", "markdown", status=1).stdout + project.run("show", status=0).stdout


def test_a_template_that_cannot_be_read_is_unknown_and_not_empty(project):
    project.write({"app.py": program(marked('open("rules.md").read()'))})
    (project.root / "rules.md").write_bytes(RULES.encode("utf-16"))
    report = project.report()
    assert report["findings"] == []
    assert [request["resolved"] for request in report["requests"]] == ["none"]
    assert [problem["path"] for problem in report["problems"]] == ["rules.md"]
    assert "save it as UTF-8" in report["problems"][0]["message"]


def test_show_blames_the_clock_and_not_the_file_that_it_fills(project):
    source = program(marked('open("rules.md").read().format(now=datetime.now())'))
    project.write({"app.py": source, "rules.md": "It is {now}. " + RULES})
    assert "`datetime.now()` at app.py" in project.run("show", status=0).stdout


def test_force_exclude_skips_build_output(project):
    project.write({"pyproject.toml": "", "build/app.py": OWN_CLOCK})
    assert project.rules("build/app.py") == ["volatile-prefix"]
    assert project.rules("build/app.py", "--force-exclude") == []


def test_a_notebook_with_its_suffix_in_capitals_is_reported_by_cell(project):
    cells = [{"cell_type": "code", "metadata": {}, "outputs": [], "source": OWN_CLOCK.splitlines(keepends=True)}]
    notebook = json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5})
    project.write({"a/desk.ipynb": notebook, "b/DESK.IPYNB": notebook})
    lower, upper = (project.run(folder, status=1).stdout for folder in "ab")
    assert upper == lower.replace("a/desk.ipynb", "b/DESK.IPYNB")


def test_a_command_after_the_options_is_explained(project):
    assert "put the command first" in project.run("--color", "never", "show", status=2).stderr
