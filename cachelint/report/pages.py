"""A rule's Markdown page in a terminal. Without colour it stays Markdown, byte for byte."""

import re

from cachelint.report.terminal import Terminal


def render_page(markdown: str, terminal: Terminal) -> str:
    if not terminal.colour:
        return markdown
    lines = []
    in_code = False
    for line in markdown.splitlines():
        if line.startswith("```"):
            in_code = not in_code
        elif in_code:
            lines.append("    " + terminal.paint(line, "green"))
        elif line.startswith("#"):
            lines.append(terminal.paint(line.lstrip("# "), bold=True))
        else:
            lines.append(re.sub(r"`([^`]+)`", lambda match: terminal.paint(match[1], "cyan"), line))
    return "\n".join(lines) + "\n"
