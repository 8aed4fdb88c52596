import pytest

from cachelint.cost.tokens import UNDERCOUNT, count_tokens
from cachelint.knowledge.targets import resolve_target

MODELS = ("gpt-5.4", "claude-sonnet-4-6", "claude-sonnet-5")
# Counts of ten copies of each line, by o200k and by ctok's reconstructions of Claude's two tokenizers.
SAMPLES = {
    "Check each refund against the order before you reply to the customer.": (130, 156, 190),
    "NEVER PROMISE A REFUND BEFORE THE ORDER HAS BEEN CHECKED.": (150, 206, 400),
    "回复客户之前，请先核对订单，再确认退款金额是否正确。": (150, 277, 281),
    "Prüfe jede Erstattung anhand der Bestellung, bevor du dem Kunden antwortest.": (170, 296, 390),
    '{"order": 48213, "items": [{"name": "kettle", "price": 24.5}]}': (260, 286, 330),
}


@pytest.mark.parametrize("line", SAMPLES)
def test_estimates_keep_within_the_margin_that_rules_rely_on(line):
    for model, counted in zip(MODELS, SAMPLES[line], strict=True):
        estimate = count_tokens(f"{line}\n" * 10, resolve_target(model, "").model)
        assert counted / UNDERCOUNT < estimate < counted * UNDERCOUNT


def test_no_text_is_no_tokens():
    assert count_tokens("", resolve_target(None, "").model) == 0
