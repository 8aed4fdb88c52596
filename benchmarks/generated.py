"""Projects and request logs of any size, for the speed benchmark."""

import json
from pathlib import Path

MODULES_PER_SERVICE = 12
FUNCTIONS_PER_MODULE = 15
RULES = "Answer questions about orders, deliveries and refunds, in short plain sentences. " * 80

_FUNCTION = '''
def total_{name}(rows, limit={number}):
    """The sum of the rows that are still open."""
    kept = [row for row in rows if row.state == "open" and row.amount < limit]
    if not kept:
        return {{"total": 0, "rows": []}}  # nothing to add
    for index, row in enumerate(kept):
        row.label = f"{{index}}: {{row.name}}"
    return {{"total": sum(row.amount for row in kept), "rows": kept}}

'''
_PROMPTS = """import json

RULES = "{rules}"


def build_prompt_{number}(regions):
    return "Regions: " + ", ".join(set(["north", "south", "east"])) + json.dumps(regions) + RULES
"""
_AGENT = """import anthropic

from service{number}.prompts import build_prompt_{number}


class Agent{number}:
    def __init__(self, regions):
        self.client = anthropic.Anthropic()
        self.regions = regions

    def reply_{number}(self, question):
        system = build_prompt_{number}(self.regions)
        return self.client.messages.create(
            model="claude-sonnet-4-5",
            max_tokens=500,
            system=[{{"type": "text", "text": system, "cache_control": {{"type": "ephemeral"}}}}],
            messages=[{{"role": "user", "content": question}}],
        )


def serve_{number}(questions):
    agent = Agent{number}(["coast", "hills"])
    return [agent.reply_{number}(question) for question in questions]
"""


def write_project(root: Path, services: int, with_requests: bool = True) -> None:
    """Each service has about 1,800 lines, and one request with a defect that `--fix` can repair."""
    for number in range(services):
        package = root / f"service{number}"
        package.mkdir(parents=True)
        (package / "__init__.py").touch()
        for module in range(MODULES_PER_SERVICE):
            functions = (_FUNCTION.format(name=f"{number}_{module}_{n}", number=n) for n in range(FUNCTIONS_PER_MODULE))
            (package / f"ledger{module}.py").write_text("".join(functions))
        if with_requests:
            (package / "prompts.py").write_text(_PROMPTS.format(number=number, rules=RULES))
            (package / "agent.py").write_text(_AGENT.format(number=number))


def write_log(path: Path, calls: int) -> None:
    """Conversations of ten turns."""
    system = [{"type": "text", "text": RULES, "cache_control": {"type": "ephemeral"}}]
    with path.open("w") as file:
        for call in range(calls):
            conversation, turn = divmod(call, 10)
            messages = [
                {"role": ("user", "assistant")[n % 2], "content": f"Message {n} about order {conversation}."}
                for n in range(2 * turn + 1)
            ]
            request = {"model": "claude-sonnet-4-5", "max_tokens": 500, "system": system, "messages": messages}
            print(json.dumps({"timestamp": 1_800_000_000 + 5 * call, "request": request}), file=file)
