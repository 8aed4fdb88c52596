import json
import uuid

import pytest
import yaml

from cachelint.documents.prompts import may_hold_requests, read_requests
from cachelint.model.cadence import Cadence, Change
from cachelint.model.places import Place
from cachelint.model.values import Choice, Const, Group, Unknown

ASK = {"role": "user", "content": "When is the next ferry?"}
REPLY = {"role": "assistant", "content": "At a quarter past nine."}
RULES = " ".join(f"Berth {number} takes boats of up to {number * 3} metres." for number in range(1, 30))
PORTS = ["Oban", "Mallaig", "Uig", "Ullapool", "Wemyss Bay", "Ardrossan"]


def claude(system, *turns):
    return {"model": "claude-sonnet-5", "max_tokens": 200, "system": system, "messages": list(turns or [ASK])}


def read(data):
    return read_requests("a.json", json.dumps(data)).bodies


def read_lines(rows):
    return read_requests("a.jsonl", "".join(json.dumps(row) + "\n" for row in rows)).bodies


def batch_system(texts):
    (found,) = read_lines({"custom_id": str(number), "params": claude(text)} for number, text in enumerate(texts))
    assert found.batch
    assert found.repeats
    return found.body.get("system")


def outline(text):
    return [part.value if isinstance(part, Const) else part.origins[0].change for part in text.parts]


BODIES = {
    "anthropic": claude("Answer from the timetable."),
    "anthropic-prefilled": claude("Answer from the timetable.", ASK, REPLY),
    "anthropic-no-messages": {"model": "claude-opus-5", "system": [{"type": "text", "text": RULES}]},
    "invoke-model": {"anthropic_version": "bedrock-2023-05-31", "messages": [ASK]},
    "chat": {"model": "gpt-5.5", "messages": [{"role": "developer", "content": RULES}, ASK]},
    "responses": {"model": "gpt-5.5", "instructions": RULES, "input": "Oban"},
    "converse": {
        "system": [{"text": RULES}, {"cachePoint": {"type": "default"}}],
        "messages": [{"role": "user", "content": [{"text": "Oban"}]}],
    },
    "gemini": {"systemInstruction": {"parts": [{"text": RULES}]}, "contents": [{"parts": [{"text": "Oban"}]}]},
    "template": {"messages": [{"role": "user", "content": "Sailings from {{port}}"}]},
}


@pytest.mark.parametrize("body", BODIES.values(), ids=list(BODIES))
@pytest.mark.parametrize("wrap", [lambda body: body, lambda body: [body], lambda body: {"prompts": {"ferry": body}}])
def test_bodies_are_found_in_json_and_yaml(body, wrap):
    for found in (read(wrap(body)), read_requests("a.prompt.yml", yaml.safe_dump(wrap(body))).bodies):
        assert [(set(one.body.fields), one.batch, one.repeats) for one in found] == [(set(body), False, False)]


def test_a_body_in_toml():
    text = "[ferry]\nmodel = 'gpt-5.5'\n[[ferry.messages]]\nrole = 'system'\ncontent = '''\nHello.\nIt is $now.'''\n"
    (found,) = read_requests("a.toml", text).bodies
    assert found.body.get("messages").items[0].get("content").parts[1].place == Place("a.toml", 7, 7, 7, 11)


def test_a_bare_list_of_messages_counts_only_as_a_template():
    (found,) = read([{"role": "system", "content": "It is {{ now }} here."}, ASK])
    assert len(found.body.get("messages").items) == 2
    assert read([{"role": "system", "content": "It is raining here."}, ASK]) == []


NOT_REQUESTS = {
    "fine-tuning": {"messages": [ASK, REPLY]},
    "saved-chat": {"model": "gpt-5.5", "messages": [ASK, REPLY]},
    "dated-turns": {"model": "gpt-5.5", "messages": [{**ASK, "timestamp": 1798761600}]},
    "recording": {"request": claude(RULES), "response": {"usage": {}}},
    "log-line": {"timestamp": "2027-01-02T03:04:05Z", "body": claude(RULES)},
    "no-text": {"model": "gpt-5.5", "messages": [{"role": "user", "content": ""}]},
    "other-roles": {"model": "gpt-5.5", "messages": [ASK, {"role": "purser", "content": "All aboard now."}]},
    "embedding": {"model": "text-embedding-3-small", "input": RULES},
    "agent-settings": {"model": "claude-sonnet-5", "instructions": RULES},
}


@pytest.mark.parametrize("data", NOT_REQUESTS.values(), ids=list(NOT_REQUESTS))
def test_records_and_settings_are_silent(data):
    assert read(data) == read_lines([data, data]) == []


def test_the_calls_of_one_conversation_are_a_log():
    assert read_lines([claude(RULES, ASK), claude(RULES, ASK, REPLY, ASK)]) == []


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("package.json", '{"name": "ferry", "files": ["content", "system"]}'),
        ("en.json", '{"model": "Model", "instructions": "Instructions", "role": "User", "content": "Content"}'),
        ("prices.yaml", "- model: gpt-5.5\n  supports_system: true"),
        ("notes.md", json.dumps(claude(RULES))),
    ],
)
def test_other_files_are_not_worth_parsing(path, text):
    assert not may_hold_requests(path, text)


def test_a_broken_file_is_a_problem_only_if_it_looks_like_a_request():
    assert read_requests("a.json", '{"role": "user", "content": ') == ([], [])
    assert [fault.line for fault in read_requests("a.json", json.dumps(claude(RULES))[:-1]).faults] == [1]


def test_the_rows_around_a_broken_one_are_still_read():
    row = json.dumps(claude(RULES))
    bodies, faults = read_requests("a.jsonl", f"{row}\n\n{row[:-1]}\n{row}\n")
    assert [fault.line for fault in faults] == [3]
    assert [body.repeats for body in bodies] == [True]


@pytest.mark.parametrize(("rows", "odd_row"), [(30, 0), (30, 7), (4, 0)])
def test_one_odd_row_does_not_hide_what_the_others_share(rows, odd_row):
    texts = [f"At 10:{minute:02}:00 {RULES}" for minute in range(rows)]
    texts[odd_row] = "Translate this."
    usual, odd = read_lines(claude(text) for text in texts)
    assert (usual.repeats, odd.repeats) == (True, False)
    assert [origin.change for part in usual.body.get("system").parts[1:2] for origin in part.origins] == [Change.CLOCK]


@pytest.mark.parametrize(
    ("spelling", "expected"),
    [
        ("{{ now }}", (Change.CLOCK, Cadence.CALL)),
        ("{currentTime}", (Change.CLOCK, Cadence.CALL)),
        ("${TIMESTAMP}", (Change.CLOCK, Cadence.CALL)),
        ("{{ ctx.now.strftime('%H:%M') }}", (Change.CLOCK, Cadence.CALL)),
        ("{{ now.date() }}", (Change.CLOCK, Cadence.SLOW)),
        ("{now:%Y-%m-%d}", (Change.CLOCK, Cadence.SLOW)),
        ("$today", (Change.CLOCK, Cadence.SLOW)),
        ("{request_id}", (Change.RANDOM, Cadence.CALL)),
        ("{{steps_left}}", (Change.COUNTER, Cadence.CALL)),
        ("{{\xa0now\xa0}}", (Change.CLOCK, Cadence.CALL)),
        ("{{ 港口 }}", None),
        ("{time_zone}", None),
        ("{opening_time}", None),
        ("{{ port | default('now') }}", None),
    ],
)
def test_placeholders_are_judged_by_name(spelling, expected):
    (found,) = read(claude(f"Before {spelling} after"))
    before, hole, after = found.body.get("system").parts
    assert (before.value, hole.label, after.value) == ("Before ", spelling, " after")
    assert [(origin.change, origin.cadence) for origin in hole.origins] == ([expected] if expected else [])
    assert all("judged by its name" in origin.assumption for origin in hole.origins)


@pytest.mark.parametrize(
    "text",
    ['Reply {"now": 1} or {}', 'Reply {{"now": 1}}', "It costs $5", "{# {{ now }} #}", "e.g. 2027-01-02T03:04:05Z"],
)
def test_braces_prices_comments_and_examples_are_text(text):
    assert read(claude(text))[0].body.get("system").value == text


def test_single_braces_in_a_tool_are_prose():
    tools = [
        {"name": "log", "description": "GET /log/{timestamp}"},
        {"name": "clock", "description": "It is {{ now }}"},
    ]
    route, clock = read({**claude(RULES), "tools": tools})[0].body.get("tools").items
    assert isinstance(route.get("description"), Const)
    assert isinstance(clock.get("description").parts[1], Unknown)


@pytest.mark.parametrize(
    ("literal", "change"), [("2027-01-02 03:04:05.6+01:00", Change.CLOCK), (str(uuid.UUID(int=7**40)), Change.RANDOM)]
)
def test_generated_literals_keep_their_text(literal, change):
    group = read(claude(f"Built {literal}."))[0].body.get("system").parts[1]
    assert isinstance(group, Group)
    assert group.items[0].value == literal
    assert [(origin.change, origin.cadence, origin.tag) for origin in group.origins] == [
        (change, Cadence.SLOW, "literal")
    ]


def test_a_placeholder_in_folded_yaml_has_its_own_line():
    text = "model: gpt-5.5\nmessages:\n- role: system\n  content: >\n    At {now}\n    and again\n    at {now}.\n"
    parts = read_requests("a.yaml", text).bodies[0].body.get("messages").items[0].get("content").parts
    assert [part.place[1:3] for part in parts if isinstance(part, Unknown)] == [(5, 8), (7, 8)]


def test_rows_are_split_into_shared_and_own_text():
    system = batch_system(f"Port: {port}\n{RULES}" for port in PORTS)
    assert outline(system) == ["Port: ", Change.DATA, f"\n{RULES}"]
    assert system.parts[1].origins[0].cadence is Cadence.CALL


def test_a_long_shared_middle_is_kept():
    system = batch_system(f"{port} {RULES} {port.upper()}" for port in PORTS)
    assert outline(system) == [Change.DATA, f" {RULES} ", Change.DATA]


def test_text_that_only_some_rows_have_is_data():
    system = batch_system(f"{notice}\n{RULES}" for notice in ["", "Gale", "Fog"])
    assert outline(system) == [Change.DATA, f"\n{RULES}"]


def test_times_and_ids_in_rows_are_named_as_such():
    system = batch_system(f"At 2027-01-02T03:04:0{n}Z {RULES} id {uuid.UUID(int=n)}" for n in range(4))
    assert outline(system) == ["At ", Change.CLOCK, f" {RULES} id ", Change.RANDOM]


def test_a_few_values_that_many_rows_share_are_a_choice():
    system = batch_system(f"Answer in {language}. {RULES}" for language in ["Gaelic", "English"] * 5)
    assert isinstance(system, Choice)
    assert (len(system.options), system.origins) == (2, ())


def test_one_odd_row_does_not_make_a_field_data():
    system = batch_system([f"Draft. {RULES}", *[RULES] * 5])
    assert system.options[0].value == RULES


def test_a_choice_beside_data_in_one_string_is_not_data():
    system = batch_system(f"{('Gaelic', 'English')[n % 2]} {RULES} {port}" for n, port in enumerate(PORTS))
    assert outline(system) == [f"Gaelic {RULES} ", Change.DATA]


def test_braces_in_a_batch_are_sent_as_they_stand():
    assert batch_system(["Fill in {timestamp} yourself."] * 2).value == "Fill in {timestamp} yourself."


def test_rows_merge_by_model():
    rows = [
        {"custom_id": port, "url": "/v1/responses", "body": {"model": model, "instructions": RULES, "input": port}}
        for port in PORTS
        for model in ("gpt-5.5", "gpt-5.4")
    ]
    for found in (read_lines(rows), read({"requests": rows})):
        assert [(one.body.get("model").value, *one[1:]) for one in found] == [
            ("gpt-5.5", "/v1/responses", True, True),
            ("gpt-5.4", "/v1/responses", True, True),
        ]


def test_a_collection_of_named_prompts_is_not_a_batch():
    found = read([{"name": port, **claude(f"You work at {port}.")} for port in PORTS])
    assert [one.repeats for one in found] == [False] * len(PORTS)


@pytest.mark.parametrize(("text", "count"), [("次の船は何時", 1), ("船", 0), ("harbour_id", 0)])
def test_a_short_sentence_without_spaces_is_prose(text, count):
    assert len(read({"model": "gpt-5.5", "messages": [{"role": "user", "content": text}]})) == count
