"""Costs worked out by hand as (plain x input + written x write + read x read + out x output) / 1e6."""

import json

import pytest
from click.testing import CliRunner

from cachelint.cli.estimate import estimate
from cachelint.cost.cache import Usage
from cachelint.cost.prices import bill_for, dollars, storage_bill
from cachelint.cost.scenario import Row, Scenario, best_of, rows_for
from cachelint.knowledge.targets import Target, resolve_target
from cachelint.project.errors import UserError

# Input, read and output. They are passed in, so these tests outlive any change to the price table.
PRICES = {
    "claude-sonnet-4-5": (3, 0.3, 15),
    "claude-fable-5": (10, 1, 50),
    "claude-sonnet-5": (2, 0.2, 10),
    "claude-opus-5": (5, 0.5, 25),
    "gpt-5": (1.25, 0.125, 10),
    "gpt-5.4": (2.5, 0.25, 15),
    "gpt-5.6-terra": (2, 0.2, 12),
    "gemini-3-pro": (1, 0.1, 4),
    "glm-5.2": (0.6, 0.1, 2),
    "deepseek-v3.2": (0.07, 0.014, 1.1),
}
POLLING = Scenario(prefix_tokens=8000, input_tokens=200, output_tokens=200, calls=100, interval=30)


def priced(model: str, *, exact_hits: bool = True) -> Target:
    override = {**dict(zip(("input", "read", "output"), PRICES[model], strict=True)), "storage": 1}
    target = resolve_target(model, "unknown", overrides={model: override})
    return target._replace(provider=target.provider._replace(step=1)) if exact_hits else target


def row(scenario: Scenario, model: str, ttl: str | None = None) -> Row:
    return next(row for row in rows_for(scenario, priced(model)) if ttl in (None, row.ttl))


@pytest.mark.parametrize(
    ("model", "uncached", "cached", "with_more_output", "second_call", "year"),
    [
        ("claude-sonnet-4-5", 2.76, 0.6276, 0.7776, 0.006, 3276),
        ("claude-fable-5", 9.2, 2.092, 2.592, 0.02, 10920),
        ("gpt-5", 1.225, 0.334, 0.434, 0.00325, 1340),
        ("gemini-3-pro", 0.9, 0.1872, 0.2272, 0.0018, 1072),
        ("glm-5.2", 0.532, 0.136, 0.156, 0.00132, 960),
        ("deepseek-v3.2", 0.0794, 0.035048, 0.046048, 0.000346, 130.48),
    ],
)
def test_a_polling_job_writes_once_and_then_reads(model, uncached, cached, with_more_output, second_call, year):
    result = row(POLLING, model)
    assert (result.uncached_usd, result.cached_usd, result.break_even_calls) == pytest.approx((uncached, cached, 2))
    assert row(POLLING._replace(output_tokens=300), model).cached_usd == pytest.approx(with_more_output)
    one, two = (row(POLLING._replace(calls=calls), model).cached_usd for calls in (1, 2))
    assert two - one == pytest.approx(second_call)
    # A million calls without output, of which one in a hundred writes.
    assert 10_000 * row(POLLING._replace(output_tokens=0), model).cached_usd == pytest.approx(year)


def test_older_gpt_reads_in_steps_of_128():
    assert rows_for(POLLING, priced("gpt-5", exact_hits=False))[0].cached_usd == pytest.approx(0.341128)


def test_new_gpt_is_priced_in_explicit_mode():
    assert row(POLLING, "gpt-5.6-terra", "30m").cached_usd == pytest.approx(0.4584)


def test_an_explicit_cache_pays_for_creation_and_an_hour_of_storage():
    assert row(POLLING, "gemini-3-pro", "explicit").cached_usd == pytest.approx(0.196)
    assert dollars(storage_bill(30_000, 168 * 3600, priced("gemini-3-pro").model)) == pytest.approx(5.04)


@pytest.mark.parametrize(
    ("minutes", "ttl", "cached", "break_even", "best"),
    [
        (0.5, "1h", 0.6456, 3, "5m"),
        (6, "5m", 3.36, None, "1h"),
        (6, "1h", 0.6456, 3, "1h"),
        (30, "1h", 0.6456, 3, "1h"),
        (61, "1h", 5.16, None, None),
    ],
)
def test_each_hit_renews_the_ttl(minutes, ttl, cached, break_even, best):
    scenario = POLLING._replace(interval=minutes * 60)
    result = row(scenario, "claude-sonnet-4-5", ttl)
    assert (result.cached_usd, result.break_even_calls) == (pytest.approx(cached), break_even)
    assert getattr(best_of(rows_for(scenario, priced("claude-sonnet-4-5"))), "ttl", None) == best


def test_high_volume_with_batch_prices_and_below_the_minimum():
    scenario = Scenario(5000, 550, 0, 300_000, 1)
    assert row(scenario, "claude-sonnet-4-5").uncached_usd == pytest.approx(4995)
    assert row(scenario, "claude-sonnet-4-5").cached_usd == pytest.approx(945 + 0.01725)
    assert row(scenario._replace(batch=True), "claude-sonnet-4-5").cached_usd == pytest.approx(472.5 + 0.01725 / 2)
    assert row(Scenario(500, 5050, 0, 300_000, 1), "claude-sonnet-4-5").cached_usd == pytest.approx(4995)
    assert row(scenario._replace(interval=600), "claude-sonnet-4-5", "5m").cached_usd == pytest.approx(6120)


@pytest.mark.parametrize(
    ("model", "steps", "uncached", "cached"),
    [
        ("claude-sonnet-5", 12, 0.3816, 0.12645),
        ("gpt-5.4", 12, 0.486, 0.151875),
        ("claude-opus-5", 12, 0.954, 0.316125),
        ("claude-sonnet-5", 40, 3.288, 0.60861),
    ],
)
def test_an_agent_loop_reads_all_that_the_step_before_sent(model, steps, uncached, cached):
    result = row(Scenario(4300, 200, 300, steps, 10, steps, 1800), model)
    assert (result.uncached_usd, result.cached_usd) == pytest.approx((uncached, cached))


def test_later_runs_of_an_agent_find_the_prefix_cached():
    result = row(Scenario(4300, 200, 300, 24, 10, 12, 1800), "claude-sonnet-5")
    assert (result.read_tokens, result.written_tokens) == (2 * 148_500 + 4300, 2 * 24_300 - 4300)


def test_cached_tokens_count_towards_the_long_prompt_tier():
    tiered = {"input": 1, "read": 0.1, "output": 4, "long-prompt": {"above": 1000, "input": 2, "output": 1.5}}
    model, provider, *_ = resolve_target("gemini-3-pro", "", overrides={"gemini-3-pro": tiered})
    assert dollars(bill_for(Usage(100, 900, output=10), model, provider)) == pytest.approx(230e-6)
    assert dollars(bill_for(Usage(200, 900, output=10), model, provider)) == pytest.approx(640e-6)


def run(*arguments: str):
    return CliRunner().invoke(estimate, ["--prefix-tokens", "8000", *arguments])


def test_the_command_takes_prices_from_the_settings(tmp_path):
    config = tmp_path / "cachelint.toml"
    config.write_text('[models.ours]\nlike = "claude-sonnet-4-5"\ninput = 6\noutput = 30\n')
    first = json.loads(run("--model", "ours", "--config", str(config), "--format", "json").output)["rows"][0]
    expected = {"model": "ours", "ttl": "5m", "uncached_usd": 5.52, "cached_usd": 1.2552, "break_even_calls": 2}
    assert first.items() >= expected.items()


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["--interval", "6m"], "cache with the 1h TTL"),
        (["--interval", "2h"], "no entry outlasts a gap of 2h"),
        (["--prefix-tokens", "500"], "a hit needs 1,024 tokens"),
        (["--calls", "1"], "it pays from 2 calls on"),
        (["--format", "markdown"], "| claude-sonnet-4-5 | 5m |"),
        (["--steps", "5"], "█"),
    ],
)
def test_the_command_recommends(arguments, advice):
    assert advice in run("--isolated", "--model", "claude-sonnet-4-5", *arguments).output


def test_the_command_names_bad_input():
    assert "'soon' is not a duration" in run("--interval", "soon").output
    error = run("--isolated", "--model", "cluade-sonet-4-5").exception
    assert isinstance(error, UserError)
    assert "Did you mean 'claude-sonnet-4-5'" in str(error)
