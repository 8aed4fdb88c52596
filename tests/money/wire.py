"""Runs a program on the real SDKs with their transports replaced, and logs what it sends.

Time is simulated: a sleep moves the clock, and a call made without one comes 30 seconds after the last.
Calls made from worker threads all start at the same moment.
"""

import json
import os
import random
import runpy
import string
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

GAP = 30
REPLY_WORDS = 250
CREDENTIALS = ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"]


def tickets(count: int) -> Iterator[str]:
    """What the programs import from `helpdesk`: texts of 200 words that never repeat."""
    for _ in range(count):
        yield " ".join("".join(random.choices(string.ascii_lowercase, k=5)) for _ in range(200))


class Wire:
    def __init__(self, log: Path) -> None:
        self.log = log
        lines = log.read_text().splitlines() if log.exists() else []
        self.calls = len(lines)
        self.clock = json.loads(lines[-1])["timestamp"] if lines else 1_800_000_000
        self.slept = 0.0
        self.lock = threading.Lock()

    def sleep(self, seconds: float) -> None:
        self.slept += seconds

    def answer(self, url: str, content: bytes) -> bytes:
        with self.lock, self.log.open("a") as log:
            if self.slept or threading.current_thread() is threading.main_thread():
                self.clock, self.slept = self.clock + (self.slept or GAP), 0
            self.calls += 1
            print(json.dumps({"url": url, "timestamp": self.clock, "request": json.loads(content)}), file=log)
            text = " ".join([chr(97 + self.calls % 26) + chr(97 + self.calls // 26) + "ord"] * REPLY_WORDS)
        # One reply in the shape of every API.
        message = {"role": "assistant", "content": text}
        reply = {
            "name": "cachedContents/one",
            "content": [{"type": "text", "text": text}],
            "choices": [{"index": 0, "message": message}],
            "candidates": [{"content": {"role": "model", "parts": [{"text": text}]}}],
            "output": {"message": {**message, "content": [{"text": text}]}},
        }
        return json.dumps(reply).encode()

    def through_httpx(self, request):
        import httpx2

        content = self.answer(str(request.url), request.read())
        return httpx2.Response(200, content=content, headers={"content-type": "application/json"})

    def through_botocore(self, request):
        from botocore.awsrequest import AWSResponse

        content = self.answer(request.url, request.body)
        return AWSResponse(request.url, 200, {}, SimpleNamespace(stream=lambda: [content]))


def run(program: Path, log: Path) -> None:
    wire = Wire(log)
    environment = {"AWS_DEFAULT_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true"}
    with ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, dict.fromkeys(CREDENTIALS, "unused") | environment, clear=True))
        stack.enter_context(patch("socket.socket.connect", side_effect=AssertionError("the network was used")))
        stack.enter_context(patch("time.sleep", wire.sleep))
        sys.modules["helpdesk"] = SimpleNamespace(tickets=tickets)
        stack.callback(sys.modules.pop, "helpdesk")
        if "boto3" in program.read_text():
            stack.enter_context(patch("botocore.httpsession.URLLib3Session.send", wire.through_botocore))
        else:
            stack.enter_context(patch("httpx2.HTTPTransport.handle_request", wire.through_httpx))
        runpy.run_path(str(program), run_name="__main__")


if __name__ == "__main__":
    run(*map(Path, sys.argv[1:]))
