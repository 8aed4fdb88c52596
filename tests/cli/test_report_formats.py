"""Every format, on findings whose text and places are chosen to be awkward."""

import json
import re
from importlib import import_module

import pytest
from handmade import WASTE, finding_at, place_of, review_of

from cachelint.cli.check import FORMATS
from cachelint.model.findings import Listing, Resolved, Severity
from cachelint.model.places import Place, Problem, Step
from cachelint.report.record import report_of
from cachelint.report.safety import clean
from cachelint.report.terminal import Terminal, cells
from cachelint.report.wording import dollars

PROMPTS = 'def header():\n    return f"Time: {now()}" + RULES\n'
AGENT = "import prompts\n\nclient.create(\n    system=prompts.header(),\n)\n"
CLOCK = place_of(PROMPTS, "now()", "app/prompts.py")
SEND = place_of(AGENT, AGENT[AGENT.index("client") : -1], "app/agent.py")
FILES = {"app/prompts.py": PROMPTS, "app/agent.py": AGENT}
KEY = "sk-" + "ant-api03-" + "Zx9Qw7" * 6


@pytest.fixture
def render(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def rendered(name, findings, files=FILES, report=None, **analysis):
        record = report_of(review_of(tmp_path, files, findings, **analysis))._replace(**report or {})
        return import_module(f"cachelint.report.{name}").render(record)

    return rendered


def test_text_tells_the_whole_story(render):
    finding = finding_at(CLOCK, SEND, assumptions=("`header` is the only function of that name",))
    story, next_step, summary = render("text", [finding]).split("\n\n")
    assert story.splitlines() == [
        "error[CL101] volatile-prefix: the clock changes the prefix",
        " --> app/prompts.py:2:21",
        "  |",
        '2 |     return f"Time: {now()}" + RULES',
        "  |                     ^^^^^ the value is made here",
        "  |",
        " --> app/agent.py:3:1",
        "  |",
        "3 | client.create(",
        "  | -------------- and sent here",
        "  |",
        "  = cost: $28 per 1,000 calls on claude-sonnet-4-6",
        "          8,000 tokens x ($3.75 - $0.30) per million x 1,000 calls",
        "          read from the code: model = claude-sonnet-4-6",
        "          assumed: gap between calls = 30s",
        "  = assumes: `header` is the only function of that name",
        "  = help: Move it behind the last breakpoint.",
    ]
    assert next_step.startswith("`cachelint explain CL101`")
    assert summary.startswith("Found 1 error. Total waste: $28 per 1,000 calls.\nPrices of 20")
    assert summary.endswith("1 request: 1 fully resolved, 0 partly, 0 not resolved.\n")


def test_a_note_takes_one_line(render):
    output = render("text", [finding_at(CLOCK, SEND, severity=Severity.NOTE)])
    assert output.startswith("note[CL101] app/prompts.py:2:21 volatile-prefix: the clock changes the prefix ($28 ")
    assert output.splitlines()[1] == ""


def test_the_total_counts_a_lost_token_once(render):
    findings = [finding_at(CLOCK, SEND), finding_at(CLOCK._replace(column=5), SEND)]
    assert "Found 2 errors. Total waste: $28 per 1,000 calls." in render("concise", findings)


def test_unresolved_requests_are_counted_and_listed_on_request(render):
    requests = (Listing(SEND, "openai.chat", None, Resolved.PARTIAL, (Step(CLOCK, "`now` is not in the project"),)),)
    quiet = render("text", [], requests=requests)
    assert quiet == "No findings.\n1 request: 0 fully resolved, 1 partly, 0 not resolved. --show-unresolved says why.\n"
    listed = render("text", [], requests=requests, report={"show_unresolved": True})
    assert "partly resolved: app/agent.py:3:1: openai.chat\n  app/prompts.py:2:21: `now` is not in" in listed


def test_the_underline_sits_under_wide_characters_and_a_long_line_is_cut_around_it(render):
    source = f'x = "{"规则" * 5000}" + now() + "{"tail " * 5000}"\n'
    finding = finding_at(place_of(source, "now()"), advice="请把时间移到最后" * 20)
    lines = render("text", [finding], {"app.py": source}, report={"terminal": Terminal(width=80)}).splitlines()
    assert max(map(cells, lines)) <= 80
    assert cells(lines[3].partition("now()")[0]) == lines[4].index("^^^^^")


@pytest.mark.parametrize("name", FORMATS)
def test_no_format_prints_a_secret_or_a_control_character(render, name):
    source = f'x = "\x1b[2J\u202e {KEY}" + now()\n'
    place, said = place_of(source, "now()"), f"`{KEY}` \x1b[31m\x07\n::error::forged ##[error]forged"
    waste = WASTE._replace(model=said, working=said)
    finding = finding_at(place, message=said, advice=said, trace=(Step(place, said),), assumptions=(said,), waste=waste)
    output = render(name, [finding], {"app.py": source}, problems=(Problem("app.py", said),))
    assert "sk-" in output
    assert not re.search(r"Zx9Qw7|\x1b|\x07|\u202e|\\u001b|^\s*::error::|##\[", output, re.MULTILINE)


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ("AKIA" + "Q7" * 8, "Q7Q7"),
        ("ghp" + "_" + "aB3" * 12, "aB3"),
        ('api_key="open-sesame-please"', "sesame"),
        ('{"password": "correct-horse"}', "horse"),
        ("Authorization: Bearer abc123def456ghi", "def456"),
        ("postgres://app:hunter22@db/main", "hunter22"),
        ("key " + "0a1b2c3d" * 4, "0a1b"),
        (rf"Key:\n{KEY}", "Zx9Qw7"),
        (r"Key:\tAIza" + "q7-" * 8, "q7-"),
        ("redis://:hunter22@cache", "hunter22"),
        ("postgres://app:p@ssTail99@db/main", "Tail"),
        ("https://example.org/v1?api_key=Qk9x7Lm2Pz&page=1", "Lm2"),
        ("DB_PASSWORD=Envpw77xyz", "pw77"),
        ("SECRET_ACCESS_KEY=wJalr/K7MDENG/bPxRfi", "bPx"),
        ("Authorization: Basic dXNlcjpodW50ZXI=", "dXNl"),
        ('api_key: str | None = "open-sesame"', "sesame"),
        ('os.environ["OPENAI_API_KEY"] = "open-sesame"', "sesame"),
        ('os.getenv("DB_PASSWORD", "open-sesame")', "sesame"),
        ('os.getenv("DB_PASSWORD") or "open-sesame"', "sesame"),
        ('API_KEY    = f"""open-sesame"""', "sesame"),
        ('client_secret = SecretStr("open-sesame")', "sesame"),
        ('passphrase = "correct horse battery"', "battery"),
        ('pwd = "tiger"', "tiger"),
        ('auth=("admin", "open-sesame")', "sesame"),
        ("The password is hunter22.", "hunter"),
        ("https://example.org/v1?key=Qk9x7Lm2PzAb&page=1", "Lm2"),
        ('SEARCH_KEY = "Qk9x7Lm2PzAb"', "Lm2"),
        ("AccountKey=wJ4lr/K7MDENG+bPxRfi==;", "bPx"),
        ("postgres://app:sl/ash@db/main", "ash"),
        (r"-----BEGIN RSA PRIVATE" r" KEY-----\nMIIEvQ/kqhk\nbKcwggSj", "bKcw"),
        ("MIIEvQIB/DANBgkqhkiG9w0+AQEFAASCBKcw/gSjAgEAAoIBAQC7", "gSjA"),
        (r"-----BEGIN PGP PRIVATE" r" KEY BLOCK-----\n\nlQOYBFq7", "lQOY"),
        (r'"-----BEGIN EC PRIVATE' r' KEY-----\nProc-Type: 4,ENCRYPTED\n" + "MHcCAQEE"', "MHcC"),
        ('密钥 = "open-sesame"', "sesame"),
        ("数据库密码\uff1ahunter22", "hunter"),
        ("API密钥是 Qk9x7Lm2", "Lm2"),
        ('пароль = "tiger"', "tiger"),
        ('DB_PASS = "tiger"', "tiger"),
        ('api_key=os.getenv("K") or "open-sesame"', "sesame"),
        ('api_key=settings.get("k", "open-sesame")', "sesame"),
        ('api_key = "sesame-live" if is_live else "sesame-test"', "sesame"),
        ("Server=db;Password=tiger;User=app", "tiger"),
        ("https://example.org/v1?access_token=opensesame&page=1", "sesame"),
        ("https://hooks.slack.com/services/T000/B000/Qk9x7Lm2Pz", "Lm2"),
    ],
)
def test_secrets_are_masked_without_moving_columns(line, secret):
    assert secret not in clean(line)
    assert len(clean(line)) == len(line)


@pytest.mark.parametrize(
    "line",
    [
        "task-management-assistant = hf_hub_download_snapshot(max_tokens=1024)",
        "anthropic.claude-sonnet-4-5-20250929-v1:0",
        'api_key=os.environ["ANTHROPIC_API_KEY"]',
        "token = base64_encode(text)",
        "password=database_password",
        'Client(api_key=os.getenv("K"), model=chosen or "claude-sonnet-4-6")',
        'api_key=os.getenv("K") or ""',
        'url = f"https://example.org/v1?api_key={key}"',
        'prompt_cache_key="support-desk-v2"',
        'for name in ("OPENAI_API_KEY", "GEMINI_API_KEY"):',
        'login(input("Password: "), input("Name: "))',
        "The token is required.",
        'token = "".join(characters)',
        "http://localhost:8080/users/@me",
        "src/Components/BookingDesk2/prompts/system/default",
        "id 123e4567-e89b-12d3-a456-426614174000",
    ],
)
def test_ordinary_code_is_not_masked(line):
    assert clean(line) == line


@pytest.mark.parametrize(
    ("amount", "text"),
    [(0, "$0"), (1e-7, "under $0.0001"), (0.002, "$0.0020"), (0.456, "$0.46"), (9.96, "$10"), (1234, "$1,200")],
)
def test_dollars_have_two_significant_figures(amount, text):
    assert dollars(amount) == text


def test_json_has_the_promised_fields(render):
    report = json.loads(render("json", [finding_at(CLOCK, SEND)], problems=(Problem("bad.py", "cannot parse", 3),)))
    [finding], [request] = report["findings"], report["requests"]
    keys = ("rule", "code", "severity", "path", "line", "column", "end_line", "end_column")
    assert [finding[key] for key in keys] == ["volatile-prefix", "CL101", "error", "app/prompts.py", 2, 21, 2, 26]
    assert [(step["path"], step["line"]) for step in finding["trace"]] == [("app/prompts.py", 2), ("app/agent.py", 3)]
    waste = {"tokens": 8000, "usd_per_1k_calls": 27.6, "usd_per_month": None, "assumed": ["gap between calls: 30s"]}
    assert waste.items() <= finding["waste"].items()
    assert (request["line"], request["api"], request["resolved"]) == (3, "anthropic.messages", "full")
    assert report["problems"] == [{"path": "bad.py", "line": 3, "message": "cannot parse"}]


def test_sarif_has_what_code_scanning_requires(render):
    place = CLOCK._replace(path="my app/提示.py")
    log = json.loads(render("sarif", [finding_at(place, SEND)], {**FILES, place.path: PROMPTS}))
    [run] = log["runs"]
    assert (log["version"], run["columnKind"]) == ("2.1.0", "unicodeCodePoints")
    assert log["$schema"]
    rules = run["tool"]["driver"]["rules"]
    for rule in rules:
        assert all(0 < len(rule[key]["text"]) <= 1024 for key in ("shortDescription", "fullDescription", "help"))
        assert rule["id"] in rule["help"]["markdown"]
    [result] = run["results"]
    assert (rules[result["ruleIndex"]]["id"], result["ruleId"], result["level"]) == ("CL101", "CL101", "error")
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20app/%E6%8F%90%E7%A4%BA.py"},
        "region": {"startLine": 2, "startColumn": 21, "endLine": 2, "endColumn": 26},
    }
    assert list(result["partialFingerprints"]) == ["cachelint/v1"]
    flow = result["codeFlows"][0]["threadFlows"][0]["locations"]
    assert [stop["location"]["message"]["text"] for stop in flow] == ["the value is made here", "and sent here"]


def test_sarif_starts_no_link_and_no_placeholder(render):
    log = json.loads(render("sarif", [finding_at(CLOCK, message="`{0}` in [a](1)")]))
    assert log["runs"][0]["results"][0]["message"]["text"].startswith(r"`{{0}}` in \[a\](1).")


def test_github_escapes_its_own_syntax_and_drops_columns_across_lines(render):
    odd = finding_at(CLOCK._replace(path="a,b:c.py"), message="100% lost")
    first, second = render("github", [odd, finding_at(SEND, severity=Severity.NOTE)]).splitlines()[:2]
    assert first.startswith("::error file=a%2Cb%3Ac.py,line=2,endLine=2,col=21,endColumn=26,title=cachelint%3A CL101")
    assert "::100%25 lost. Wastes $28 per 1,000 calls.%0A" in first
    assert second.startswith("::notice file=app/agent.py,line=3,endLine=5,title=")


def test_gitlab_keeps_two_alike_findings_apart(render):
    source = "a = now()\nb = now()\n"
    findings = [finding_at(place_of(source, "now()", after=name)) for name in ("a", "b")]
    first, second = json.loads(render("gitlab", findings, {"app.py": source}))
    assert first["fingerprint"] != second["fingerprint"]
    assert (second["check_name"], second["severity"]) == ("volatile-prefix", "major")
    assert second["location"] == {"path": "app.py", "lines": {"begin": 2, "end": 2}}


def test_markdown_leads_with_the_money_and_neutralises_markup(render):
    message = "<img src=x> [a](https://b.example) @team | `<kept>` ``odd`"
    output = render("markdown", [finding_at(CLOCK, SEND, message=message, waste=WASTE._replace(usd_per_month=840))])
    assert output.startswith("<!-- cachelint -->\n### Prompt-cache waste: \\$28 per 1,000 calls, \\$840 a month\n")
    assert r"\<img src=x\> \[a\](https\://b.example) @&#8203;team \| `<kept>` \`\`odd\`" in output


def test_markdown_fits_in_a_comment(render):
    findings = [finding_at(Place("app.py", line, 1, line, 2), advice="word " * 150) for line in range(1, 400)]
    output = render("markdown", findings, {"app.py": "x\n" * 400})
    assert len(output) < 65_536
    assert "and 349 more" in output


def test_machine_formats_stay_valid_when_empty(render):
    assert json.loads(render("gitlab", [])) == []
    assert json.loads(render("json", []))["findings"] == []
    assert json.loads(render("sarif", []))["runs"][0]["results"] == []


def test_a_notebook_is_reported_by_cell(render):
    sources = [("code", "a = 1\nb = 2"), ("markdown", "# Title"), ("code", "c = 3\nx = now()")]
    files = {"n.ipynb": json.dumps({"cells": [{"cell_type": kind, "source": text} for kind, text in sources]})}
    findings = [finding_at(Place("n.ipynb", 4, 5, 4, 10))]
    assert "--> n.ipynb:cell 3:2:5\n  |\n2 | x = now()\n" in render("text", findings, files)
    assert {"cell": 3, "line": 2}.items() <= json.loads(render("json", findings, files))["findings"][0].items()
    assert "line=1,endLine=1,title=cachelint%3A CL101 volatile-prefix::Cell 3, line 2: " in render(
        "github", findings, files
    )
