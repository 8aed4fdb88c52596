"""A longer route, which has fewer steps, keeps what a shorter one found."""

import pytest

from cachelint.engine.analysis import analyse
from cachelint.evaluate.callers import Callers
from cachelint.evaluate.effort import Effort
from cachelint.project.settings import Settings

PROGRAM = """
from openai import OpenAI


def recent(history):
    return history{cut}


def send(preamble, history):
    OpenAI().chat.completions.create(model="gpt-5.5", messages=[preamble, *recent(history)], tools=[])


def serve(job):
    send(job.preamble, job.history)
"""


@pytest.mark.parametrize(("cut", "rules"), [("[-6:]", ["history-rewritten"]), ("[:]", [])])
def test_a_helper_with_a_window_is_entered_when_no_other_is(tmp_path, monkeypatch, cut, rules):
    leading_to = Callers.leading_to

    def with_no_depth_left(callers, definition):
        monkeypatch.setattr(Effort, "depth", 0)
        return leading_to(callers, definition)

    monkeypatch.setattr(Callers, "leading_to", with_no_depth_left)
    (tmp_path / "app.py").write_text(PROGRAM.format(cut=cut))
    analysis = analyse(str(tmp_path), ["app.py"], Settings(), cache_dir=None)
    assert [finding.rule for finding in analysis.findings] == rules
