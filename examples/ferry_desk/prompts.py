"""The text that every conversation starts from."""

from datetime import datetime
from pathlib import Path

FOLDER = Path(__file__).parent / "prompt_files"
HANDBOOK = (FOLDER / "handbook.md").read_text(encoding="utf-8")


def cached(text):
    return {"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}


def desk_prompt():
    # The model needs the time to tell which sailings have already left.
    now = datetime.now().strftime("%A %d %B, %H:%M")
    return f"You work at the booking desk. It is {now}.\n\n{HANDBOOK}"
