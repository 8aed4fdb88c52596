"""File patterns in the syntax of .gitignore."""

from collections.abc import Callable, Iterable

lazy from pathspec import GitIgnoreSpec

from cachelint.project.errors import UserError

# True when a path is matched, False when a `!` pattern takes it back, None when no pattern speaks of it.
Matcher = Callable[[str], bool | None]


def matcher(patterns: Iterable[str]) -> Matcher:
    """Paths are relative, with forward slashes; a folder's ends in one."""
    patterns = list(patterns)
    if not patterns:
        return lambda path: None

    try:
        spec = GitIgnoreSpec.from_lines(patterns)
    except ValueError as error:
        raise UserError(f"bad file pattern: {error}") from error
    return lambda path: spec.check_file(path).include


def setting_matcher(patterns: Iterable[str]) -> Matcher:
    """For patterns typed into settings, where `./src` is a natural spelling of `/src`."""
    return matcher(pattern[1:] if pattern.startswith("./") else pattern for pattern in patterns)
