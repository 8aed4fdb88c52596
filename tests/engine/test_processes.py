"""Worker processes, what happens when they or their parent die, and faults in the analysis itself."""

import gc
import logging
import os
import signal
import subprocess
import sys
from pathlib import Path

import hostile
import pytest

from cachelint.engine import worker
from cachelint.engine.analysis import analyse, layouts
from cachelint.engine.pool import Job, Pool
from cachelint.model.findings import Analysis
from cachelint.project.settings import Settings
from cachelint.requests.tracing import Tracer

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")

NAMES = ["a.py", "b.py", "c.py"]
WAITING_POOL = """
import os, sys, time
from cachelint.engine.pool import Job, Pool

def wait(task):
    os.write(1, b"started\\n")
    time.sleep(float(sys.argv[1]))

try:
    with Pool(Job(wait, wait), range(10_000), 2) as pool:
        list(pool.outcomes())
except KeyboardInterrupt:
    sys.exit(130)
"""


@pytest.fixture
def root(tmp_path: Path) -> Path:
    for name in NAMES:
        (tmp_path / name).write_text(hostile.clocked())
    return tmp_path


def run(root: Path, processes: int) -> Analysis:
    return analyse(str(root), NAMES, Settings(), cache_dir=str(root / "cache"), processes=processes)


def paths(analysis: Analysis) -> list[str]:
    return sorted(finding.place.path for finding in analysis.findings)


def test_tasks_are_shared_among_other_processes() -> None:
    with Pool(Job(lambda task: (task, os.getpid()), lambda task: (task, 0)), range(9), 3) as pool:
        outcomes = dict(pool.outcomes())
    assert sorted(outcomes) == list(range(9))
    assert len(set(outcomes.values()) - {0, os.getpid()}) == 3


def test_an_error_in_a_process_is_raised_in_the_parent() -> None:
    with pytest.raises(ZeroDivisionError), Pool(Job(lambda task: 1 / task, float), [1, 0], 2) as pool:
        list(pool.outcomes())


@pytest.mark.parametrize("deaths", [1, 2])
def test_a_killed_worker_is_replaced_once(root: Path, deaths: int, monkeypatch: pytest.MonkeyPatch) -> None:
    usual, log = worker.Worker.run, root / "deaths"
    log.touch()

    def die(self: worker.Worker, path: str) -> object:
        if path == "b.py" and len(log.read_text()) < deaths:
            log.write_text(log.read_text() + "x")
            os.kill(os.getpid(), signal.SIGKILL)
        return usual(self, path)

    monkeypatch.setattr(worker.Worker, "run", die)
    analysis = run(root, 2)
    assert [problem.path for problem in analysis.problems] == ["b.py"] * (deaths - 1)
    assert paths(analysis) == (NAMES if deaths == 1 else ["a.py", "c.py"])
    assert paths(run(root, 2)) == NAMES
    with pytest.raises(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)


@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_no_process_outlives_the_run(ending: str) -> None:
    seconds = 600 if ending == "SIGINT" or sys.platform == "linux" else 0.05  # elsewhere a worker ends its task first
    number = getattr(signal, ending)
    command = [sys.executable, "-c", WAITING_POOL, str(seconds)]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as parent:
        assert parent.stdout
        assert parent.stdout.readline() == b"started\n"
        # A terminal sends Ctrl-C to the whole group.
        (os.killpg if ending == "SIGINT" else os.kill)(parent.pid, number)
        _, errors = parent.communicate(timeout=60)  # returns once no process holds the pipes
    assert (errors, parent.returncode) == (b"", 130 if ending == "SIGINT" else -number)


@pytest.mark.parametrize("fork", ["missing", "failing"])
def test_the_work_is_done_without_fork(root: Path, fork: str, monkeypatch: pytest.MonkeyPatch) -> None:
    def refuse() -> int:
        raise BlockingIOError

    monkeypatch.delattr(os, "fork") if fork == "missing" else monkeypatch.setattr(os, "fork", refuse)
    assert paths(run(root, 2)) == NAMES


def test_layouts_are_the_same_from_many_processes(root: Path) -> None:
    one, many = (layouts(str(root), NAMES, Settings(), cache_dir=None, processes=count)[0] for count in (1, 2))
    assert [request.place.path for request in many] == NAMES
    assert repr(one) == repr(many)


def test_the_interpreter_is_left_as_it_was(root: Path) -> None:
    limit = sys.getrecursionlimit()
    run(root, 1)
    assert (gc.isenabled(), gc.get_freeze_count(), sys.getrecursionlimit()) == (True, 0, limit)


@pytest.mark.parametrize(("owner", "name"), [(Tracer, "trace"), (worker, "findings_of")])
def test_a_fault_at_one_request_is_reported_and_the_others_go_on(
    root: Path, owner: object, name: str, monkeypatch: pytest.MonkeyPatch, caplog: pytest.LogCaptureFixture
) -> None:
    first = hostile.clocked()
    (root / "a.py").write_text(first + first.replace("ask", "tell"))
    usual, calls = getattr(owner, name), []

    def fail_once(*arguments: object) -> object:
        calls.append(arguments)
        if len(calls) == 1:
            raise KeyError("a secret")
        return usual(*arguments)

    monkeypatch.setattr(owner, name, fail_once)
    with caplog.at_level(logging.DEBUG, "cachelint"):
        analysis = run(root, 1)

    (problem,) = analysis.problems
    assert (problem.path, problem.line) == ("a.py", 9)
    assert problem.message.startswith("internal error (KeyError in fail_once")
    assert "secret" not in problem.message
    assert paths(analysis) == NAMES
    assert "Traceback" in caplog.text
