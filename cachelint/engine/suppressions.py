"""Comments of the form `# cachelint: ignore[rule-name] reason`."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple
lazy import tokenize

from cachelint.engine.selection import EVERY_RULE, codes_of, unknown_rule
from cachelint.model.findings import Finding
from cachelint.model.places import Problem
from cachelint.project.sources import PYTHON_SUFFIXES, is_python
from cachelint.project.workspace import Texts, Workspace

_SIGN = "cachelint:"
_DIRECTIVE = re.compile(r"(?:#|<!--)[-\s]*cachelint:\s*(?:ignore\s*\[([^\]]*)\])?")
# Searched for unused comments. Prose is not, since it may only be describing them.
_AUDITED = (*PYTHON_SUFFIXES, ".yaml", ".yml", ".toml", ".j2", ".jinja", ".jinja2")
_LARGEST_AUDITED_FILE = 2_000_000


class _Comment(NamedTuple):
    text: str
    line: int
    first: int  # the first and last lines that it covers
    last: int


class _Suppression(NamedTuple):
    path: str
    comment: _Comment
    rule: str
    codes: tuple[str, ...]


class Suppressed(NamedTuple):
    kept: list[Finding]
    silenced: list[Finding]
    mistakes: list[Problem]  # comments that are unused, malformed or name no rule


def suppress(findings: Sequence[Finding], workspace: Workspace, texts: Texts) -> Suppressed:
    paths = {path for path in workspace.files if path.lower().endswith(_AUDITED) and workspace.is_named(path)}
    paths = {path for path in paths if path in workspace.overrides or _holds_sign(workspace.root, path)}
    for finding in findings:
        paths.update(paths_of(finding))

    result = Suppressed([], [], [])
    suppressions = [found for path in sorted(paths) for found in _read(path, texts.lines(path), result.mistakes)]
    by_line: dict[tuple[str, int], list[_Suppression]] = {}
    for suppression in suppressions:
        for line in range(suppression.comment.first, suppression.comment.last + 1):
            by_line.setdefault((suppression.path, line), []).append(suppression)
    used: set[_Suppression] = set()
    for finding in findings:
        covering = [one for line in _lines_of(finding) for one in by_line.get(line, ()) if finding.code in one.codes]
        used.update(covering)
        (result.silenced if covering else result.kept).append(finding)
    result.mistakes.extend(
        Problem(unused.path, f"unused suppression: no {unused.rule} finding passes here", unused.comment.line)
        for unused in suppressions
        if unused not in used
    )
    result.mistakes.sort()
    return result


def _lines_of(finding: Finding) -> Iterator[tuple[str, int]]:
    """Where a comment speaks for a finding."""
    own = finding.place
    yield from ((own.path, line) for line in range(own.line, own.end_line + 1))
    # A comment on one argument of a long send speaks for that argument, not for all that is sent there.
    for place in (finding.send, *(step.place for step in finding.trace)):
        yield from ((place.path, place.line), (place.path, place.end_line))


def paths_of(finding: Finding) -> set[str]:
    return {finding.place.path, finding.send.path, *(step.place.path for step in finding.trace)}


def _holds_sign(root: str, path: str) -> bool:
    """Bytes are searched, not text: this runs on every file of the project, even when all else is cached."""
    try:
        descriptor = os.open(f"{root}/{path}", os.O_RDONLY)
    except OSError:
        return False
    try:
        return _SIGN.encode() in os.read(descriptor, min(os.fstat(descriptor).st_size, _LARGEST_AUDITED_FILE))
    finally:
        os.close(descriptor)


def _read(path: str, lines: list[str], mistakes: list[Problem]) -> Iterator[_Suppression]:
    signed = [number for number, line in enumerate(lines, 1) if _SIGN in line]
    if not signed or path.lower().endswith((".json", ".jsonl", ".ndjson")):
        return
    comments = _python_comments(lines, signed[-1]) if is_python(path) else _line_comments(lines, signed)
    for comment in comments:
        for directive in _DIRECTIVE.finditer(comment.text):
            rules = [rule.strip() for rule in (directive[1] or "").split(",") if rule.strip()]
            if not rules or EVERY_RULE in map(str.upper, rules):
                message = "a suppression names its rule: `# cachelint: ignore[rule-name] reason`"
                mistakes.append(Problem(path, message, comment.line))
                continue
            for rule in rules:
                if codes := codes_of(rule):
                    yield _Suppression(path, comment, rule, tuple(codes))
                else:
                    mistakes.append(Problem(path, f"suppression of {unknown_rule(rule)}", comment.line))


def _python_comments(lines: list[str], last_signed: int) -> Iterator[_Comment]:
    """A comment after code covers that line. One on its own covers the next statement, or line within brackets."""
    waiting: list[tuple[tokenize.TokenInfo, bool]] = []  # each with whether it covers a whole statement
    code_start = 0  # where the code of this line began, which a string can put several lines up
    in_statement = False
    # Indentation is dropped, as it says nothing about comments and a notebook's need not be consistent.
    unindented = (line.lstrip() + "\n" for line in lines)
    try:
        for token in tokenize.generate_tokens(lambda: next(unindented, "")):
            line = token.start[0]
            if token.type == tokenize.COMMENT:
                if _SIGN in token.string and code_start:
                    yield _Comment(token.string, line, code_start, line)
                elif _SIGN in token.string:
                    waiting.append((token, not in_statement))
            elif token.type not in (tokenize.NL, tokenize.NEWLINE):
                code_start, in_statement = code_start or line, True
            elif code_start or token.type == tokenize.NEWLINE:
                code_start, in_statement = 0, token.type == tokenize.NL
                ended = [comment for comment, whole in waiting if not (whole and in_statement)]
                yield from (_Comment(comment.string, comment.start[0], comment.start[0], line) for comment in ended)
                waiting = [entry for entry in waiting if entry[0] not in ended]
                if line >= last_signed and not waiting:
                    return
    except tokenize.TokenError, SyntaxError:
        return  # the analysis reports a file that does not parse
    yield from (_Comment(comment.string, *[comment.start[0]] * 3) for comment, _ in waiting)


def _line_comments(lines: list[str], signed: list[int]) -> Iterator[_Comment]:
    """In YAML, TOML and templates a comment covers its line, or the next, and what is indented below that."""
    for number in signed:
        text = lines[number - 1]
        stands_alone = text.lstrip().startswith(("#", "{#", "<!--"))
        last = min(number + stands_alone, len(lines))
        depth = _indent(lines[last - 1])
        while last < len(lines) and (not lines[last].strip() or _indent(lines[last]) > depth):
            last += 1
        yield _Comment(text, number, _start_of_string(lines, number), last)


def _start_of_string(lines: list[str], number: int) -> int:
    """The line on which a multi-line TOML string starts, if it ends on this one."""
    for quotes in ('"""', "'''"):
        edges = [at for at, line in enumerate(lines[:number], 1) if line.count(quotes) % 2]
        if len(edges) % 2 == 0 and edges[-1:] == [number]:
            return edges[-2]
    return number


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
