"""A scratch project, and the installed command run in it."""

import json
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

_INHERITED = ("GIT_", "GITHUB_", "CACHELINT_", "PRE_COMMIT", "NO_COLOR", "FORCE_COLOR", "COLUMNS")


class Project:
    def __init__(self, root: Path) -> None:
        self.root = root
        root.mkdir()
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(_INHERITED)} | {
            "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"],
            "XDG_CACHE_HOME": str(root.parent / "user-cache"),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "PYTHONUTF8": "1",
        }

    def write(self, files: dict[str, str]) -> None:
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text, encoding="utf-8")

    def read(self, name: str) -> str:
        return (self.root / name).read_text(encoding="utf-8")

    def call(self, *command: str, cwd: str = "", stdin: str = "", **env: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command, cwd=self.root / cwd, env=self.env | env, input=stdin, capture_output=True, encoding="utf-8"
        )

    def run(self, *arguments: str, status: int, **options: str) -> subprocess.CompletedProcess[str]:
        done = self.call("cachelint", *arguments, **options)
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    def report(self, *arguments: str, **options: str) -> dict:
        return json.loads(self.run(*arguments, "--format", "json", "--exit-zero", status=0, **options).stdout)

    def rules(self, *arguments: str, **options: str) -> list[str]:
        """The rules of the errors and warnings."""
        findings = self.report(*arguments, **options)["findings"]
        return sorted(finding["rule"] for finding in findings if finding["severity"] != "note")

    def git(self, *arguments: str, check: bool = True, **options: str) -> subprocess.CompletedProcess[str]:
        if not shutil.which("git"):
            pytest.skip("git is not installed")
        done = self.call("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *arguments, **options)
        assert not (check and done.returncode), done.stdout + done.stderr
        return done

    def commit(self, files: dict[str, str]) -> None:
        self.write(files)
        self.git("init")
        self.git("add", ".")
        self.git("commit", "-m", "change")


@pytest.fixture
def project(tmp_path: Path) -> Project:
    return Project(tmp_path.resolve() / "project")
