"""However an editor saves a file, its findings are the same, and cover the same text."""

from collections.abc import Callable
from pathlib import Path

import hostile
import pytest

from cachelint.engine.analysis import analyse
from cachelint.project.settings import Settings

SOURCE = "# a first line\n" + hostile.clocked().replace("It is", "Voilà").replace("\ndef ask", "\n# Asks.\ndef ask")

# Each gives the text that the editor shows, and how it is saved.
FORMS: dict[str, tuple[str, Callable[[str], bytes]]] = {
    "plain": (SOURCE, str.encode),
    "bom": (SOURCE, lambda text: text.encode("utf-8-sig")),
    "crlf": (SOURCE, lambda text: text.replace("\n", "\r\n").encode()),
    "cr": (SOURCE, lambda text: text.replace("\n", "\r").encode()),
    "tabs": (SOURCE.replace("    ", "\t"), str.encode),
    "form-feeds": (SOURCE.replace("\n\n\n", "\n\f\n\n").replace("def ask", "\fdef ask"), str.encode),
    "no-last-newline": (SOURCE.rstrip(), str.encode),
    "trailing-spaces": (SOURCE.replace("\n", "  \n"), str.encode),
    "latin-1": ("# -*- coding: latin-1 -*-\n" + SOURCE, lambda text: text.encode("latin-1")),
    "gbk": ("# coding: gbk\n" + SOURCE.replace("Voilà", "现在是"), lambda text: text.encode("gbk")),
    "names": (SOURCE.replace("prompt", "提示").replace("ask", "répondre").replace("client", "客户"), str.encode),
    "astral": (SOURCE.replace("Voilà", "🕰️ \u2028 \x85"), str.encode),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_finding_covers_the_clock(form: str, tmp_path: Path) -> None:
    text, save = FORMS[form]
    (tmp_path / "app.py").write_bytes(save(text))

    analysis = analyse(str(tmp_path), ["app.py"], Settings(), cache_dir=None)

    lines = text.split("\n")
    (finding,) = analysis.findings
    place, send = finding.place, finding.send
    assert (finding.rule, analysis.problems) == ("volatile-prefix", ())
    assert lines[place.line - 1][place.column - 1 : place.end_column - 1] == "time.time()"
    assert lines[send.line - 2].strip().startswith(("prompt =", "提示 ="))
    assert lines[send.end_line - 1][: send.end_column - 1].strip() == ")"


UNSENT = {
    "constant": 'SYSTEM_PROMPT = (\n    f"It is {time.time()}. Be brief."\n)\nserve(SYSTEM_PROMPT)\n',
    "entry": 'def body():\n    return {\n"system_prompt": (\n    f"It is {time.time()}. Be brief."\n)}\n',
}


@pytest.mark.parametrize("line_end", ["\n", "  # why (not)\n", "\n\n    # why\n"])
@pytest.mark.parametrize("name", UNSENT)
def test_comments_do_not_hide_a_prompt_that_is_built_over_several_lines(
    name: str, line_end: str, tmp_path: Path
) -> None:
    (tmp_path / "app.py").write_text("import time\n" + UNSENT[name].replace("\n", line_end))

    analysis = analyse(str(tmp_path), ["app.py"], Settings(), cache_dir=None)

    assert [finding.rule for finding in analysis.findings] == ["volatile-prefix"]
