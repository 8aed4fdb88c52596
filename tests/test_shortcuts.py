"""No shortcut changes a report: not the cache, more cores, parsing one statement at a time, or a hash seed."""

import os
import random
import re
import subprocess
import sys
from pathlib import Path

import libcst as cst
import pytest
from test_cases import ALL_CASES, Case

from cachelint.engine.analysis import analyse
from cachelint.model.tree import Tree
from cachelint.project.compact import CompactOutline
from cachelint.project.outline import Statement
from cachelint.project.settings import Settings
from cachelint.syntax import parsing, statements
from cachelint.syntax.expressions import block

SETTINGS = [Settings(), Settings(model="gpt-4o"), Settings(traffic={"calls-per-day": 500})]
SPREAD_OVER_FILES = [case for case in ALL_CASES if len(case.files) > 1]


def write(root: Path, files: dict[str, str]) -> None:
    """Makes the folder hold just these files, and touches only those that differ."""
    for path in [path for path in root.rglob("*") if path.is_file()]:
        if path.relative_to(root).as_posix() not in files:
            path.unlink()
    for name, text in files.items():
        if not (root / name).exists() or (root / name).read_text("utf-8") != text:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text, "utf-8")


def report(root: Path, files: dict[str, str], settings: Settings = SETTINGS[0], **options: object) -> str:
    write(root, files)
    return repr(analyse(str(root), list(files), settings, **{"cache_dir": None, "processes": 1, **options}))


def together(cases: list[Case]) -> dict[str, str]:
    return {f"part{number}/{name}": text for number, case in enumerate(cases) for name, text in case.files.items()}


def edited(chance: random.Random, files: dict[str, str], original: dict[str, str]) -> dict[str, str]:
    name = chance.choice(sorted(original))
    text = files.get(name, original[name])
    lines = text.split("\n")
    at = chance.randrange(len(lines))
    function = chance.choice(re.findall(r"def (\w+)", text) or ["missing"])
    folder, _, module = name.removesuffix(".py").partition("/")
    caller = f"import time\nfrom {module.replace('/', '.')} import {function}\n{function}(time.time())\n"
    edits = [
        {name: "\n".join([*lines[:at], chance.choice(["", "# a note", f"# {function}(x)"]), *lines[at:]])},
        {name: "\n".join([*lines[:at], lines[at] + "  # a note", *lines[at + 1 :]])},
        {name: "\n".join([*lines[:at], *lines[at + 1 :]])},
        {name: re.sub(r"\n\n+", "\n", text)},
        {name: text.replace("cache_control", "note", 1)},
        {name: f"{text}\nclass Other:\n    def {function}(self, *values):\n        return 'text'\n"},
        {f"{folder}/caller.py": caller},
        {f"{folder}/__init__.py": ""},
        {name: original[name]},
        {name: None},
        {chance.choice(sorted(files)): None},
    ]
    return {path: content for path, content in (files | chance.choice(edits)).items() if content is not None}


@pytest.mark.parametrize("seed", range(15))
def test_a_cached_run_equals_a_cold_one_after_random_edits(seed: int, tmp_path: Path) -> None:
    chance = random.Random(seed)
    files = original = together(chance.sample(SPREAD_OVER_FILES, 2) + chance.sample(ALL_CASES, 2))
    settings = SETTINGS[0]
    for _ in range(15):
        cached = report(
            tmp_path / "project", files, settings, cache_dir=str(tmp_path / "cache"), processes=seed % 2 + 1
        )
        assert cached == report(tmp_path / "project", files, settings)
        files = edited(chance, files, original) or original
        settings = chance.choice(SETTINGS) if chance.random() < 0.1 else settings


def test_findings_move_with_their_lines(tmp_path: Path) -> None:
    """A comment ahead of every statement, in every program. A line number in a message would be left behind."""
    root, cache = tmp_path / "project", str(tmp_path / "cache")
    files = together(ALL_CASES)
    before = report(root, files, cache_dir=cache)
    for name in [name for name in files if name.endswith(".py")]:
        files[name] = "# A title.\n" + re.sub(r"(?m)^(?= *(?:def|return|for) )", "# A note.\n", files[name])
    assert before != report(root, files, cache_dir=cache) == report(root, files, processes=2)


def test_the_report_is_the_same_under_any_hash_seed_and_on_any_cores(tmp_path: Path) -> None:
    files = together(ALL_CASES[::3])
    assert report(tmp_path, files, processes=1) == report(tmp_path, files, processes=3)
    command = [sys.executable, "-m", "cachelint", str(tmp_path), "--no-cache", "--format", "json"]
    reports = {
        subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": seed}, capture_output=True).stdout for seed in "012"
    }
    assert len(reports) == 1
    assert b"volatile-prefix" in reports.pop()


def test_parsing_whole_files_gives_the_same_report(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    files = together(ALL_CASES[1::3])
    nodes: dict[str, cst.CSTNode] = {}

    def collect(outline: CompactOutline, owner: Statement | None, body: list[cst.CSTNode]) -> None:
        for statement, node in zip(outline.members(owner), body, strict=True):
            if isinstance(node, cst.ClassDef):
                collect(outline, statement, node.body.body if isinstance(node.body, cst.IndentedBlock) else [])
                node = node.with_changes(decorators=(), body=cst.SimpleStatementSuite([cst.Pass()]))
            nodes[outline.snippet(statement).text] = node

    for name in [name for name in files if name.endswith(".py")]:
        collect(CompactOutline(name, files[name]), None, cst.parse_module(files[name]).body)
    lazily, asked = statements.read_statement, []

    def from_the_whole_file(text: str) -> Tree:
        asked.append(text in nodes)  # a class inside a function is not a statement of the module
        return block([statements.StatementReader(text).read(nodes[text])]) if text in nodes else lazily(text)

    lazy = report(tmp_path, files)
    monkeypatch.setattr(parsing, "read_statement", from_the_whole_file)
    assert report(tmp_path, files) == lazy
    assert sum(asked) > 0.95 * len(asked)


def test_tabs_and_trailing_spaces_change_no_finding(tmp_path: Path) -> None:
    def found(folder: Path, files: dict[str, str]) -> list[tuple[str, int, str]]:
        write(folder, files)
        analysis = analyse(str(folder), sorted(files), Settings(), cache_dir=None)
        return sorted((finding.place.path, finding.place.line, finding.code) for finding in analysis.findings)

    files = together([case for case in ALL_CASES if any("class " in text for text in case.files.values())])
    indents = re.compile(r"(?m)^(?:    )+")
    with_tabs = {
        name: indents.sub(lambda spaces: "\t" * (len(spaces[0]) // 4), text) if name.endswith(".py") else text
        for name, text in files.items()
    }
    expected = found(tmp_path / "spaces", files)
    assert expected
    assert found(tmp_path / "tabs", with_tabs) == expected
    padded = {
        name: re.sub(r"(?<=[:)])\n", "  \n", text) if name.endswith(".py") else text for name, text in files.items()
    }
    assert found(tmp_path / "padded", padded) == expected
