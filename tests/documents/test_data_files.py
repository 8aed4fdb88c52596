import json
import random
import tomllib
from datetime import date

import pytest
import yaml

from cachelint.documents import json_spans
from cachelint.documents.data import place_within, plain_value, read_data
from cachelint.model.places import BadFile, Place
from cachelint.model.values import Const, Items, Record, Unknown

LETTERS = ['"', "'", "\\", "\n", "\t", " ", "/", ",", ":", "#", "=", "[", "}", ".", "a", "b", "é", "缓", "😀", "\u2028"]


def written(text, place):
    lines = text.split("\n")[place.line - 1 : place.end_line]
    lines[-1] = lines[-1][: place.end_column - 1]
    return "\n".join(lines)[place.column - 1 :]


def as_data(value):
    if isinstance(value, Record):
        return {key: as_data(value.get(key)) for key in value.fields}
    return [as_data(item) for item in value.items] if isinstance(value, Items) else value.value


def walk(value):
    yield value
    children = map(value.get, value.fields) if isinstance(value, Record) else getattr(value, "items", ())
    for child in children:
        yield from walk(child)


def random_text(dice):
    return "".join(dice.choices(LETTERS, k=dice.randrange(6)))


def random_data(dice, depth=4, scalars=(None, True, False, 0, -12, 1.5, 1e30)):
    kind = dice.randrange(4 if depth else 2)
    if kind == 2:
        return [random_data(dice, depth - 1, scalars) for _ in range(dice.randrange(4))]
    if kind == 3:
        return {random_text(dice): random_data(dice, depth - 1, scalars) for _ in range(dice.randrange(4))}
    return random_text(dice) if kind else dice.choice(scalars)


def random_json(dice):
    separators = dice.choice([(",", ":"), (" ,\t", " :\n ")])
    layout = {"indent": dice.choice([None, 2, "\t"]), "separators": separators, "ensure_ascii": dice.random() < 0.5}
    return dice.choice(["", " \n"]) + json.dumps(random_data(dice), **layout) + dice.choice(["", "\n"])


def assert_json_places(text):
    root = read_data("a.json", text, "json")
    assert as_data(root) == json.loads(text)
    for value in walk(root):
        spelling = written(text, value.place)
        assert json.loads(f'"{spelling}"' if isinstance(as_data(value), str) else spelling) == as_data(value)
        for key, place in getattr(value, "places", {}).items():
            assert json.loads(written(text, place)) == key


def test_every_place_in_random_json_spells_its_value():
    dice = random.Random(1)
    for _ in range(600):
        assert_json_places(random_json(dice))


def test_damaged_json_is_refused_exactly_when_json_refuses_it():
    dice = random.Random(2)
    refused = 0
    for _ in range(1500):
        text = random_json(dice)
        cut = dice.randrange(len(text))
        text = text[:cut] + dice.choice(["", *LETTERS]) + text[cut + dice.randrange(2) :]
        try:
            json.loads(text)
        except json.JSONDecodeError as error:
            with pytest.raises(BadFile) as raised:
                read_data("a.json", text, "json")
            assert raised.value.line == error.lineno
            refused += 1
        else:
            assert_json_places(text)
    assert 500 < refused < 1400


def test_the_last_of_two_equal_keys_wins():
    record = read_data("a.json", '{"ttl": "5m",\n "ttl": "1h"}', "json")
    assert (record.get("ttl").value, record.places["ttl"].line) == ("1h", 2)


def test_random_yaml_reads_as_pyyaml_reads_it():
    dice = random.Random(3)
    for _ in range(300):
        style = {"default_flow_style": dice.random() < 0.5, "allow_unicode": True}
        text = yaml.safe_dump(random_data(dice), **style)
        root = read_data("a.yaml", text, "yaml")
        assert as_data(root) == yaml.safe_load(text)
        for value in walk(root):
            if isinstance(value, Const) and isinstance(value.value, str) and value.value.isalpha():
                assert written(text, value.place) == value.value


def toml_spelling(data, dice):
    if isinstance(data, dict):
        pairs = (f"{json.dumps(key, ensure_ascii=False)} = {toml_spelling(item, dice)}" for key, item in data.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(data, list):
        return "[" + dice.choice([", ", ", # ]'\n"]).join(toml_spelling(item, dice) for item in data) + "]"
    return json.dumps(data, ensure_ascii=False)


def test_every_place_in_random_toml_spells_its_value():
    dice = random.Random(4)
    for _ in range(300):
        text = f"[a.'b c']\nd.e = {toml_spelling(random_data(dice, scalars=(True, -3, 1.5)), dice)}"
        root = read_data("a.toml", text, "toml")
        assert as_data(root) == tomllib.loads(text)
        for value in walk(root.get("a").get("b c").get("d").get("e")):
            spelling = written(text, value.place)
            quoted = f'"{spelling}"' if isinstance(as_data(value), str) else spelling
            assert tomllib.loads(f"x = {quoted}")["x"] == as_data(value)


def test_toml_arrays_of_tables_keep_their_own_places():
    text = (
        "[[turn]]\nrole = 'system'\n[[turn.part]]\ntext = 'one'\n\n[[turn]]\nat = 2027-01-02 03:04:05\n[turn.x]\ny = 1"
    )
    first, second = read_data("a.toml", text, "toml").get("turn").items
    assert first.get("part").items[0].get("text").place == Place("a.toml", 4, 9, 4, 12)
    assert written(text, second.get("at").place) == second.get("at").value == "2027-01-02 03:04:05"
    assert second.get("x").places["y"].line == 9


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("json", '{"p": "Rules.\\n\\"Quoted\\" at HERE."}'),
        ("json", '{"p": "\\u7f13\\u5b58 at HERE."}'),
        ("json", '{"缓": 1, "p": "缓存 at HERE."}'),
        ("yaml", "p: Rules at HERE."),
        ("yaml", 'p: "Rules.\\nAt HERE."'),
        ("yaml", "缓: 😀\np: |\n    Rules.\n\n      At HERE.\n    End.\n\nq: 1"),
        ("yaml", "p: &shared |- # why\n  HERE and\n  more"),
        ("yaml", "p: |\n\n  Rules.\n  At HERE.\n"),
        ("yaml", "p: |\n  At HERE.\n"),
        ("toml", 'p = """\nRules.\n  At HERE.\n"""'),
        ("toml", "p = '''At HERE.\nEnd.'''"),
        ("toml", "p = '''Rules.\nAt HERE.'''"),
        ("toml", 'p = """\\\n   At HERE.\nEnd."""'),
        ("toml", 'p = """\nAt HERE.\n"""'),
    ],
)
def test_a_slice_of_a_string_is_placed_where_it_is_written(format, text):
    const = read_data("a", text, format).get("p")
    start = const.value.index("HERE")
    assert written(text, place_within(const, start, start + 4)) == "HERE"


def test_a_slice_never_leaves_its_constant():
    const = Const("one\ntwo\nthree\nfour", Place("a.py", 3, 5, 4, 9))
    assert const.place.holds(place_within(const, 14, 18))
    assert place_within(Const("nowhere"), 0, 2) is None


def test_yaml_merges_aliases_documents_and_custom_tags():
    text = "base: &base {model: a, ttl: 5m}\nagent:\n  model: b\n  <<: *base\n  rules: !include r.md\n---\n- 2027-01-02"
    first, second = read_data("a.yaml", text, "yaml").items
    agent = first.get("agent")
    assert [(agent.get(key).value, agent.places[key].line) for key in ("model", "ttl")] == [("b", 3), ("5m", 1)]
    assert isinstance(agent.get("rules"), Unknown)
    assert as_data(second) == ["2027-01-02"]


def test_parsed_data_takes_one_place():
    place = Place("log.jsonl", 7, 1, 7, 2)
    root = plain_value({"a": [1, {"b": date(2027, 1, 2)}]}, place)
    assert as_data(root) == {"a": [1, {"b": "2027-01-02"}]}
    assert {value.place for value in walk(root)} == {place} == set(root.places.values())


def doubling(step):
    return "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {step.format(f'*a{n}')}\n" for n in range(60))


@pytest.mark.parametrize(
    ("format", "text", "cause"),
    [
        pytest.param("json", "[" * 101 + "]" * 101, "nested", id="json-past-the-limit"),
        pytest.param("json", "[" * 100_000, "nested", id="json-past-the-stack"),
        pytest.param("json", "9" * 5000, "digits", id="json-number"),
        pytest.param("yaml", "[" * 100_000, "nest", id="yaml-brackets"),
        pytest.param("yaml", "a: &a [*a]", "refers to itself", id="yaml-recursion"),
        pytest.param("yaml", doubling("[{0}, {0}]"), "expand", id="yaml-aliases"),
        pytest.param("yaml", doubling("{{<<: [{0}, {0}]}}"), "expand", id="yaml-merges"),
        pytest.param("yaml", doubling("[[[{0}]]]"), "nested", id="yaml-nesting-by-alias"),
        pytest.param("yaml", "a: \x00", "character", id="yaml-binary"),
        pytest.param("yaml", "#" * 2_000_001, "limit", id="yaml-size"),
        pytest.param("toml", "a = " + "[" * 5000, "nested", id="toml-brackets"),
        pytest.param("toml", "a." * 50_000 + "a = 1", "nested", id="toml-key"),
    ],
)
def test_limits_end_with_a_cause(format, text, cause):
    with pytest.raises(BadFile, match=cause):
        read_data("a", text, format)


def test_json_has_a_size_limit(monkeypatch):
    monkeypatch.setattr(json_spans, "MAX_CHARACTERS", 10)
    with pytest.raises(BadFile, match="limit of 10 characters"):
        read_data("a.json", "[1, 2, 3, 4]", "json")


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("json", '{"a": 1,\n"key": hunter2}'),
        ("yaml", "a: 1\nkey: hunter2: x"),
        ("yaml", "a: 1\nkey: *hunter2"),
        ("yaml", "a: 1\nkey: !!int hunter2"),
        ("toml", "[hunter2]\n[hunter2]\n"),
        ("toml", "a = 1\nb = {hunter2 = 1, hunter2 = 2}\n"),
    ],
)
def test_errors_give_the_line_and_quote_nothing(format, text):
    with pytest.raises(BadFile) as raised:
        read_data("a", text, format)
    assert raised.value.line == 2
    assert "hunter" not in str(raised.value)
