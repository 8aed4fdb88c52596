import ast
import json

import pytest

from cachelint.documents.notebooks import read_notebook
from cachelint.model.places import BadFile


def notebook(*cells, **metadata):
    listed = [cell if isinstance(cell, dict) else {"cell_type": "code", "source": cell} for cell in cells]
    return read_notebook(json.dumps({"cells": listed, "metadata": metadata, "nbformat": 4}))


def test_lines_map_back_to_cells():
    read = notebook(["a = 1\n", "b = 2"], {"cell_type": "markdown", "source": "Notes"}, [], "c = 3\r\nd = 4\n")
    assert read.source == "a = 1\nb = 2\n\nc = 3\nd = 4\n"
    assert [read.locate(line) for line in range(1, 6)] == [(1, 1), (1, 2), (3, 1), (4, 1), (4, 2)]


@pytest.mark.parametrize(
    "magic",
    [
        "%pip install anthropic",
        "!echo it's (open",
        "!ls \\\n  -l",
        "files = !ls",
        "client.messages?",
        "if True:\n    %time f()",
        "%%time\nf()",
        "pip install openai",
    ],
)
def test_magics_are_masked_line_for_line(magic):
    last = ast.parse(notebook(f"{magic}\nkept = 1").source).body[-1]
    assert (ast.unparse(last), last.lineno) == ("kept = 1", magic.count("\n") + 2)


def test_a_cell_in_another_language_is_blank():
    assert notebook("%%bash\necho $HOME", "a = 1").source == "\n\na = 1\n"


@pytest.mark.parametrize(
    "code", ['p = """\n% of sales\n!important\nWhy?\n"""\n', "p = ('%s'\n     % name)\n", "p = a \\\n  != b  # why?\n"]
)
def test_python_that_looks_like_a_magic_is_kept(code):
    assert notebook(code).source == code


def test_other_kernels_give_no_source():
    assert notebook("x <- 1", kernelspec={"language": "R"}).source == ""
    assert notebook("x = 1", language_info={"name": "python"}).source == "x = 1\n"


@pytest.mark.parametrize("text", ["", "[]", '{"worksheets": []}', '{"cells": [{"cell_type": "code", "source": 3}]}'])
def test_other_json_is_refused(text):
    with pytest.raises(BadFile):
        read_notebook(text)
