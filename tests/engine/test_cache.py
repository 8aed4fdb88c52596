"""What the cache saves a run from doing, and that no state of it changes a result."""

import os
import shutil
import stat
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import hostile
import pytest

from cachelint.engine.analysis import analyse
from cachelint.model.findings import Analysis
from cachelint.project import stamps
from cachelint.project.cache import CacheFolder
from cachelint.project.settings import Settings

FILES = {
    "app.py": hostile.sending("prompt = intro() + open('rules.txt').read()", before="from prompts import intro\n"),
    "prompts.py": 'import time\n\n\ndef intro():\n    return f"It is {time.time()}."\n',
    "rules.txt": hostile.RULES,
    "other.py": hostile.clocked().replace("ask", "tell"),
    "maths.py": "def double(x):\n    return 2 * x\n",
}


class Project:
    def __init__(self, folder: Path) -> None:
        self.root, self.cache = folder / "project", folder / "caches" / "project"
        self.root.mkdir()
        self.units_done = 0
        for name, text in FILES.items():
            self.write(name, text)

    def write(self, name: str, text: str) -> None:
        (self.root / name).write_text(text)

    def run(self, settings: Settings = Settings(), **overrides: str) -> Analysis:  # noqa: B008
        """A cached run, which must agree with a cold one."""
        totals = [0]
        common = (str(self.root), os.listdir(self.root), settings)
        drafts = {f"{name}.py": text for name, text in overrides.items()}
        cached = analyse(*common, cache_dir=str(self.cache), overrides=drafts, progress=lambda _, n: totals.append(n))
        assert repr(cached) == repr(analyse(*common, cache_dir=None, overrides=drafts))
        self.units_done = totals[-1]
        return cached

    def command(self) -> list[str]:
        return [sys.executable, "-m", "cachelint", str(self.root), "--cache-dir", str(self.cache), "--format", "json"]

    def imports(self) -> set[str]:
        """The modules that a run of the command loads."""
        time.sleep(0.05)  # so that no file is too new for its stamp
        done = subprocess.run([sys.executable, "-v", *self.command()[1:]], capture_output=True, text=True)
        return {line.split("'")[1] for line in done.stderr.splitlines() if line.startswith("import '")}


@pytest.fixture
def project(tmp_path: Path) -> Project:
    project = Project(tmp_path)
    assert len(project.run().findings) >= 2
    return project


@pytest.mark.parametrize(
    ("name", "text", "redone"),
    [
        ("maths.py", "def triple(x):\n    return 3 * x\n", 0),
        ("new.py", "x = 1\n", 0),
        ("prompts.py", FILES["prompts.py"], 0),
        ("prompts.py", "# Words.\n\n" + FILES["prompts.py"].replace("():", "():  # now\n\n"), 0),
        ("prompts.py", 'def intro():\n    return "Hello."\n', 1),
        ("rules.txt", "Be brief.", 1),
        ("maths.py", "from app import ask\nask('a', 'b')\n", 1),
        ("other.py", "x = 1\n", 0),
    ],
    ids=["unrelated", "new-file", "touched", "comments", "callee", "prompt-file", "new-caller", "send-gone"],
)
def test_an_edit_redoes_only_what_it_can_change(project: Project, name: str, text: str, redone: int) -> None:
    project.write(name, text)
    project.run()
    assert project.units_done == redone


def test_a_comment_inside_an_inline_template_is_not_a_mere_move(project: Project) -> None:
    lines = [
        "prompt = jinja2.Template(",
        '    "Hello.\\n"',
        '    "{{ range(9) | random }} {{ now }}\\n"',
        '    "Bye.\\n"',
    ]
    for comment in ([], ["    # a note"]):
        ending = f').render(now=time.time()) + "{hostile.RULES}"'
        project.write(
            "other.py", hostile.sending(*lines[:2], *comment, *lines[2:], ending, before="import jinja2, time\n")
        )
        assert "other.py" in [finding.place.path for finding in project.run().findings]
    assert project.units_done == 1


def test_a_file_that_was_missed_is_noticed_when_it_comes(project: Project) -> None:
    before = project.run()
    (project.root / "prompts.py").unlink()
    assert project.run() != before
    project.write("prompts.py", FILES["prompts.py"])
    assert project.run() == before


def test_every_unit_that_shares_a_lookup_rests_on_it(project: Project) -> None:
    for name in ("first.py", "second.py"):
        project.write(name, hostile.sending("prompt = stamp() + RULES", before="from late import RULES, stamp\n"))
    before = project.run()
    project.write("late.py", f"from time import ctime as stamp\n\nRULES = {hostile.RULES!r}\n")

    added = {finding.send.path for finding in project.run().findings} - {one.send.path for one in before.findings}

    assert (added, project.units_done) == ({"first.py", "second.py"}, 2)


def test_an_edit_that_keeps_size_and_mtime_is_seen(project: Project) -> None:
    before, status = project.run(), os.stat(project.root / "prompts.py")
    project.write("prompts.py", FILES["prompts.py"].replace("{time.time()}", "(time.time())"))
    os.utime(project.root / "prompts.py", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert project.run() != before


def test_a_stamp_as_new_as_the_run_is_not_repeated(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    (tmp_path / "a.py").touch()
    written = os.stat(tmp_path / "a.py").st_ctime_ns

    def stamp_after(nanoseconds: int) -> dict[str, str]:
        monkeypatch.setattr(time, "time_ns", lambda: written + nanoseconds)
        return stamps.file_stamps(str(tmp_path), ["a.py"], {})

    assert stamp_after(1000) != stamp_after(2000)
    assert stamp_after(10**10) == stamp_after(10**11)


def test_a_run_during_which_a_file_changes_saves_nothing(tmp_path: Path) -> None:
    project = Project(tmp_path)

    def edit(done: int, total: int) -> None:
        project.write("prompts.py", "")

    analyse(str(project.root), list(FILES), Settings(), cache_dir=str(project.cache), progress=edit)
    assert not project.cache.exists()


def test_a_draft_does_not_displace_the_real_files(project: Project) -> None:
    time.sleep(0.05)
    before = project.run()
    assert project.run(prompts='def intro():\n    return "Hello."\n') != before
    project.write("maths.py", "")
    project.run()
    assert project.units_done == 0


def test_slow_imports_are_left_out_when_they_are_not_needed(tmp_path: Path) -> None:
    project = Project(tmp_path)
    slow = {"libcst", "cachelint.evaluate.evaluator", "cachelint.engine.memory"}
    assert slow <= project.imports()
    assert slow & project.imports() == set()
    project.write("rules.txt", "Be brief.")
    assert slow - project.imports() == {"libcst"}
    shutil.rmtree(project.cache)
    for name in ("app.py", "other.py"):
        (project.root / name).unlink()
    assert slow & project.imports() == {"cachelint.engine.memory"}


def _flip_a_digit(path: Path) -> None:
    status, content = path.stat(), path.read_bytes()
    at = content.rindex(b"1")
    path.write_bytes(content[:at] + b"2" + content[at + 1 :])
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def _copy_into_place(path: Path) -> None:
    """What a checkout or an archive can do: the same bytes, mode and mtime in another file."""
    os.replace(shutil.copy2(path, path.with_name("copy")), path)


DAMAGE: dict[str, Callable[[Path], object]] = {
    "truncated": lambda path: os.truncate(path, path.stat().st_size // 2),
    "foreign": lambda path: path.write_text('{"findings": []}'),
    "corrupt": _flip_a_digit,
    "copied": _copy_into_place,
    "a-folder": lambda path: (path.unlink(), path.mkdir()),
    "a-pipe": lambda path: (path.unlink(), os.mkfifo(path)),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_is_a_miss(project: Project, damage: str) -> None:
    for path in list(project.cache.glob("*.cache")):
        DAMAGE[damage](path)
    project.run()
    assert project.units_done == 2


def test_a_link_in_the_cache_is_replaced_and_not_written_through(project: Project, tmp_path: Path) -> None:
    victim = tmp_path / "victim"
    victim.write_text("precious")
    for path in list(project.cache.glob("*.cache")):
        path.unlink()
        path.symlink_to(victim)
    project.run()
    assert victim.read_text() == "precious"


def test_a_cache_that_cannot_be_written_changes_nothing(project: Project, monkeypatch: pytest.MonkeyPatch) -> None:
    def refuse(*_: object) -> None:
        raise PermissionError

    monkeypatch.setattr(os, "replace", refuse)  # the modes of a folder do not stop root
    names = set(os.listdir(project.cache))
    project.write("rules.txt", "Be brief.")
    project.run()
    project.run()
    assert (project.units_done, set(os.listdir(project.cache))) == (1, names)


def test_runs_may_share_a_cache_at_the_same_time(tmp_path: Path) -> None:
    project = Project(tmp_path)
    runs = [subprocess.Popen(project.command(), stdout=subprocess.PIPE) for _ in range(4)]
    reports = {run.communicate()[0] for run in runs}
    reports.add(subprocess.run(project.command(), capture_output=True).stdout)
    assert reports == {subprocess.run([*project.command(), "--no-cache"], capture_output=True).stdout}
    assert b"volatile-prefix" in reports.pop()


def test_the_cache_is_private_and_keeps_only_code_that_matters(project: Project) -> None:
    def held() -> bytes:
        return b"".join(path.read_bytes() for path in project.cache.iterdir())

    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in [project.cache, *project.cache.iterdir()]} == {0}
    assert b"It is" in held()
    assert b"double" not in held()
    project.write("other.py", "")
    project.write("prompts.py", "")
    project.run()
    assert b"It is" not in held()


def test_a_new_project_clears_out_old_caches_and_nothing_else(tmp_path: Path) -> None:
    for name in ("old", "recent", "old-with-other-files"):
        CacheFolder(str(tmp_path / name)).save("report", "key", b"")
    (tmp_path / "old-with-other-files" / "notes.txt").touch()
    (tmp_path / "old-and-empty").mkdir()
    for folder in tmp_path.glob("old*"):
        os.utime(folder, (0, 0))
    CacheFolder(str(tmp_path / "new")).save("report", "key", b"")
    assert sorted(os.listdir(tmp_path)) == ["new", "old-and-empty", "old-with-other-files", "recent"]
