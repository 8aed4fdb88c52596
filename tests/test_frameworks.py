"""The data on frameworks, SDKs and libraries, and what is listed as a request."""

import json
from collections.abc import Iterator
from pathlib import Path
from textwrap import dedent
from typing import Any

import pytest
from click.testing import CliRunner

from cachelint.cli.main import cachelint
from cachelint.knowledge.data import load
from cachelint.knowledge.frameworks import frameworks, object_named, shared_reads
from cachelint.project.outline import Outline
from cachelint.project.validation import settings_mistakes
from cachelint.requests.framework_anchors import may_use_a_framework
from cachelint.requests.framework_reading import Reader

LONG = repr("Answer from the handbook and say which page you used. " * 300)


@pytest.fixture(autouse=True)
def in_a_project(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


def write(**files: str) -> None:
    for name, text in files.items():
        Path("pyproject.toml" if name == "settings" else f"{name}.py").write_text(dedent(text).lstrip())


def report() -> dict[str, Any]:
    result = CliRunner().invoke(cachelint, ["check", "--format", "json", "--exit-zero"])
    assert result.exit_code == 0, result.output
    found: dict[str, Any] = json.loads(result.stdout)
    assert found["problems"] == []
    return found


def listed() -> list[tuple[str, int, str | None]]:
    return [(request["path"], request["line"], request["model"]) for request in report()["requests"]]


def findings() -> list[tuple[str, str, int]]:
    return [(one["rule"], one["path"], one["line"]) for one in report()["findings"] if one["severity"] != "note"]


def tables(data: Any) -> Iterator[dict[str, Any]]:
    if isinstance(data, dict):
        yield data
    for inner in data.values() if isinstance(data, dict) else data if isinstance(data, list) else ():
        yield from tables(inner)


def test_the_schema_offers_just_the_actions_that_exist() -> None:
    offered = load("schemas/frameworks.json")["$defs"]["reads"]["items"]["properties"]["as"]["enum"]
    assert offered == sorted(name[4:].replace("_", "-") for name in vars(Reader) if name.startswith("_as_"))


def test_shared_reads_are_defined_once_and_used() -> None:
    defined = [name for one in frameworks() for name in one.data.get("shared", ())]
    used = {table["like"] for one in frameworks() for table in tables(one.data) if "like" in table}
    assert sorted(defined) == sorted(used)
    assert all(map(shared_reads, used))


def test_no_entry_is_hidden_by_an_earlier_one() -> None:
    for framework in frameworks():
        for entry in framework.objects:
            for call in entry["calls"]:
                known = object_named(call.replace("*", ".x" if call.endswith("*Model") else "_x"))
                assert known is None or known.entry is entry, call


def test_the_manual_names_each_framework_and_release() -> None:
    manual = (Path(__file__).parents[1] / "docs" / "frameworks.md").read_text(encoding="utf-8")
    releases = {f"{package} {version}" for one in frameworks() for package, version in one.data["checked"].items()}
    assert [release for release in sorted(releases) if release not in manual] == []


def test_ordinary_code_is_passed_over() -> None:
    text = "import subprocess\n\n\ndef diagnose(job):\n    subprocess.run(job.agents)\n    job.run()\n"
    assert not may_use_a_framework(Outline("plain.py", text))
    assert may_use_a_framework(Outline("far.py", "def ask(self, text):\n    return self.llm.invoke(text)\n"))


def test_a_chain_of_parameters_is_listed() -> None:
    write(
        steps="""
        from langchain_core.output_parsers import StrOutputParser

        def answer(form, llm, text):
            return (form | llm | StrOutputParser()).invoke({"text": text})

        def draft(form, llm, text):
            chain = form | llm
            return chain.invoke({"text": text})

        def tidy(splitter, cleaner, text):
            return (splitter | cleaner | StrOutputParser()).invoke({"text": text})
        """
    )
    assert listed() == [("steps.py", 4, None), ("steps.py", 8, None)]


def test_text_and_multimodal_models_are_listed() -> None:
    write(
        sends="""
        import dashscope
        import ollama
        from langchain_ollama import OllamaEmbeddings, OllamaLLM

        def ask(text, turns):
            dashscope.MultiModalConversation.call(model="qwen-vl-max", messages=turns)
            dashscope.TextEmbedding.call(model="text-embedding-v4", input=text)
            ollama.generate(model="llama3", prompt=text)
            OllamaLLM(model="llama3").invoke(text)
            OllamaEmbeddings(model="llama3").embed_query(text)
        """
    )
    assert [line for _, line, _ in listed()] == [6, 8, 9]


def test_an_agent_is_listed_once_where_it_is_built() -> None:
    write(
        bot="""
        from pydantic_ai import Agent as Base

        clerk = Base("openai:gpt-5.4", instructions="Be brief.")
        """,
        serve="""
        from bot import clerk

        def reply(text):
            return clerk.run_sync(text)
        """,
    )
    assert listed() == [("bot.py", 3, "openai:gpt-5.4")]


def test_a_subclass_is_listed_and_a_namesake_is_not() -> None:
    write(
        base="""
        from agents import Agent

        class ShopAgent(Agent):
            pass
        """,
        shop="""
        from base import ShopAgent

        till = ShopAgent(name="till", model="gpt-5.4", instructions="Add up.")
        """,
        game="""
        class Agent:
            def run(self, steps):
                return steps

        agent = Agent()
        agent.run(3)
        """,
    )
    assert listed() == [("shop.py", 3, "gpt-5.4")]


def test_invoking_a_tool_or_a_retriever_is_no_request() -> None:
    write(
        app="""
        from langchain_core.output_parsers import StrOutputParser

        def work(tool, retriever, text):
            tool.invoke({"query": text})
            StrOutputParser().invoke(text)
            return retriever.invoke(text)
        """
    )
    assert listed() == []


def test_advice_is_in_the_terms_of_the_framework() -> None:
    write(app=f"from strands import Agent\n\nAgent(system_prompt={LONG}, tools=[print])\n")
    result = CliRunner().invoke(cachelint, ["check"])
    assert "missing-breakpoint" in result.output
    assert "CacheConfig" in result.output


def test_a_cached_run_sees_an_import_that_another_file_gains() -> None:
    write(desk="def ask(llm, messages):\n    return llm.invoke(messages)\n", models="")
    assert listed() == []
    write(models="import langchain_openai\n")
    assert listed() == [("desk.py", 2, None)]


WRAPPED = f"""
import time

from acme import gateway

def ask(question):
    return gateway.complete(f"{{time.time()}}" + {LONG}, text=question)
"""
WRAPPER = """
[[tool.cachelint.wrappers]]
calls = ["acme.gateway.complete"]
api = "anthropic.messages"
model = "claude-sonnet-4-6"
arguments = { system = 0, messages = "text" }
"""


def test_a_declared_wrapper_is_a_send() -> None:
    write(app=WRAPPED)
    assert (listed(), findings()) == ([], [])
    write(settings=WRAPPER)
    assert listed() == [("app.py", 6, "claude-sonnet-4-6")]
    assert findings() == [("volatile-prefix", "app.py", 6)]


@pytest.mark.parametrize(("extra", "expected"), [("", ["missing-breakpoint"]), ("adds-markers = true", [])])
def test_a_wrapper_may_add_markers(extra: str, expected: list[str]) -> None:
    write(app=WRAPPED.replace("{time.time()}", ""), settings=WRAPPER + extra)
    assert [rule for rule, _, _ in findings()] == expected


@pytest.mark.parametrize("system", ['"rules"', "0"])
@pytest.mark.parametrize(("converses", "expected"), [("true", [("missing-breakpoint", "app.py", 4)]), ("false", [])])
def test_a_method_of_the_project_may_be_a_wrapper(system: str, converses: str, expected: list[object]) -> None:
    write(
        llm="""
        class Session:
            def say(self, rules, text):
                return self.queue.put((rules, text))
        """,
        app="""
        from llm import Session

        def chat(text):
            return Session().say("Be brief.", text)
        """,
        settings=f"""
        [[tool.cachelint.wrappers]]
        calls = ["llm.Session.say"]
        model = "claude-sonnet-4-6"
        arguments = {{ system = {system}, messages = "text" }}
        converses = {converses}
        """,
    )
    assert [request["resolved"] for request in report()["requests"]] == ["full"]
    assert findings() == expected


@pytest.mark.parametrize(
    ("source", "severities"),
    [
        ('calls = ["other.stamp"]', []),
        ('calls = ["ticker.price"]', ["error"]),
        ('methods = ["price"]', ["error"]),
        ('calls = ["ticker.price"]\ncadence = "slow"', ["note"]),
        ('calls = ["ticker.price"]\nassumption = "markets are open"', ["warning"]),
    ],
)
@pytest.mark.parametrize("is_own", [False, True])
def test_a_declared_source_changes(source: str, severities: list[str], is_own: bool) -> None:
    write(
        app=f"""
        import openai
        import ticker

        def ask(text):
            rules = f"{{ticker.price()}}" + {LONG}
            return openai.OpenAI().responses.create(model="gpt-5.4", instructions=rules, input=text)
        """,
        settings=f'[[tool.cachelint.sources]]\nchange = "clock"\n{source}\n',
        **({"ticker": "def price():\n    return 7\n"} if is_own and "methods" not in source else {}),
    )
    assert [finding["severity"] for finding in report()["findings"]] == severities


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ({"wrappers": [{"calls": ["a.b"], "add-markers": True}]}, "adds-markers"),
        ({"wrappers": [{"api": "openai.chat"}]}, "'calls' is a required"),
        ({"wrappers": [{"calls": ["a.b"], "arguments": {"sytem": 0}}]}, "system"),
        ({"sources": [{"change": "clok", "calls": ["a.b"]}]}, "clock"),
        ({"sources": [{"change": "clock"}]}, "sources[0]"),
    ],
)
def test_a_mistake_in_a_declaration_is_named(table: dict[str, Any], words: str) -> None:
    assert words in " ".join(settings_mistakes(table))
