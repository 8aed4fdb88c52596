"""Each expected figure is worked out beside it. Framing adds a few tokens, hence the 1% tolerance."""

import pytest
from builders import AUTOMATIC, CLOCK, MARKER, SEND, cause, history, prose, question, request, system, waste_of

from cachelint.cost.reuse import reuse_end
from cachelint.cost.totals import total
from cachelint.model.cadence import Cadence, Change
from cachelint.model.findings import Finding, Severity, Waste
from cachelint.model.repairs import Remedy, Repair
from cachelint.model.request import Fault, Piece, Section, Storage

MOVE_CLOCK = Repair(Remedy.MOVE, CLOCK)
STAMPED = request(system(0, CLOCK), system(8000, marker=MARKER), question())


def near(value: float) -> object:
    return pytest.approx(value, rel=0.01)


def finding(waste: Waste, line: int = 1) -> Finding:
    return Finding("CL101", "rule", Severity.ERROR, "", SEND, (), "", waste, SEND._replace(line=line))


def test_a_broken_marked_prefix_pays_the_write_premium_in_place_of_a_read():
    waste = waste_of(STAMPED, MOVE_CLOCK)
    assert waste.usd_per_1k_calls == near(8 * (3.75 - 0.30))
    assert waste.tokens == near(8000)
    assert "written x $3.75" in waste.working
    assert "read x $0.30" in waste.working


def test_a_clock_at_the_end_of_the_system_text_costs_on_claude_but_not_on_older_gpt():
    assert waste_of(request(system(8000), system(0, CLOCK, marker=MARKER), question()), MOVE_CLOCK)[2] == near(27.6)
    assert waste_of(request(system(8000), system(0, CLOCK), question(), model="gpt-5"), MOVE_CLOCK)[2] == 0


def test_hits_on_older_gpt_are_rounded_down_to_its_step():
    for model, expected in (("gpt-5", 7.936 * 1.125), ("gpt-5.5", 6.144 * 4.5)):
        sent = request(system(0, CLOCK), system(8000), question(), model=model)
        assert waste_of(sent, MOVE_CLOCK).usd_per_1k_calls == near(expected)


def test_a_change_that_no_finding_names_does_not_hide_the_price():
    reread = system(0, cause(Change.REREAD, line=3))
    waste = waste_of(request(reread, system(0, CLOCK), system(8000, marker=MARKER), question()), MOVE_CLOCK)
    assert waste.usd_per_1k_calls == near(27.6)
    assert ("other text that may change", "steady", "assumed") in waste.inputs
    behind = request(system(8000), reread, system(0, CLOCK), question(), model="gpt-5")
    assert waste_of(behind, MOVE_CLOCK).usd_per_1k_calls == 0


def test_a_missing_marker_on_a_short_window_says_why_it_is_free():
    sent = request(history(cause(Change.WINDOW)), question(), model="claude-haiku-4-5")
    assert "below the 4,096 tokens" in waste_of(sent, Remedy.MARK).working


def test_a_breaker_costs_nothing_until_caching_is_on():
    sent = request(system(0, CLOCK), system(8000), question())
    assert waste_of(sent, MOVE_CLOCK, Repair(Remedy.MARK)).usd_per_1k_calls == 0
    assert "no marker" in waste_of(sent, MOVE_CLOCK).working
    assert waste_of(sent, Remedy.MARK, MOVE_CLOCK).usd_per_1k_calls == near(8 * (3 - 0.30))


def test_implicit_mode_on_new_gpt_writes_the_whole_prompt_each_call():
    waste = waste_of(request(system(8000), question(), model="gpt-5.6-terra"), Remedy.MARK)
    assert waste.usd_per_1k_calls == near(8.2 * 2.5 - 8 * 0.2 - 0.2 * 2)


def test_a_marker_on_the_question_wastes_its_premium():
    waste = waste_of(request(system(8000, marker=MARKER), question(2000, MARKER)), Remedy.MARK)
    assert waste.usd_per_1k_calls == near(2 * 0.75)
    assert waste.tokens == near(2000)


def test_two_breakers_each_get_the_full_price_and_the_total_counts_it_once():
    other = Repair(Remedy.MOVE, cause(Change.RANDOM, line=3))
    sent = request(system(0, CLOCK), system(0, other.cause), system(8000, marker=MARKER), question())
    wastes = [
        waste_of(sent, MOVE_CLOCK, other, calls_per_day=1000),
        waste_of(sent, other, MOVE_CLOCK, calls_per_day=1000),
    ]
    assert [waste.usd_per_1k_calls for waste in wastes] == [near(27.6), near(27.6)]
    assert total(map(finding, wastes)) == (near(27.6), near(27.6 * 30))
    assert total([finding(wastes[0]), finding(wastes[1], line=9)]).usd_per_1k_calls == near(55.2)


def test_many_findings_of_one_kind_share_a_price_and_another_kind_keeps_its_own():
    clocks = [cause(Change.CLOCK, line=line) for line in range(10, 510)]
    date = cause(Change.CLOCK, Cadence.SLOW, line=3)
    sent = request(system(0, date), *(system(0, one) for one in clocks), system(8000, marker=MARKER), question())
    first, *others, last = (Repair(Remedy.MOVE, one) for one in (*clocks, date))

    waste = waste_of(sent, first, *others, last)
    assert waste.usd_per_1k_calls == near(8 * (3.75 - 0.30))
    assert ("like findings priced as one", "500", "read") in waste.inputs
    assert waste_of(sent, last, first, *others).usd_per_1k_calls < 0.1


def test_there_is_no_monthly_figure_without_traffic():
    assert total([finding(waste_of(STAMPED, MOVE_CLOCK))]).usd_per_month is None
    assert waste_of(STAMPED, MOVE_CLOCK, calls_per_day=50).usd_per_month == near(27.6 * 50 * 30 / 1000)


@pytest.mark.parametrize(
    ("cadence", "traffic", "share"),
    [
        (Cadence.SLOW, {"calls_per_day": 500}, 1 / 500),
        (Cadence.PROCESS, {"calls_per_day": 1000, "workers": 5}, 5 / 1000),
        (Cadence.PROCESS, {"calls_per_process": 4}, 1 / 4),
        (Cadence.PROCESS, {"gap_seconds": 100, "workers": 4}, 1),
        (Cadence.CONVERSATION, {"turns": 5}, 1 / 5),
    ],
)
def test_a_slower_value_costs_only_on_the_calls_that_see_it_change(cadence, traffic, share):
    slow = cause(Change.CLOCK, cadence)
    sent = request(system(0, slow), system(8000, marker=MARKER), question())
    waste = waste_of(sent, Repair(Remedy.STEADY, slow), **traffic)
    assert waste.usd_per_1k_calls == near(27.6 * share)
    assert waste.tokens == near(8000)


def test_unmarked_history_is_paid_in_full_on_each_turn():
    sent = request(system(8000, marker=MARKER), history(), question(1000))
    # Turn k sends 1,000 (k + 1) tokens of messages, and could read all but the last 1,000.
    expected = sum((k + 1) * 3 - k * 0.3 - 3.75 for k in range(10)) / 10
    assert waste_of(sent, Remedy.MARK, turns=10, turn_tokens=1000).usd_per_1k_calls == near(expected)


def test_a_window_costs_only_once_it_is_full():
    window = cause(Change.WINDOW)
    sent = request(system(8000, marker=MARKER), history(window), question(1000, AUTOMATIC))
    repair = Repair(Remedy.STEADY, window)
    assert waste_of(sent, repair, turns=10, window_turns=4, turn_tokens=1000)[2] == near(5 / 10 * 4 * 3.45)
    assert waste_of(sent, repair, turns=4, window_turns=4, turn_tokens=1000)[2] == 0


def test_a_transcript_that_grows_inside_one_message_is_lost_to_a_clock_ahead_of_it():
    growing = cause(Change.STATE, line=5)._replace(grows=True)
    transcript = Piece(Section.MESSAGES, 1, None, 0, "user", Cadence.CALL, (growing,), newest=True)
    sent = request(system(0, CLOCK), system(2000), transcript, question(1000), model="glm-5.2")
    # On average a call repeats the 2,000 and 4.5 earlier turns.
    assert waste_of(sent, MOVE_CLOCK, turns=10, turn_tokens=1000)[2] == near(6.5 * (1.4 - 0.26))


def test_a_new_cache_key_loses_the_whole_prompt():
    key = cause(Change.RANDOM)
    sent = request(system(8000), question(), model="gpt-5", cache_key=(key,))
    assert waste_of(sent, Repair(Remedy.STEADY, key)).usd_per_1k_calls == near(7.936 * 1.125)


@pytest.mark.parametrize(("gap", "ttl", "expected"), [(360, "1h", 27.6), (7200, None, 8 * 0.75), (30, "1h", 0)])
def test_a_ttl_is_priced_against_the_gap(gap, ttl, expected):
    sent = request(system(8000, marker=MARKER), question(), gap_seconds=gap)
    assert waste_of(sent, Repair(Remedy.RETIME, ttl=ttl)).usd_per_1k_calls == near(expected)


def test_a_rejected_request_is_worth_the_caching_that_it_was_meant_to_buy():
    sent = request(system(8000, marker=MARKER), question(), faults=(Fault(SEND, "", ""),))
    assert waste_of(sent, Remedy.ACCEPT).usd_per_1k_calls == near(21.6)


def test_a_short_prefix_is_worth_what_reading_it_would_save():
    assert waste_of(request(system(500, marker=MARKER), question()), Remedy.GROW)[2] == near(0.503 * 2.7)


def test_a_cold_fan_out_writes_every_copy_but_one_needlessly():
    sent = request(system(8000, marker=MARKER), question())
    assert waste_of(sent, Remedy.WARM, fan_out=20).usd_per_1k_calls == near(27.6 * 19 / 20)


def test_a_batch_halves_the_waste():
    assert waste_of(request(*STAMPED.pieces, batch=True), MOVE_CLOCK).usd_per_1k_calls == near(13.8)


def test_explicit_caches_pay_for_creation_and_storage():
    def stored(storage, **traffic):
        sent = request(system(30_000), model="gemini-3.8-flash", storage=storage)
        return waste_of(sent, Remedy.REUSE_STORAGE, **traffic).usd_per_1k_calls

    assert stored(Storage(None, used=True, deleted=False, single_use=True)) == near(30 * (1.5 + 1 - 30 / 3600))
    assert stored(Storage(168 * 3600, True, False, False), calls_per_process=1000) == near(5.04 - 0.03)


def test_each_input_says_where_it_came_from():
    unknown = Piece(Section.SYSTEM, 0, None, cadence=Cadence.UNKNOWN)
    sent = request(system(0, CLOCK), unknown, history(), question(), model="claude-next", sent=False, gap_seconds=5)
    waste = waste_of(sent, MOVE_CLOCK, turns=6)
    sources = {item.name: item.source for item in waste.inputs}
    assert waste.usd_per_1k_calls > 0
    assert sources["gap between calls"] == "read"
    assert sources["calls per conversation"] == "configured"
    assert {sources[name] for name in ("model", "breakpoints", "tokens of unknown stable text")} == {"assumed"}


def test_negotiated_prices_scale_reads_and_writes():
    sent = request(*STAMPED.pieces, overrides={"claude-sonnet-4-5": {"input": 1.5}})
    assert waste_of(sent, MOVE_CLOCK).usd_per_1k_calls == near(13.8)


def test_an_empty_request_costs_nothing():
    assert [waste_of(request(), remedy).usd_per_1k_calls for remedy in Remedy] == [0] * len(Remedy)


def test_reuse_ends_where_the_provider_can_end_a_hit():
    policy, clock = Piece(Section.SYSTEM, 0, prose(3000)), system(0, CLOCK, marker=MARKER)
    assert reuse_end(request(policy, clock, question())) == 0
    assert reuse_end(request(policy, clock, question(), model="gpt-5")) == 1
    assert reuse_end(request(policy, history(), question(marker=AUTOMATIC))) == 3
    assert reuse_end(request(Piece(Section.SYSTEM, 0, "Be brief.", marker=MARKER), question())) == 0
