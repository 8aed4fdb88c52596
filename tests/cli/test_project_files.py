"""Which folder is the project, which files are read, and how settings are checked."""

import json
import os

import pytest

from cachelint.engine.selection import Selection
from cachelint.project.discovery import discover, find_root
from cachelint.project.errors import UserError
from cachelint.project.settings import Config, load_config


def found(project, named=(), **config):
    return discover(str(project.root), Config(**config), named).files


def touch(project, *names):
    project.write(dict.fromkeys(names, ""))


def test_what_is_not_the_program_is_skipped(project):
    kept = [".prompts/system.md", "app/build/steps.py", "app/main.py", "app/run.ipynb", "batch.jsonl"]
    touch(project, *kept, "logo.png", "package-lock.json", "node_modules/a/b.json", ".tox/x.py", "build/lib/main.py")
    touch(project, "env/pyvenv.cfg", "env/lib/x.py", "tests/test_a.py", "app/cassettes/a.yaml")
    assert found(project) == kept
    assert "tests/test_a.py" in found(project, include_tests=True)


def test_a_named_path_is_read_though_a_walk_would_skip_it(project):
    touch(project, "tests/test_a.py", "tests/fixtures/a.json", "old/a.py", "old/b.py", "gen/a.py")
    assert found(project, ["tests", "old/a.py", "gen"], exclude=["old", "./gen/"]) == [
        "gen/a.py",
        "old/a.py",
        "tests/test_a.py",
    ]


@pytest.mark.parametrize("in_git", [True, False])
def test_gitignore_is_honoured_with_or_without_git(project, in_git):
    if in_git:
        project.git("init")
    project.write({".gitignore": "*.json\n/out/\n", "app/.gitignore": "!prompt.json\nlocal.py\n"})
    touch(project, "a.json", "out/a.py", "app/out/a.py", "app/prompt.json", "app/local.py", "local.py")
    assert found(project) == ["app/out/a.py", "app/prompt.json", "local.py"]
    assert len(found(project, respect_gitignore=False)) == 6


def test_git_knows_about_tracked_files_and_private_excludes(project):
    project.commit({"prompt.json": "{}"})
    project.write({".gitignore": "*.json\n", ".git/info/exclude": "scratch.py\n", "scratch.py": "", "other.json": ""})
    assert found(project) == ["prompt.json"]


def test_links_and_pipes_are_survived(project, tmp_path):
    touch(project, "app/main.py", "app/system.md")
    (tmp_path / "outside.md").write_text("private")
    links = {"loop": ".", "self.md": "self.md", "out.md": tmp_path / "outside.md", "up": tmp_path}
    for name, target in {**links, "alias.md": "app/system.md", "alias.py": "app/main.py"}.items():
        (project.root / name).symlink_to(target)
    os.mkfifo(project.root / "pipe.py")
    os.mkfifo(project.root / ".gitignore")
    assert found(project) == ["alias.md", "app/main.py", "app/system.md"]


@pytest.mark.parametrize(("name", "cwd"), [("bot", "bot"), ("bot", "bot/inner"), ("bot-1.0", "")])
def test_the_projects_beside_a_lone_package_are_not_read(project, monkeypatch, name, cwd):
    project.write({f"{name}/__init__.py": "", f"{name}/inner/__init__.py": "", "other/app.py": ""})
    monkeypatch.chdir(project.root / cwd)
    assert find_root([] if cwd else [str(project.root / name)]) == str(project.root / name)


@pytest.mark.parametrize(
    ("files", "start", "root"),
    [
        ({"pyproject.toml": "", "src/app/a.py": ""}, "src/app/a.py", ""),
        ({"pyproject.toml": "[tool.cachelint]", "api/pyproject.toml": ""}, "api", ""),
        ({"pyproject.toml": "", "api/pyproject.toml": ""}, "api", "api"),
        ({"cachelint.toml": "", "api/.git/HEAD": ""}, "api", "api"),
        ({"main.py": "", "prompts/a.py": ""}, "prompts/a.py", ""),
        ({"one/app/__init__.py": "", "two/b.py": ""}, "one/app", "one"),
    ],
)
def test_the_root(project, monkeypatch, files, start, root):
    project.write(files)
    monkeypatch.chdir(project.root)
    assert find_root([str(project.root / start)]) == str(project.root / root)


def test_a_repository_of_dotfiles_does_not_make_home_the_project(project, monkeypatch, tmp_path):
    project.git("init", str(tmp_path))
    monkeypatch.setenv("HOME", str(tmp_path))
    assert find_root([str(project.root)]) == str(project.root)


def test_a_loose_file_in_the_home_folder_brings_in_only_its_neighbours(project, monkeypatch):
    touch(project, "bot.py", "prompts.py", "helpers/__init__.py", "Downloads/other.py")
    monkeypatch.setenv("HOME", str(project.root))
    assert found(project, ["bot.py"]) == ["bot.py", "helpers/__init__.py", "prompts.py"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("ignor = []", "unknown setting 'ignor'. Did you mean 'ignore'?"),
        ('select = "CL1"', "'select' must be a list, not 'CL1'"),
        ('fail-on = "warn"', "Did you mean 'warning'?"),
        ("traffic.calls_per_day = 5", "unknown setting 'traffic.calls_per_day'. Did you mean 'calls-per-day'?"),
        ('traffic.calls-per-day = "1,000"', "'traffic.calls-per-day' must be a number"),
        ('traffic.gap = "5 min"', "'traffic.gap' cannot be '5 min'. The usual time between calls: seconds, or text"),
        ("max-waste = -1", "'max-waste': -1 is less than"),
        ("max-waste = nan", "no setting takes"),
        ("select = [", "not valid TOML"),
    ],
)
def test_a_bad_setting_names_the_file_and_the_cause(project, table, message):
    project.write({"pyproject.toml": f"[tool.cachelint]\n{table}\n"})
    with pytest.raises(UserError, match=r"pyproject\.toml: ") as caught:
        load_config(str(project.root / "pyproject.toml"))
    assert message in str(caught.value)


def test_settings_are_checked_again_when_they_change(project, tmp_path):
    path, cache = str(project.root / "cachelint.toml"), str(tmp_path / "cache")
    project.write({"cachelint.toml": 'model = "gpt-5.4"'})
    assert load_config(path, cache).settings.model == load_config(path, cache).settings.model == "gpt-5.4"
    project.write({"cachelint.toml": 'modle = "gpt-5.4"'})
    with pytest.raises(UserError, match="Did you mean 'model'"):
        load_config(path, cache)


@pytest.mark.parametrize(
    ("config", "flags", "codes"),
    [
        ({"select": ["CL4"], "ignore": ["cold-fan-out"]}, {}, {"CL401", "CL402"}),
        ({"select": ["CL101"], "ignore": ["CL1"]}, {}, {"CL101"}),
        ({"select": ["CL101"], "ignore": ["volatile-prefix"]}, {}, set()),
        ({"ignore": ["CL101"]}, {"select": ["cl101"]}, {"CL101"}),
        ({"select": ["CL3"]}, {"extend_select": ["CL101"], "ignore": ["CL302"]}, {"CL101", "CL301"}),
        ({"ignore": ["ALL"], "extend_select": ["CL3"]}, {}, {"CL301", "CL302"}),
    ],
)
def test_selection(config, flags, codes):
    assert Selection(Config(**config), **flags).codes == codes


@pytest.mark.parametrize("name", ["batch.jsonl", "batch.ndjson"])
def test_a_batch_is_read_under_either_suffix(project, name):
    messages = [{"role": "system", "content": "Sort each message into a queue."}, {"role": "user", "content": "Hello"}]
    project.write({name: json.dumps({"custom_id": "1", "body": {"model": "gpt-5.5", "messages": messages}}) + "\n"})
    assert [request["path"] for request in project.report()["requests"]] == [name]
