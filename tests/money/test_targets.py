import calendar
import time

import pytest

from cachelint.cost.traffic import Traffic, parse_duration, traffic_for
from cachelint.knowledge.data import load
from cachelint.knowledge.models import listed_ids
from cachelint.knowledge.price_date import price_date, prices_are_stale
from cachelint.knowledge.providers import all_providers
from cachelint.knowledge.targets import is_foreign, resolve_target


def test_names_in_the_data_refer_to_something():
    fields = load("schemas/model-overrides.json")["additionalProperties"]["properties"]
    assert fields["provider"]["enum"] == [provider.id for provider in all_providers()]
    assert fields["tokenizer"]["enum"] == list(load("tokenizers.json"))
    stand_ins = [family["like"] for family in load("models.json")["families"]]
    assert {*stand_ins, *(provider.default_model for provider in all_providers())} <= set(listed_ids())
    assert [resolve_target(name, "").model.id for name in load("models.json")["models"]] == listed_ids()


@pytest.mark.parametrize(
    ("spelling", "model", "provider"),
    [
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude-sonnet-4-5", "anthropic-bedrock"),
        ("bedrock/global.anthropic.claude-opus-4-6-v1", "claude-opus-4-6", "anthropic-bedrock"),
        ("anthropic/claude-fable-5.2", "claude-fable-5-2", "anthropic"),
        ("vertex_ai/claude-sonnet-4@20250514", "claude-sonnet-4", "anthropic-vertex"),
        ("claude-3-5-haiku-latest", "claude-haiku-3-5", "anthropic"),
        ("openai:gpt-5.4", "gpt-5.4", "openai"),
        ("gpt-4o-2024-08-06", "gpt-4o", "openai"),
        ("models/gemini-2.5-pro-preview-03-25", "gemini-2.5-pro", "gemini"),
    ],
)
def test_affixes_do_not_hide_a_model(spelling, model, provider):
    target = resolve_target(spelling, "unknown")
    assert (target.model.id, target.provider.id, target.assumed) == (model, provider, False)


@pytest.mark.parametrize(
    ("model", "api", "url", "provider"),
    [
        ("gpt-7", "openai.chat", None, "openai-5.6"),
        ("o4-mini", "openai.chat", None, "openai"),
        ("claude-3-haiku", "unknown", None, "anthropic"),
        ("us.meta.llama4-scout-v1:0", "bedrock.converse", None, "other"),
        ("claude-sonnet-5", "anthropic.messages", "https://api.deepseek.com/anthropic", "deepseek"),
        ("ours", "anthropic.messages", "http://localhost:8000", "other"),
        ("production", "openai.chat", "https://acme.openai.azure.com", "openai"),
        (None, "anthropic.messages", None, "anthropic"),
        (None, "openai.chat", "https://open.bigmodel.cn/api/paas/v4/", "zhipu"),
        (None, "unknown", None, "other"),
    ],
)
def test_an_unlisted_model_gets_the_mechanics_of_its_family(model, api, url, provider):
    target = resolve_target(model, api, url)
    assert (target.provider.id, target.assumed, target.model.minimum_known) == (provider, True, False)


def test_claude_needs_markers_behind_a_gateway_too():
    target = resolve_target("anthropic/claude-sonnet-5", "openai.chat", "https://openrouter.ai/api/v1")
    assert target.gateway
    assert target.provider.needs_markers


def test_an_unverified_minimum_is_not_known():
    assert resolve_target("gemini-3.8-flash", "").model.minimum_known
    assert not resolve_target("gemini-4-neon", "").model.minimum_known


def test_a_user_can_describe_a_deployment():
    overrides = {"production": {"like": "gpt-6-sol", "input": 1, "minimum": 2000}}
    target = resolve_target("production", "openai.chat", host="azure", overrides=overrides)
    assert (target.provider.id, target.assumed) == ("openai-5.6", False)
    assert (target.model.id, target.model.read, target.model.minimum) == ("production", 0.1, 2000)


def test_the_table_goes_stale_after_six_months():
    dated = calendar.timegm(time.strptime(price_date(), "%Y-%m-%d"))
    assert [prices_are_stale(dated + days * 86_400) for days in (170, 190)] == [False, True]


def test_overrides_of_traffic_apply_by_path_and_function_in_order():
    table = {
        "calls-per-day": 100,
        "overrides": [{"path": "jobs", "gap": "6m"}, {"path": "jobs/**/*.py", "function": "poll", "calls-per-day": 5}],
    }
    assert traffic_for(table, "app.py", "poll") == Traffic(calls_per_day=100, sizes={})
    assert traffic_for(table, "jobs/a.py", "run")[:2] == (100, 360)
    assert traffic_for(table, "jobs/a.py", "Worker.poll")[:2] == (5, 360)


def test_durations():
    assert [parse_duration(text) for text in ("30s", "1.5h", "1d", "45", 12)] == [30, 5400, 86_400, 45, 12]
    with pytest.raises(ValueError, match="not a duration"):
        parse_duration("-5m")


def test_the_codex_backend_is_never_given_a_claude_model():
    url = "https://chatgpt.com/backend-api/codex/responses"
    assert is_foreign("anthropic/claude-opus-4-5", "openai.responses", url)
    assert not is_foreign("gpt-5.4", "openai.responses", url)
