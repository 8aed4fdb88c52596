"""One cause gives one finding, whose trace names its other places. Two causes give two."""

import pytest
from handmade import finding_at

from cachelint.engine.results import merged_findings, without_echoes
from cachelint.model.places import Place, Step


def line(number, path="app.py"):
    return Place(path, number, 1, number, 20)


def finding(code, place, way, send=90, note="made"):
    trace = (Step(line(way[0]), note), *(Step(line(number), "passed") for number in way[1:]))
    return finding_at(line(place), line(send), code=code, trace=trace)


def places(*findings):
    return sorted(one.place.line for one in without_echoes(merged_findings(findings)))


@pytest.mark.parametrize("code", ["CL101", "CL102", "CL301"])
def test_a_finding_on_the_way_of_another_is_folded_into_it(code):
    assert places(finding(code, 11, [10, 11, 30]), finding(code, 30, [20, 30])) == [11]


def test_findings_that_only_share_the_rest_of_their_way_stay_apart():
    assert places(finding("CL301", 11, [10, 11, 30]), finding("CL301", 21, [20, 21, 30])) == [11, 21]


def test_a_variable_that_holds_a_rebuilt_prompt_is_named_in_the_trace_of_the_cause():
    [merged] = without_echoes([finding("CL301", 11, [10, 11, 30]), finding("CL301", 40, [30, 40])])
    assert (merged.place, merged.trace[-1].place) == (line(11), line(40))


def test_two_findings_on_each_others_way_leave_one():
    assert len(places(finding("CL301", 11, [10, 11, 21]), finding("CL301", 21, [20, 21, 11]))) == 1


def test_two_cuts_of_one_history_are_one_finding():
    assert places(finding("CL302", 10, [10]), finding("CL302", 20, [20])) == [10]


def test_cuts_for_other_sends_and_rewrites_stay_apart():
    rewrite = finding("CL302", 30, [30], note="rewritten")
    assert places(finding("CL302", 10, [10]), finding("CL302", 20, [20], send=91), rewrite) == [10, 20, 30]
