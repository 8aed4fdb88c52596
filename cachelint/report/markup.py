"""Keeps text from a project or a log from being read as Markdown."""

import re


def prose(text: str) -> str:
    """Keeps `code spans`, inside which nothing is markup, and escapes everything else."""
    parts = re.split(r"(?<!`)(`[^`]+`)(?!`)", text)
    return "".join(part if index % 2 else plain(part) for index, part in enumerate(parts))


def plain(text: str) -> str:
    escaped = re.sub(r"[\\`*_\[\]<>|#~&$]|://|(?<=www)\.", lambda match: "\\" + match[0], text)
    return escaped.replace("@", "@&#8203;")  # a backslash does not stop a mention
