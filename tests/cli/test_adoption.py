"""Baselines, `--since`, the commit hook and the action: with real git and real pre-commit."""

import json
import os
import shutil
from pathlib import Path

import pytest
import yaml
from sample_apps import BROKEN, CLEAN, CLOCK_HELPER, OWN_CLOCK, STEADY_HELPER

ROOT = Path(__file__).parents[2]
FIRST_RELEASE_BASELINE = {
    "version": 1,
    "findings": [
        {
            "path": "prompts.py",
            "scope": "header",
            "rule": "volatile-prefix",
            "severity": "error",
            "fingerprint": "d61c478f81baf41bf540",
        }
    ],
}


def test_a_baseline_survives_moved_lines_and_lets_a_new_finding_through(project):
    project.write(BROKEN)
    assert "Wrote 1 finding to known.json" in project.run("--write-baseline", "known.json", status=0).stderr
    project.write({"prompts.py": "# moved down\n\n" + CLOCK_HELPER.replace("It is", "The time is")})
    assert "No new findings.\n1 finding in the baseline: $" in project.run("--baseline", "known.json", status=0).stdout
    project.write({"second.py": OWN_CLOCK})
    assert [finding["path"] for finding in project.report("--baseline", "known.json")["findings"]] == ["second.py"]


@pytest.mark.parametrize("option", ["--baseline=known.json", "--since=HEAD"])
@pytest.mark.parametrize(
    ("files", "is_new"),
    [
        ({"old.py": OWN_CLOCK.replace("def ask", "def answer")}, False),
        ({"new.py": OWN_CLOCK}, False),
        ({"old.py": STEADY_HELPER, "new.py": OWN_CLOCK}, False),
        ({"old.py": OWN_CLOCK, "new.py": OWN_CLOCK}, True),
        ({"old.py": OWN_CLOCK.replace("{datetime.now()}", "noon"), "new.py": OWN_CLOCK}, True),
        ({"old.py": OWN_CLOCK.replace("def ask", "def answer").replace("datetime.now", "time.time")}, True),
    ],
    ids=["renamed-function", "renamed-file", "moved-function", "copy", "repair-and-copy", "other-clock"],
)
def test_a_finding_is_followed_through_a_rename(project, option, files, is_new):
    project.commit({"old.py": OWN_CLOCK})
    project.run("--write-baseline", "known.json", status=0)
    (project.root / "old.py").unlink()
    project.write(files)
    output = project.run(option, status=int(is_new)).stdout
    assert is_new or not ("stale" in output or "gone" in output)


def test_a_stale_entry_is_reported(project):
    project.write({**BROKEN, "pyproject.toml": '[tool.cachelint]\nbaseline = "known.json"\n', "docs/a.md": ""})
    project.run("--write-baseline", "known.json", status=0)
    project.write({"prompts.py": STEADY_HELPER})
    assert "../prompts.py: stale baseline entry: volatile-prefix in header" in project.run(cwd="docs", status=0).stdout
    assert project.report("agent.py")["notices"] == []


def test_a_baseline_always_covers_the_whole_project(project):
    project.write({**BROKEN, "second.py": OWN_CLOCK})
    project.run("second.py", "--write-baseline", "known.json", status=0)
    assert [entry["path"] for entry in json.loads(project.read("known.json"))["findings"]] == [
        "prompts.py",
        "second.py",
    ]


def test_only_a_baseline_is_overwritten_by_one(project):
    project.write({**BROKEN, "known.json": "<<<<<<< HEAD\n" + json.dumps(FIRST_RELEASE_BASELINE)})
    assert "prompts.py: not a baseline" in project.run("--write-baseline", "prompts.py", status=2).stderr
    assert project.read("prompts.py") == CLOCK_HELPER
    project.run("--write-baseline", "known.json", status=0)
    assert json.loads(project.read("known.json")) == FIRST_RELEASE_BASELINE


def test_a_baseline_of_the_first_release_still_applies(project):
    project.write({**BROKEN, "known.json": json.dumps(FIRST_RELEASE_BASELINE)})
    assert project.report("--baseline", "known.json")["baselined"]["findings"] == 1


def test_a_finding_that_grew_more_severe_is_new(project):
    project.write({**BROKEN, "known.json": json.dumps(FIRST_RELEASE_BASELINE).replace('"error"', '"note"')})
    assert project.rules("--baseline", "known.json") == ["volatile-prefix"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("<<<<<<< HEAD", "not valid JSON"),
        ("[]", "not a baseline"),
        ('{"version": 2, "findings": []}', "needs a newer cachelint"),
        ('{"version": 1, "findings": [{"path": "a.py"}]}', 'finding 1 of the baseline has no "scope"'),
    ],
)
def test_a_bad_baseline_is_named_with_its_cause(project, content, message):
    project.write({**CLEAN, "known.json": content})
    error = project.run("--baseline", "known.json", status=2).stderr
    assert error.startswith("Error: known.json: ")
    assert message in error


def test_since_catches_a_helper_that_breaks_an_untouched_caller(project):
    project.commit({**CLEAN, "old.py": OWN_CLOCK})
    project.commit({"prompts.py": CLOCK_HELPER})
    report = project.report("--since", "HEAD~1")
    [finding] = report["findings"]
    assert finding["path"] == "prompts.py"
    assert report["since"]["change"]["usd_per_1k_calls"] == pytest.approx(finding["waste"]["usd_per_1k_calls"])
    assert "Change in waste since HEAD~1: +$" in project.run("--since", "HEAD~1", status=1).stdout
    summary = project.run("--since", "HEAD~1", "--calls-per-day", "500", "--format", "markdown", status=1).stdout
    assert summary.splitlines()[1].startswith("### Prompt-cache waste: +\\$")
    assert project.git("status", "--porcelain").stdout == ""


def test_since_credits_a_repair_and_a_deleted_file(project):
    project.commit({**BROKEN, "old.py": OWN_CLOCK})
    project.write({"prompts.py": STEADY_HELPER})
    (project.root / "old.py").unlink()
    output = project.run("--since", "HEAD", status=0).stdout
    assert "gone: prompts.py:5: volatile-prefix" in output
    assert "gone: old.py:" in output
    assert "Change in waste since HEAD: -$" in output


def test_since_follows_a_renamed_file_and_sees_an_untracked_one(project):
    project.commit({"service/pyproject.toml": "", "service/old.py": OWN_CLOCK})
    project.git("mv", "service/old.py", "service/renamed.py")
    assert "Change in waste since HEAD: $0 " in project.run("service", "--since", "HEAD", status=0).stdout
    project.write({"service/untracked.py": OWN_CLOCK})
    assert [f["path"] for f in project.report("--since", "HEAD", cwd="service")["findings"]] == ["untracked.py"]


def test_since_head_before_the_first_commit_takes_everything_as_new(project):
    project.write(BROKEN)
    project.git("init")
    project.git("add", ".")
    assert project.rules("--since", "HEAD") == ["volatile-prefix"]


@pytest.mark.parametrize("ref", ["nowhere", "--output=written"])
def test_since_rejects_what_is_no_commit(project, ref):
    project.commit(CLEAN)
    assert "cannot find the commit" in project.run(f"--since={ref}", status=2).stderr
    assert not (project.root / "written").exists()


def test_the_hook_sees_the_whole_project_whatever_is_staged(project):
    [hook] = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    config = {"repos": [{"repo": "local", "hooks": [{**hook, "language": "system"}]}]}
    project.commit({**CLEAN, ".pre-commit-config.yaml": yaml.safe_dump(config)})
    assert project.call("pre-commit", "validate-manifest", str(ROOT / ".pre-commit-hooks.yaml")).returncode == 0
    assert project.call("pre-commit", "install").returncode == 0

    project.write({"prompts.py": CLOCK_HELPER})
    blocked = project.git("commit", "-am", "add the time", check=False)
    assert blocked.returncode == 1
    assert "volatile-prefix" in blocked.stderr

    project.write({"notes.txt": "The edit to prompts.py is not staged, so it is not judged."})
    project.git("add", "notes.txt")
    assert "Passed" in project.git("commit", "-m", "add notes").stderr


def test_the_lint_step_of_the_action_fetches_the_base_of_a_shallow_clone(project, tmp_path):
    project.commit(CLEAN)
    base = project.git("rev-parse", "HEAD").stdout.strip()
    project.commit({"prompts.py": CLOCK_HELPER})
    project.git("clone", "--depth=1", project.root.as_uri(), "clone")
    installed = tmp_path / "runner/cachelint/bin/cachelint"
    installed.parent.mkdir(parents=True)
    os.symlink(shutil.which("cachelint", path=project.env["PATH"]), installed)
    [step] = [s for s in yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"] if s.get("id") == "lint"]
    runner = {"RUNNER_TEMP": str(tmp_path / "runner"), "GITHUB_OUTPUT": str(tmp_path / "outputs")}
    inputs = {"ARGS": "--calls-per-day\n100\n", "SINCE": base, "SARIF_FILE": "out.sarif"}

    done = project.call("bash", "-eo", "pipefail", "-c", step["run"], cwd="clone", **runner, **inputs)

    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("::error file=prompts.py")
    outputs = dict(line.split("=", 1) for line in (tmp_path / "outputs").read_text().splitlines())
    assert outputs["exit-code"] == "1"
    assert f"a month since {base[:12]}" in Path(outputs["summary-file"]).read_text()
    assert len(json.loads(project.read("clone/out.sarif"))["runs"][0]["results"]) == 1
