"""The README and the docs show real output, and their links lead somewhere.

After a change to the output, `python tests/test_readme.py` rewrites the captures.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
CAPTURING = [README]
PAGES = [page for folder in (".", "docs", "examples", "rules/pages") for page in sorted((ROOT / folder).glob("*.md"))]

CAPTURE = re.compile(r"^(```console\n\$ cachelint (.*)\n)(?s:.*?)^```$", re.MULTILINE)
CODE = re.compile(r"^ *```.*?^ *```$", re.MULTILINE | re.DOTALL)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def read(page):
    return page.read_text(encoding="utf-8")


def output_of(arguments):
    """Without the closing summary, which has a remark on the age of the prices once they are old."""
    command = [sys.executable, "-m", "cachelint", *shlex.split(arguments), "--no-cache", "--color", "never"]
    done = subprocess.run(command, cwd=ROOT, env={**os.environ, "COLUMNS": "100"}, capture_output=True, check=False)
    body = done.stdout.decode().replace("\r\n", "\n").rpartition("\n\n")[0]
    assert done.returncode in (0, 1) and body, done.stderr
    return body + "\n"


def refreshed(text):
    return CAPTURE.sub(lambda found: f"{found[1]}{output_of(found[2])}```", text)


def links_in(page):
    prose = re.sub(r"`[^`\n]*`", "", CODE.sub("", read(page)))
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose) if "://" not in link]


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", CODE.sub("", read(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors_in(target))


@pytest.mark.parametrize("page", CAPTURING, ids=name_of)
def test_captures_are_real_output(page):
    assert CAPTURE.search(read(page))
    assert read(page) == refreshed(read(page)), "run python tests/test_readme.py"


@pytest.mark.parametrize("page", [page for page in PAGES if links_in(page)], ids=name_of)
def test_links_resolve(page):
    assert [link for link in links_in(page) if not resolves(link, page)] == []


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[.*?\]\((docs/.*?)\)", read(README), re.MULTILINE)
    assert sorted(listed) == [name_of(page) for page in sorted(ROOT.glob("docs/*.md"))]


def test_the_readme_and_ci_run_the_same_tests():
    assert re.search(r"\.venv/bin/(pytest.*)", read(README))[1] in read(ROOT / ".ci/run").splitlines()


if __name__ == "__main__":
    for page in CAPTURING:
        page.write_text(refreshed(read(page)), encoding="utf-8")
