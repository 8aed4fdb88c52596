"""The static verdict is true: the loss that a finding prices shows up in the bodies that the real SDKs send."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import wire
from click.testing import CliRunner
from programs import PROGRAMS, Program

from cachelint.cli.main import cachelint


def report(*arguments: str) -> dict:
    return json.loads(CliRunner().invoke(cachelint, [*arguments, "--format", "json"], catch_exceptions=False).stdout)


def both_verdicts(folder: Path, program: Program, source: str, processes: int) -> tuple[list[dict], float]:
    """The findings, and the dollars per 1,000 calls that the traffic wastes."""
    app, log = folder / "project" / "app.py", folder / "sent.jsonl"
    app.parent.mkdir(parents=True)
    app.write_text(source)
    settings = "".join(f"{key} = {value}\n" for key, value in program.traffic.items())
    app.with_name("cachelint.toml").write_text(f"[traffic]\n{settings}")
    findings = report("check", str(app.parent), "--no-cache")["findings"]

    if processes == 1:
        wire.run(app, log)
    else:
        for seed in range(processes):
            environment = {**os.environ, "PYTHONHASHSEED": str(seed)}
            subprocess.run([sys.executable, wire.__file__, app, log], env=environment, check=True)
    answers = sum("cachedContents" not in json.loads(line)["url"] for line in log.read_text().splitlines())
    return findings, 1000 * report("replay", str(log), "--isolated")["summary"]["wasted_usd"] / answers


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_loss_is_real_and_the_fix_ends_it(name, tmp_path):
    program = PROGRAMS[name]
    workers = program.traffic.get("workers", 1)
    findings, replayed = both_verdicts(tmp_path / "broken", program, program.source, workers)
    assert replayed > 1
    assert [finding["code"] for finding in findings] == [program.code]
    assert findings[0]["waste"]["usd_per_1k_calls"] == pytest.approx(replayed, rel=0.25)

    assert program.fix[0] in program.source
    fixed = program.source.replace(*program.fix)
    assert both_verdicts(tmp_path / "fixed", program, fixed, min(workers, 2)) == ([], pytest.approx(0, abs=0.01))
