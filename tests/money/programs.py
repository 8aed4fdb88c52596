"""A small program for each rule that claims a loss, and the edit that repairs it.

CL201 and CL202 have none: their price is caching that the provider refuses, which no traffic can show.
"""

from collections.abc import Mapping
from textwrap import dedent
from typing import NamedTuple

from builders import prose

PRELUDE = f'''\
import json
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

from helpdesk import tickets

POLICY = """{prose(6000)}"""
MARK = {{"type": "ephemeral"}}
'''
CLAUDE = "import anthropic\n\nclient = anthropic.Anthropic()\n"
GPT = "import openai\n\nclient = openai.OpenAI()\n"
GEMINI = "from google import genai\n\nclient = genai.Client()\n"
BEDROCK = 'import boto3\n\nclient = boto3.client("bedrock-runtime")\n'

CONVERSATIONS = {"turns": 12, "turn-tokens": 500, "input-tokens": 220}
WORKERS = {"workers": 7, "calls-per-process": 2}


class Program(NamedTuple):
    code: str
    source: str
    fix: tuple[str, str]
    traffic: Mapping[str, int] = {}


def one_shot(client: str, send: str, setup: str = "", after: str = "") -> str:
    body = f"def answer(question):\n    return {send}\n\n\nfor ticket in tickets(20):\n    answer(ticket)\n    {after}"
    return f"{PRELUDE}\n\n{client}{dedent(setup)}\n\n{body}\n"


def claude(system: str, content: str = "question", more: str = "", **parts: str) -> str:
    messages = f'[{{"role": "user", "content": {content}}}]'
    send = (
        f'client.messages.create(model="claude-sonnet-4-6", max_tokens=500, system={system}, messages={messages}{more})'
    )
    return one_shot(CLAUDE, send, **parts)


def marked(text: str) -> str:
    return f'[{{"type": "text", "text": {text}, "cache_control": MARK}}]'


def gpt(model: str, system: str, more: str = "") -> str:
    messages = f'[{{"role": "developer", "content": {system}}}, {{"role": "user", "content": question}}]'
    return one_shot(GPT, f'client.chat.completions.create(model="{model}", messages={messages}{more})')


def bedrock(text: str, more: str = "") -> str:
    send = (
        f'client.converse(modelId="us.anthropic.claude-sonnet-4-6", system=[{{"text": {text}}}, '
        f'{{"cachePoint": {{"type": "default"}}}}], '
        f'messages=[{{"role": "user", "content": [{{"text": question}}]}}]{more})'
    )
    setup = 'TOPICS = {"billing", "returns", "shipping", "warranty", "privacy", "stock", "gifts", "repairs"}\n'
    return one_shot(BEDROCK, send, setup).replace("tickets(20)", "tickets(2)")


def conversation(system: str, sent: str, more: str, each_turn: str = "") -> str:
    return f"""{PRELUDE}

{CLAUDE}

def chat():
    messages = []
    done = []
    for question in tickets(12):
        messages.append({{"role": "user", "content": question}})
        reply = client.messages.create(
            model="claude-sonnet-4-6", max_tokens=500, system={system}, messages={sent}{more}
        )
        messages.append({{"role": "assistant", "content": reply.content[0].text}})
        {each_turn}


for _ in range(3):
    chat()
"""


AUTOMATIC = ", cache_control=MARK"
REMINDER = ' + [{"role": "user", "content": str(uuid.uuid4())}]'
TOOLS = ', toolConfig={"tools": [{"toolSpec": {"name": name, "inputSchema": {"json": {}}}} for name in TOPICS]}'
SCHEMA = (
    ', tools=[{"name": "look_up", "description": POLICY, "input_schema": {"type": "object", "cache_control": MARK}}]'
)
MAKE_CACHE = 'client.caches.create(model="gemini-3.8-flash", config={"system_instruction": POLICY, "ttl": "3600s"})'
SINGLE_USE = f"""{PRELUDE}

{GEMINI}
for ticket in tickets(20):
    cache = {MAKE_CACHE}
    client.models.generate_content(model="gemini-3.8-flash", contents=ticket, config={{"cached_content": cache.name}})
"""
FAN_OUT = claude(marked("POLICY")).partition("for ticket in")[0] + dedent("""\
    def answer_all(batch):
        with ThreadPoolExecutor(20) as pool:
            return list(pool.map(answer, batch))


    answer_all(list(tickets(20)))
""")
FLATTEN = f"""
BLOCKS = {marked("POLICY")}


def flatten(blocks):
    return "\\n".join(block["text"] for block in blocks)
"""

PROGRAMS = {
    "clock on Claude": Program(
        "CL101", claude(marked('f"Now: {datetime.now()}\\n{POLICY}"')), ("{datetime.now()}", "")
    ),
    "uuid on GPT": Program("CL101", gpt("gpt-5.4", 'f"Trace {uuid.uuid4()}\\n{POLICY}"'), ("{uuid.uuid4()}", "")),
    "question ahead of the policy": Program(
        "CL102",
        claude('"Be brief."', '[{"type": "text", "text": question}] + ' + marked("POLICY")),
        (
            '[{"type": "text", "text": question}] + ' + marked("POLICY"),
            marked("POLICY") + ' + [{"type": "text", "text": question}]',
        ),
    ),
    "unsorted keys": Program(
        "CL103",
        bedrock("json.dumps({topic: True for topic in TOPICS}) + POLICY"),
        ("TOPICS})", "TOPICS}, sort_keys=True)"),
        WORKERS,
    ),
    "tools from a set": Program("CL104", bedrock("POLICY", TOOLS), ("in TOPICS", "in sorted(TOPICS)"), WORKERS),
    "text from a set": Program(
        "CL105", bedrock('", ".join(TOPICS) + POLICY'), ("(TOPICS)", "(sorted(TOPICS))"), WORKERS
    ),
    "new cache key": Program(
        "CL106", gpt("gpt-5.4", "POLICY", ", prompt_cache_key=str(uuid.uuid4())"), ("str(uuid.uuid4())", '"support"')
    ),
    "no marker": Program("CL203", claude("POLICY"), ("system=POLICY", "system=" + marked("POLICY"))),
    "unmarked history": Program(
        "CL204", conversation(marked("POLICY"), "messages", ""), ("=messages", "=messages" + AUTOMATIC), CONVERSATIONS
    ),
    "automatic marker on a question": Program(
        "CL205",
        claude("POLICY", more=AUTOMATIC),
        (
            'POLICY, messages=[{"role": "user", "content": question}]' + AUTOMATIC,
            marked("POLICY") + ', messages=[{"role": "user", "content": question}]',
        ),
    ),
    "marker inside a schema": Program(
        "CL206", claude('"Be brief."', more=SCHEMA), (', "cache_control": MARK}}', '}, "cache_control": MARK}')
    ),
    "blocks joined": Program("CL207", claude("flatten(BLOCKS)", setup=FLATTEN), ("flatten(BLOCKS)", "BLOCKS")),
    "progress in the system prompt": Program(
        "CL301",
        conversation(
            marked("f\"Done: {', '.join(done)}\\n{POLICY}\""),
            "messages",
            AUTOMATIC,
            "done.append(reply.content[0].text[:5])",
        ),
        ("{', '.join(done)}", ""),
        CONVERSATIONS,
    ),
    "sliding window": Program(
        "CL302",
        conversation(marked("POLICY"), "messages[-9:]", AUTOMATIC),
        ("messages[-9:]", "messages"),
        {**CONVERSATIONS, "window-turns": 4},
    ),
    "a reminder that is never stored": Program(
        "CL205",
        conversation(marked("POLICY"), f"messages{REMINDER}", AUTOMATIC),
        (REMINDER, ""),
        CONVERSATIONS,
    ),
    "slow polling": Program(
        "CL401", claude(marked("POLICY"), after="time.sleep(600)"), ('"ephemeral"}', '"ephemeral", "ttl": "1h"}')
    ),
    "a cache for each call": Program(
        "CL402",
        SINGLE_USE,
        (f"for ticket in tickets(20):\n    cache = {MAKE_CACHE}", f"cache = {MAKE_CACHE}\nfor ticket in tickets(20):"),
    ),
    "cold fan-out": Program(
        "CL403",
        FAN_OUT,
        ("with ThreadPool", "answer(batch.pop(0))\n    time.sleep(1)\n    with ThreadPool"),
        {"fan-out": 20},
    ),
}
