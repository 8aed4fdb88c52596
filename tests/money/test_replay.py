import gzip
import json

import pytest
from builders import prose
from click.testing import CliRunner

from cachelint.cli.replay import replay
from cachelint.engine import replay_log
from cachelint.engine.replay_compare import Memory
from cachelint.engine.replay_prompt import prompt_of
from cachelint.project.errors import UserError

POLICY = prose(6000)
MARK = {"type": "ephemeral"}


def claude(system=POLICY, question="Where is it?", marker=MARK, **more):
    block = {"type": "text", "text": system, **({"cache_control": marker} if marker else {})}
    messages = [{"role": "user", "content": question}]
    return {"model": "claude-sonnet-4-6", "max_tokens": 9, "system": [block], "messages": messages, **more}


def gpt(system=POLICY, question="Where is it?", **more):
    messages = [{"role": "system", "content": system}, {"role": "user", "content": question}]
    return {"model": "gpt-5.4", "messages": messages, **more}


def turn(count, topic="parcel"):
    roles = ("user", "assistant")
    messages = [{"role": roles[index % 2], "content": prose(240, f"{topic} {index}")} for index in range(2 * count + 1)]
    return claude(messages=messages, cache_control=MARK)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*records, form="json", logs=("log.jsonl",)):
        lines = (record if isinstance(record, str) else json.dumps(record) for record in records)
        (tmp_path / "log.jsonl").write_text("\n".join(lines), encoding="utf-8")
        output = CliRunner().invoke(replay, [*logs, "--isolated", "--format", form], catch_exceptions=False).stdout
        return json.loads(output) if form == "json" else output

    return run


def reasons(report):
    return [call["miss"] and call["miss"]["reason"] for call in report["calls"]]


@pytest.mark.parametrize(
    ("usage", "written"),
    [
        ({"input_tokens": 200, "cache_read_input_tokens": 8000, "cache_creation_input_tokens": 100}, 100),
        ({"inputTokens": 200, "cacheReadInputTokens": 8000, "cacheWriteInputTokens": 100}, 100),
        ({"input_tokens": 8300, "input_tokens_details": {"cached_tokens": 8000, "cache_write_tokens": 100}}, 100),
        ({"prompt_tokens": 8300, "prompt_tokens_details": {"cached_tokens": 8000, "cache_write_tokens": None}}, 0),
        ({"prompt_tokens": 8300, "prompt_cache_hit_tokens": 8000}, 0),
        ({"input_tokens": 8300, "input_token_details": {"cache_read": 8000, "cache_creation": 100}}, 100),
        ({"promptTokenCount": 8300, "cachedContentTokenCount": 8000}, 0),
        ({"prompt_token_count": 8300, "cached_content_token_count": 8000}, 0),
        ({"total_input_tokens": 8300, "total_cached_tokens": 8000}, 0),
    ],
)
def test_every_provider_counts_the_same_prompt(run, usage, written):
    (call,) = run({"usage": usage})["calls"]
    expected = {"line": 1, "prompt_tokens": 8300, "read_tokens": 8000, "written_tokens": written, "source": "billed"}
    assert call.items() >= expected.items()


def test_billed_calls_add_up(run):
    hour = {"cache_creation_input_tokens": 8000, "cache_creation": {"ephemeral_1h_input_tokens": 8000}}
    usages = [hour, *[{"cache_read_input_tokens": 8000}] * 3]
    rest = {"input_tokens": 200, "output_tokens": 200}
    summary = run(*({"model": "claude-sonnet-4-5", "usage": usage | rest} for usage in usages))["summary"]
    assert summary["usd"] == pytest.approx(0.0516 + 3 * 0.006)
    assert summary["saved_usd"] == pytest.approx(4 * 0.0276 - summary["usd"])
    assert (summary["request_hit_rate"], summary["read_to_write"]) == (0.75, 3)
    assert summary["token_hit_rate"] == pytest.approx(24_000 / 32_800, abs=1e-4)


def test_a_steady_prefix_is_written_once_and_then_read(run):
    report = run(claude(question="One?"), claude(question="Two?"))
    first, second = report["calls"]
    assert first["source"] == "estimated"
    assert first["written_tokens"] == second["read_tokens"] > 6000
    assert report["summary"]["wasted_usd"] == 0


@pytest.mark.parametrize(
    ("before", "after", "kind"),
    [
        ("2027-01-02T10:00:01", "2027-01-02T10:00:31", "timestamp"),
        ("2027-01-02", "2027-01-03", "date"),
        ("1b9d6bcd-bbfd-4b2d-9b5d-ab8dfbbd4bed", "6ec0bd7f-11c0-43da-975e-2a8ad9ebae0b", "uuid"),
        ("step 9", "step 10", "number"),
        ("red, green, blue", "blue, red, green", "order"),
        ('{"a": 1, "b": 2}', '{"b": 2, "a": 1}', "key order"),
        ("one two", "one  two", "whitespace"),
        ("张三", "李四", "text"),
    ],
)
def test_a_miss_names_the_kind_of_value(run, before, after, kind):
    first, second = run(*(claude(f"Note: {value}\n{POLICY}") for value in (before, after)))["calls"]
    difference = second["miss"]["difference"]
    assert (second["miss"]["reason"], difference["section"], difference["kind"]) == ("changed", "system", kind)
    assert after[:8] in difference["after"]
    assert second["miss"]["wasted_usd"] == pytest.approx(first["written_tokens"] * 3.45e-6, rel=0.01)


def test_the_offset_counts_bytes(run):
    miss = run(claude(f"时间 1\n{POLICY}"), claude(f"时间 2\n{POLICY}"))["calls"][1]["miss"]
    assert miss["difference"]["byte"] == 7


def test_tools_in_another_order(run):
    tools = [{"name": name, "input_schema": {"type": "object"}} for name in ("find", "send")]
    difference = run(claude(tools=tools), claude(tools=tools[::-1]))["calls"][1]["miss"]["difference"]
    assert (difference["piece"], difference["kind"]) == ("tools[0]", "order")


def test_a_setting_that_keys_the_cache(run):
    difference = run(gpt(prompt_cache_key="a"), gpt(prompt_cache_key="b"))["calls"][1]["miss"]["difference"]
    assert (difference["piece"], difference["kind"]) == ("prompt_cache_key", "setting")


def test_older_gpt_keeps_the_text_ahead_of_a_change(run):
    call = run(gpt(f"{POLICY} 10:01"), gpt(f"{POLICY} 10:02"))["calls"][1]
    assert call["read_tokens"] > 6000
    assert (call["read_tokens"] % 128, call["miss"]) == (0, None)


def test_reasons_that_are_not_a_change(run):
    def at(seconds, body):
        return {"request": body, "timestamp": 1_800_000_000 + seconds}

    assert reasons(run(*(at(seconds, claude()) for seconds in (0, 0, 290, 580, 900)))) == [
        *(None, "concurrent", None, None, "expired")
    ]
    assert reasons(run(claude(marker=None), claude(marker=None))) == [None, "no-marker"]
    assert reasons(run(claude("Be brief."), claude("Be brief."))) == [None, "too-short"]
    automatic = [claude(question=question, marker=None, cache_control=MARK) for question in ("One?", "Two?")]
    assert reasons(run(*automatic)) == [None, "marker-misplaced"]


def test_entries_expire_in_a_log_that_lists_the_newest_first(run):
    records = ({"request": claude(), "timestamp": 1_800_000_000 + seconds} for seconds in (4200, 600, 400, 200, 0))
    assert reasons(run(*records)) == [None, "expired", None, None, None]


def test_an_entry_beyond_the_lookback_is_not_found(run):
    assert reasons(run(turn(1), turn(10))) == [None, None]
    assert reasons(run(turn(1), turn(12))) == [None, "marker-misplaced"]


def test_interleaved_conversations_each_find_their_own_history(run):
    report = run(*(turn(count, topic) for count in range(4) for topic in ("parcel", "invoice")))
    calls = report["calls"]
    assert [call["read_tokens"] for call in calls[2:]] == pytest.approx(
        [call["prompt_tokens"] for call in calls[:-2]], abs=5
    )
    assert report["summary"]["wasted_usd"] == pytest.approx(0, abs=1e-3)
    assert report["traffic"]["turns"] == 4


def test_images_are_told_apart(run):
    def showing(data):
        image = {"type": "image", "source": {"type": "base64", "data": data}, "cache_control": MARK}
        return claude(question=[image], marker=None)

    assert reasons(run(showing("AAAA"), showing("AAAA"), showing("BBBB"))) == [None, None, "marker-misplaced"]


def test_hidden_prompts_and_schemas_are_counted(run):
    tool = {"name": "find", "input_schema": {"type": "object"}}
    schema = {"format": {"type": "json_schema", "schema": {"type": "object"}}}
    deferred = {**tool, "name": "later", "description": prose(600), "defer_loading": True}
    options = [{}, {"output_config": schema}, {"tools": [tool]}, {"tools": [tool, deferred]}]
    options.append({"tools": [tool], "tool_choice": {"type": "any"}})
    calls = run(*(claude("Be brief.", **more) for more in options))["calls"]
    bare, with_schema, with_tool, with_deferred, forced = (call["prompt_tokens"] for call in calls)
    assert bare < with_schema < bare + 260 < with_tool == with_deferred < forced < bare + 800


def test_a_write_that_is_never_read_counts_as_waste(run):
    bodies = (claude(question=prose(1200, topic)[::step], cache_control=MARK) for topic, step in (("a", 1), ("b", -1)))
    report = run(*bodies)
    assert report["summary"]["wasted_usd"] == pytest.approx(report["calls"][1]["written_tokens"] * 0.75e-6, rel=0.02)


def test_markers_that_are_never_billed(run):
    record = {"request": claude(), "response": {"usage": {"input_tokens": 7000, "output_tokens": 5}}}
    assert reasons(run(record, record)) == [None, "marker-ignored"]
    assert "never billed on 2 of 2" in run(record, record, form="text")


def test_traffic_settings_come_from_timestamps(run):
    records = ({"request": claude(), "timestamp": f"2027-01-02T{hour:02}:00:00Z"} for hour in range(5))
    assert 'calls-per-day = 24\ngap = "1h"' in run(*records, form="text")


def test_two_request_files_are_enough(run, tmp_path):
    for name, clock in (("a.json", "10:00"), ("b.json", "10:05")):
        (tmp_path / name).write_text(json.dumps(claude(f"It is {clock}.\n{POLICY}"), indent=2))
    for form in ("text", "markdown"):
        output = run(logs=("a.json", "b.json"), form=form)
        assert "a timestamp changed in system" in output
        assert "b.json:1  It is 10:05." in output


def test_an_array_is_read_in_chunks_with_its_lines(run, tmp_path, monkeypatch):
    monkeypatch.setattr(replay_log, "_CHUNK", 64)
    text = json.dumps([claude()] * 3, indent=1)
    (tmp_path / "ALL.JSON.GZ").write_bytes(gzip.compress(text.encode()))
    starts = [number for number, line in enumerate(text.split("\n"), 1) if line == " {"]
    assert [call["line"] for call in run(logs=("ALL.JSON.GZ",))["calls"]] == starts


def test_bad_lines_are_named_and_skipped(run):
    bad = [
        "{oops",
        "[1]",
        {"note": 1},
        {"usage": {"input_tokens": -1}},
        {"request": gpt(), "timestamp": "noon"},
        "[" * 9999,
    ]
    report = run(*bad, "", claude())
    assert [problem["line"] for problem in report["problems"]] == [1, 2, 3, 4, 5, 6]
    assert (report["summary"]["skipped"], report["calls"][0]["line"]) == (6, 8)
    assert "Skipped log.jsonl:1: not valid JSON" in run(*bad, claude(), form="text")
    with pytest.raises(UserError, match="no request or response"):
        run(*bad)


@pytest.mark.parametrize("form", ["text", "markdown", "json"])
@pytest.mark.parametrize("lead", ["sk-ant-api03-" + "Qz7" * 20, "password: ", "Qz7/" * 9])
def test_excerpts_show_no_secrets_and_no_controls(run, form, lead):
    bodies = (claude(f"Use {lead}{end}\x1b[2J\n{POLICY}") for end in ("Qz7Qz7a", "Qz7Qz7b"))
    output = str(run(*bodies, form=form))
    assert "***" in output
    assert not any(part in output for part in ("Qz7", "\x1b", "\\x1b"))


def test_markdown_starts_no_list_and_no_formula(run):
    output = run(claude(model="unlisted"), claude(model="unlisted"), form="markdown")
    assert "\n\\* Stands in" in output
    assert output.count("$") == output.count("\\$") > 2


def test_memory_forgets_the_oldest_requests():
    def prompt(line, topic):
        record = replay_log.Record("log", line, gpt(prose(600, topic)), replay_log.Billed(None, None))
        return prompt_of(record, line, {}, None)

    memory = Memory(capacity=10_000)
    for line, topic in enumerate(["parcel", "invoice", "voucher", "account"]):
        memory.add(prompt(line, topic))
    assert memory.closest(prompt(8, "voucher")).earlier.origin == ("log", 2)
    assert memory.closest(prompt(9, "parcel")).earlier.origin != ("log", 0)
