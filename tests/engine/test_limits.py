"""Hostile input ends with a result or a clear message, and costs no finding elsewhere."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

import hostile
import pytest

from cachelint.engine.analysis import analyse
from cachelint.fixes.rewriting import rewrite
from cachelint.model.findings import Analysis
from cachelint.project.settings import Settings
from cachelint.project.sources import MAX_DATA_BYTES
from cachelint.syntax.limits import MAX_ADJACENT_STRINGS, MAX_BRACKET_DEPTH, MAX_CHAIN

resource = pytest.importorskip("resource")
MEMORY_CAP = 2 << 30
HANG_SECONDS = 120


def write(root: Path, files: Mapping[str, str | bytes]) -> None:
    for name, content in files.items():
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def problems_beside_a_finding(root: Path) -> list[str]:
    write(root, {"good.py": hostile.clocked()})
    done = subprocess.run(
        [sys.executable, "-m", "cachelint", "--no-cache", "--format", "json"],
        cwd=root,
        capture_output=True,
        text=True,
        timeout=HANG_SECONDS,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP)),
    )
    assert (done.returncode, done.stderr) == (1, "")
    report = json.loads(done.stdout)
    assert ("good.py", "volatile-prefix") in [(finding["path"], finding["rule"]) for finding in report["findings"]]
    return [problem["message"] for problem in report["problems"]]


def analysed(root: Path, source: str) -> Analysis:
    write(root, {"app.py": source})
    return analyse(str(root), ["app.py"], Settings(), cache_dir=None)


@pytest.mark.parametrize("name", hostile.HOSTILE)
def test_hostile_input(name: str, tmp_path: Path) -> None:
    write(tmp_path, hostile.HOSTILE[name])
    for message in problems_beside_a_finding(tmp_path):
        assert not any(sign in message for sign in ("internal error", "killed", "memory ran out"))


def test_links_and_pipes_are_passed_over(tmp_path: Path) -> None:
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "self.py").symlink_to("self.py")
    (tmp_path / "self.txt").symlink_to("self.txt")
    os.mkfifo(tmp_path / "pipe.py")
    os.mkfifo(tmp_path / "pipe.txt")
    write(tmp_path, {"app.py": hostile.sending('prompt = open("pipe.txt").read() + open("self.txt").read()')})
    assert problems_beside_a_finding(tmp_path) == []


@pytest.mark.parametrize(
    ("opening", "reader", "is_reported"),
    [
        ('{"rows": [1, 2', "", False),
        ('{"rows": [1, 2', hostile.sending('prompt = open("big.json").read()'), True),
        ('{"messages": [{"role": "user", "content": "', "", True),
    ],
    ids=["plain-data", "read-by-code", "a-prompt"],
)
def test_a_huge_data_file_is_reported_if_it_matters(
    opening: str, reader: str, is_reported: bool, tmp_path: Path
) -> None:
    write(tmp_path, {"big.json": opening, "app.py": reader})
    os.truncate(tmp_path / "big.json", 4 * MAX_DATA_BYTES)
    assert problems_beside_a_finding(tmp_path) == ["larger than the limit of 50 MB"] * is_reported


@pytest.mark.parametrize(
    "source",
    [
        hostile.concatenation(MAX_CHAIN - 2),
        hostile.branches(1500),
        hostile.adjacent_strings(MAX_ADJACENT_STRINGS),
        hostile.brackets(MAX_BRACKET_DEPTH, "[]"),
        hostile.chained(".a", MAX_CHAIN - 2),
        hostile.prefixed("lambda: ", MAX_CHAIN // 4),
        hostile.sending("table = [", *["    -mode.a + 1,"] * 2 * MAX_CHAIN, "]", "prompt = mode"),
    ],
    ids=["terms", "branches", "strings", "brackets", "attributes", "lambdas", "wide-but-shallow"],
)
def test_code_up_to_the_limits_is_followed(source: str, tmp_path: Path) -> None:
    analysis = analysed(tmp_path, source)
    assert (len(analysis.requests), analysis.problems) == (1, ())


@pytest.mark.parametrize(
    "statement",
    [
        'prompt += f"Rule at {time.time()}. "',
        'hand_over([{"role": "system", "content": f"You answer at {time.time()}."}, question])',
    ],
)
def test_hundreds_of_breakers_in_one_function_are_each_found(statement: str, tmp_path: Path) -> None:
    source = hostile.sending('prompt = ""', *[statement] * 400, before="import time\n")
    lines = [number for number, line in enumerate(source.splitlines(), 1) if "time.time()" in line]
    found = analysed(tmp_path, source).findings
    assert sorted(finding.place.line for finding in found if finding.rule == "volatile-prefix") == lines


def test_chains_in_nested_brackets_add_up(tmp_path: Path) -> None:
    chain = " + mode" * (MAX_CHAIN // 2)
    analysis = analysed(tmp_path, hostile.sending(f"prompt = ((mode{chain}){chain}){chain}"))
    assert [(problem.line, "limit" in problem.message) for problem in analysis.problems] == [(7, True)]


def test_a_file_past_the_limits_is_not_rewritten() -> None:
    content = hostile.chained(".strip()", 50_000).encode()
    assert rewrite(content, []) == (content, [])
