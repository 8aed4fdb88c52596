"""Calls are left out of a parse only where no value or effect of theirs can reach a prompt."""

import pytest

from cachelint.model.places import BadFile
from cachelint.syntax.parsing import parse
from cachelint.syntax.thinning import thinned


def in_a_function(statement):
    return "def work(log, state):\n" + "    step = 1\n" * 5 + f"    {statement}\n    return state\n"


@pytest.mark.parametrize(
    ("statement", "left"),
    [
        ('log.info("a (b")', "(              )"),
        ("self._logger.debug(len(state))", "(                            )"),
        ('print(f"{state}é")', "(                )"),
        ("raise ValueError(state)", "raise (               )"),
        ('LOGGER.error(\n        "a",\n    )', "(            \n            \n    )"),
    ],
)
def test_an_idle_call_is_blanked_in_place(statement, left):
    assert thinned(in_a_function(statement)) == in_a_function(left)


@pytest.mark.parametrize(
    "statement",
    [
        "print(ask(state))",
        'log.info(f"{state.pop()}")',
        "log.info(my_str(state))",
        "print(state, file=log)",
        "print(state := 1)",
        "log.append(state)",
        "catalog.info(state)",
        "print_menu(state)",
        "printer.error(state)",
        "Agent(state)",
        "raise Retry(ask(state))",
        "raise Retry(state) from None",
        'log.info("a"); state.clear()',
        'text = """\n    print(state)\n    """',
    ],
)
def test_any_other_code_is_kept(statement):
    assert thinned(in_a_function(statement)) == in_a_function(statement)


def test_a_syntax_error_behind_a_blanked_call_keeps_its_line():
    with pytest.raises(BadFile) as raised:
        parse(in_a_function('log.info(\n        "a",\n    )\n    state = = 1'))

    assert raised.value.line == 10
