"""Finds a project's root and the files in it that can bear on a request."""

import os
import stat
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from cachelint.model.places import Problem
from cachelint.project.errors import UserError
from cachelint.project.git import checkout_of, run_git
from cachelint.project.patterns import Matcher, matcher, setting_matcher
from cachelint.project.settings import OWN_FILE, PYPROJECT, Config, config_file_in

TEXT_SUFFIXES = (
    *(".j2", ".jinja", ".jinja2", ".tmpl", ".tpl", ".template", ".mustache", ".hbs", ".liquid"),
    *(".md", ".markdown", ".mdx", ".rst", ".txt", ".text", ".xml", ".prompt", ".prompty"),
)
SUFFIXES = (".py", ".ipynb", ".json", ".jsonl", ".ndjson", ".yaml", ".yml", ".toml", *TEXT_SUFFIXES)

# Named one by one, because a hidden folder such as .prompts may be part of the program.
_TOOL_FOLDERS = frozenset(
    {".git", ".hg", ".svn", ".jj", ".worktrees", ".idea", ".vscode", ".history", ".ipynb_checkpoints"}
    | {".venv", ".tox", ".nox", ".eggs", ".direnv", ".pixi", ".pyenv", "site-packages", "__pypackages__"}
    | {".cache", ".hypothesis", ".mypy_cache", ".pytest_cache", ".pytype", ".ruff_cache", "__pycache__"}
    | {"node_modules", ".next", ".nuxt", ".yarn", ".terraform", ".serverless", ".aws-sam"}
)
_TEST_FOLDERS = frozenset(
    {"test", "tests", "__tests__", "testdata", "test_data", "fixtures", "cassettes", "vcr_cassettes", "__snapshots__"}
)
_BUILD_FOLDERS = ("build", "dist")
_FOREIGN_FOLDER_SIGNS = frozenset({"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"})
_LOCK_FILES = frozenset({"package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "pylock.toml"})
_ROOT_SIGNS = (OWN_FILE, PYPROJECT, "setup.py", "setup.cfg", ".git")


class Found(NamedTuple):
    files: list[str]
    problems: list[Problem]


def find_root(paths: Sequence[str], read_settings: bool = True) -> str:
    """The folder that is analysed as a whole. `paths` are real, absolute paths; none means the working directory."""
    here = os.getcwd()
    start = os.path.commonpath([path if os.path.isdir(path) else os.path.dirname(path) for path in paths] or [here])
    candidates = list(_folders_up_from(start))
    for folder in candidates if read_settings else ():
        if config_file_in(folder):
            return folder
    for folder in candidates:
        if not _is_package(folder) and any(os.path.exists(os.path.join(folder, sign)) for sign in _ROOT_SIGNS):
            return folder
    if here in candidates[1:] and any(name.endswith(".py") for name in os.listdir(here)):
        return here
    packages = list(takewhile(_is_package, candidates))
    # What lies beside the package that the user is working in may be other projects.
    return packages[-1] if here in packages else candidates[min(len(packages), len(candidates) - 1)]


def relative(root: str, path: str) -> str:
    """`path` as the analysis spells it. The root itself is the empty string."""
    return "" if path == root else os.path.relpath(path, root).replace(os.sep, "/")


def is_within(path: str, named: Sequence[str]) -> bool:
    return any(not name or path == name or path.startswith(name + "/") for name in named)


def discover(root: str, config: Config, named: Sequence[str] = ()) -> Found:
    """The whole project, and the `named` files and folders even where a walk would skip them."""
    walk = _Walk(root, config)
    loose_files = _is_shared(root) and bool(named) and not any(os.path.isdir(os.path.join(root, n)) for n in named)
    walk.visit("", packages_only=loose_files)
    for name in named:
        path = os.path.join(root, name)
        if os.path.isdir(path):
            if name not in walk.visited:
                walk.visit(name)
        elif os.path.isfile(path):
            walk.files.add(name)
    return Found(sorted(walk.files), sorted(walk.problems))


def is_excluded(root: str, name: str, config: Config) -> bool:
    """Whether the settings or the built-in list keep a walk from reaching `name`."""
    skipped = any(_is_skipped_folder(part, config) for part in name.split("/"))
    top = name.partition("/")[0]
    skipped |= top in _BUILD_FOLDERS and not _is_package(os.path.join(root, top))
    return skipped or bool(setting_matcher(config.exclude)(name))


def _folders_up_from(folder: str) -> Iterator[str]:
    while True:
        yield folder
        parent = os.path.dirname(folder)
        if os.path.exists(os.path.join(folder, ".git")) or _is_shared(parent):
            return
        folder = parent


def _is_shared(folder: str) -> bool:
    """The home, temporary and top folders hold many projects and are none themselves."""
    is_top = os.path.dirname(folder) == folder
    is_temporary = os.path.isdir(folder) and bool(os.stat(folder).st_mode & stat.S_ISVTX)
    return is_top or is_temporary or folder == os.path.expanduser("~")


def _is_package(folder: str) -> bool:
    return os.path.basename(folder).isidentifier() and os.path.exists(os.path.join(folder, "__init__.py"))


def _is_skipped_folder(name: str, config: Config) -> bool:
    is_test = name in _TEST_FOLDERS and not config.include_tests
    return is_test or name in _TOOL_FOLDERS or name.endswith((".egg-info", ".dist-info"))


# The .gitignore files that apply to a folder, innermost first, each with the folder that it is in.
_IgnoreFiles = tuple[tuple[str, Matcher], ...]


class _Walk:
    def __init__(self, root: str, config: Config) -> None:
        self.root = root
        self.config = config
        self.excluded = setting_matcher(config.exclude)
        self.files: set[str] = set()
        self.visited: set[str] = set()
        self.problems: list[Problem] = []
        self.ignored_by_git: set[str] = set()

    def visit(self, top: str, packages_only: bool = False) -> None:
        # Naming an excluded folder asks for what is in it.
        excluded = matcher(()) if top and self.excluded(top + "/") else self.excluded
        pending: list[tuple[str, _IgnoreFiles, bool]] = [(top, (), False)]
        while pending:
            folder, ignore_files, git_answered = pending.pop()
            entries = self._entries(folder)
            if folder != top and (
                self._is_foreign(folder, entries) or (packages_only and "__init__.py" not in entries)
            ):
                continue
            self.visited.add(folder)
            prefix = folder + "/" if folder else ""
            if self.config.respect_gitignore:
                if folder == top or ".git" in entries:
                    git_answered = self._ask_git(prefix)
                if not git_answered and ".gitignore" in entries:
                    ignore_files = ((prefix, self._read_gitignore(entries[".gitignore"], prefix)), *ignore_files)
            for name, entry in entries.items():
                if entry.is_dir(follow_symlinks=False):
                    path = f"{prefix}{name}/"
                    if not (
                        _is_skipped_folder(name, self.config) or self._ignored(path, ignore_files) or excluded(path)
                    ):
                        pending.append((prefix + name, ignore_files, git_answered))
                elif name.lower().endswith(SUFFIXES) and name not in _LOCK_FILES and self._is_readable_file(entry):
                    path = prefix + name
                    if not (self._ignored(path, ignore_files) or excluded(path)):
                        self.files.add(path)

    def _entries(self, folder: str) -> dict[str, os.DirEntry[str]]:
        try:
            with os.scandir(os.path.join(self.root, folder)) as entries:
                return {entry.name: entry for entry in entries}
        except OSError as error:
            self.problems.append(Problem(folder, f"cannot list this folder: {error.strerror}"))
            return {}

    @staticmethod
    def _is_foreign(folder: str, entries: dict[str, os.DirEntry[str]]) -> bool:
        is_build_output = folder in _BUILD_FOLDERS and "__init__.py" not in entries
        return is_build_output or not _FOREIGN_FOLDER_SIGNS.isdisjoint(entries)

    def _is_readable_file(self, entry: os.DirEntry[str]) -> bool:
        if not entry.is_symlink():
            return entry.is_file()
        # Linked code would be reported twice. Linked text is only read when the program opens it by that name.
        target = os.path.realpath(entry.path)
        inside = target.startswith(os.path.join(self.root, ""))
        return inside and entry.name.endswith(TEXT_SUFFIXES) and os.path.isfile(target)

    def _ask_git(self, prefix: str) -> bool:
        """Only git knows the global ignore file, and which ignored files are tracked all the same."""
        folder = os.path.join(self.root, prefix)
        if not checkout_of(os.path.normpath(folder)):
            return False
        try:
            listing = run_git(folder, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        except UserError:
            return False
        self.ignored_by_git.update(prefix + name for name in os.fsdecode(listing).split("\0") if name)
        return True

    def _read_gitignore(self, entry: os.DirEntry[str], prefix: str) -> Matcher:
        if entry.is_file(follow_symlinks=False):
            try:
                with open(entry.path, encoding="utf-8-sig", errors="surrogateescape") as file:
                    return matcher(file.read().splitlines())
            except (OSError, UserError) as error:
                self.problems.append(Problem(prefix + entry.name, f"not applied: {error}"))
        return matcher(())

    def _ignored(self, path: str, ignore_files: _IgnoreFiles) -> bool:
        for prefix, matches in ignore_files:
            verdict = matches(path[len(prefix) :])
            if verdict is not None:
                return verdict
        return path in self.ignored_by_git
