"""Each edit, on code of the shapes that it should change and of those that it must leave alone."""

import libcst as cst
import pytest
from handmade import place_of

from cachelint.fixes.planning import FileFix
from cachelint.fixes.rewriting import Task, rewrite
from cachelint.fixes.writing import write_fix
from cachelint.model.findings import Edit, EditKind
from cachelint.model.places import BadFile

MARKER = '"cache_control": {"type": "ephemeral"}'


def task(source, kind, argument="", inner=None, api="anthropic.messages"):
    """The place of the edit is written between guillemets."""
    before, _, rest = source.partition("«")
    target = rest.partition("»")[0]
    plain = source.replace("«", "").replace("»", "")
    start = place_of(before + "\0", "\0")
    end = place_of(before + target + "\0", "\0")
    place = start._replace(end_line=end.line, end_column=end.column)
    return plain, Task(Edit(kind, place, argument, inner and place_of(plain, inner)), api)


def fixed(source, kind, imported=lambda name: None, **details):
    plain, edit = task(source, kind, **details)
    content, done = rewrite(plain.encode(), [edit], imported)
    assert bool(done) == (content != plain.encode())
    return content.decode() if done else None


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("«json.dumps(x)»", "json.dumps(x, sort_keys=True)"),
        ("«json.dumps( x, indent=2 )»", "json.dumps( x, indent=2, sort_keys=True )"),
        ("«dumps(x, sort_keys=False)»", "dumps(x, sort_keys=True)"),
        ("f'名 {«json.dumps(x)»}'", "f'名 {json.dumps(x, sort_keys=True)}'"),
        (
            "if a:\n    «json.dumps(\n        x,  # fares\n    )»\n",
            "if a:\n    json.dumps(\n        x,  # fares\n        sort_keys=True,\n    )\n",
        ),
        ("«json.dumps(\n    x, indent=2  # wide\n)»", "json.dumps(\n    x, indent=2, sort_keys=True  # wide\n)"),
        ("«json.dumps(x, **options)»", None),
        ("«json.dumps(x, sort_keys=flag)»", None),
        ("«x»", None),
        ("x = {200: 'ok', 'other': 'failed'}\n«json.dumps(x)»", None),
        ("x = {200: 'ok'}\n«json.dumps(x)»", "x = {200: 'ok'}\njson.dumps(x, sort_keys=True)"),
    ],
)
def test_sort_keys(source, expected):
    assert fixed(source, EditKind.SORT_KEYS, argument="json.dumps") == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("«oj.dumps(x)».decode()", "oj.dumps(x, option=oj.OPT_SORT_KEYS).decode()"),
        ("«oj.dumps(x, option=oj.OPT_INDENT_2)»", "oj.dumps(x, option=oj.OPT_INDENT_2 | oj.OPT_SORT_KEYS)"),
        ("«oj.dumps(x, option=maybe)»", None),
        ("«dumps(x)»", None),
    ],
)
def test_sort_keys_with_orjson(source, expected):
    assert fixed(source, EditKind.SORT_KEYS, argument="orjson.dumps") == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("', '.join(«tags»)", "', '.join(sorted(tags))"),
        ("', '.join(«t for t in tags»)", "', '.join(sorted(t for t in tags))"),
        ("[t for t in («a | b»)]", "[t for t in sorted(a | b)]"),
        ("[t for t in «(a | b)»]", "[t for t in sorted(a | b)]"),
        ("names = «list(tags)»", "names = sorted(tags)"),
        ("names = list(«set(tags)»)", "names = sorted(set(tags))"),
        ("names = «tuple(tags)»", "names = tuple(sorted(tags))"),
        ("names = [*«tags»]", "names = [*sorted(tags)]"),
        ("tags = «{'a', 'b'}»\ntags.add('c')", None),
        ("register(«tags»)", None),
        ("def f(sorted):\n    return ''.join(«tags»)", None),
        ("for t in«{'a', 'b'}»: pass", None),
    ],
)
def test_sort_strings(source, expected):
    assert fixed(source, EditKind.SORT_STRINGS) == expected


@pytest.mark.parametrize(
    ("api", "source", "expected"),
    [
        ("anthropic.messages", "f(tools=«ts»)", 'f(tools=sorted(ts, key=lambda tool: tool["name"]))'),
        (
            "openai.chat",
            "f(m='x', tools=«list(ts)»)",
            "f(m='x', tools=sorted(ts, key=lambda tool: tool['function']['name']))",
        ),
        ("openai.chat", "f(tools=«ts or None»)", None),
        ("anthropic.messages", '«body["tools"] = ts»', 'body["tools"] = sorted(ts, key=lambda tool: tool["name"])'),
        ("anthropic.messages", "«tools[-1] = last»", None),
        ("gemini.generate", "f(tools=«ts»)", None),
    ],
)
def test_sort_tools(api, source, expected):
    assert fixed(source, EditKind.SORT_TOOLS, api=api) == expected


@pytest.mark.parametrize(
    ("setup", "is_fixed"),
    [
        ('S = "rules"', True),
        ('S = Path("rules.md").read_text()', True),
        ("def build():\n    return f'{a}'\nS = build() + tail", True),
        ("from prompts import TEXT as S", True),
        ("from prompts import BLOCKS as S", False),
        ("from elsewhere import S", False),
        ('S = "rules"\nS = [block]', False),
        ("S = load()", False),
        ("S: str | None = setting", False),
    ],
)
def test_a_system_prompt_is_wrapped_only_when_it_is_surely_a_string(setup, is_fixed):
    modules = {"prompts": cst.parse_module('TEXT = "rules"\nBLOCKS = [{"type": "text"}]')}
    result = fixed(f"{setup}\n«c.create(system=S)»", EditKind.ADD_BREAKPOINT, modules.get, argument="system")
    assert result == (f'{setup}\nc.create(system=[{{"type": "text", "text": S, {MARKER}}}])' if is_fixed else None)


@pytest.mark.parametrize(
    ("api", "argument", "source", "expected"),
    [
        ("anthropic.messages", "system", '«f(system=[a, {"text": S}])»', f'f(system=[a, {{"text": S, {MARKER}}}])'),
        (
            "bedrock.converse",
            "system",
            '«f(system=[{"text": S}])»',
            'f(system=[{"text": S}, {"cachePoint": {"type": "default"}}])',
        ),
        (
            "anthropic.messages",
            "conversation",
            "«c.create(messages=m)»",
            'c.create(messages=m, cache_control={"type": "ephemeral"})',
        ),
        ("anthropic.messages", "conversation", "«c.batches.create(requests=r)»", None),
        ("openai.chat", "conversation", "«c.create(messages=m)»", None),
        ("anthropic.messages", "system", "«c.create(**request)»", None),
    ],
)
def test_add_breakpoint(api, argument, source, expected):
    assert fixed(source, EditKind.ADD_BREAKPOINT, api=api, argument=argument) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('«{"type": "ephemeral"}»', '{"type": "ephemeral", "ttl": "1h"}'),
        ("«{'type': 'ephemeral', 'ttl': '5m'}»", "{'type': 'ephemeral', 'ttl': '1h'}"),
        ('«{\n    "type": "ephemeral",  # why\n}»', '{\n    "type": "ephemeral",  # why\n    "ttl": "1h",\n}'),
        ('«{"type": "ephemeral", "ttl": TTL}»', None),
        ('«{"type": "ephemeral", **extra}»', None),
    ],
)
def test_set_ttl(source, expected):
    assert fixed(source, EditKind.SET_TTL, argument="1h") == expected


@pytest.mark.parametrize(
    ("text", "stable", "moved"),
    [
        (r'f"Now: {now}\n{RULES}"', 'f"{RULES}"', r'f"Now: {now}\n"'),
        ('f"Be kind. It is {now}. Use {{braces}}."', '"Be kind. Use {braces}."', 'f"It is {now}. "'),
        (r'"Now: " + str(now) + "\n" + RULES', "RULES", r'"Now: " + str(now) + "\n"'),
        (r'RULES + f"\nNow: {now:%H:%M}"', r'RULES + "\n"', 'f"Now: {now:%H:%M}"'),
        ('f"""Be kind.\nNow: {now}\n{RULES}"""', 'f"""Be kind.\n{RULES}"""', 'f"""Now: {now}\n"""'),
        (r'f"C:\\new {now}. Be kind."', '"Be kind."', r'f"C:\\new {now}. "'),
        ('f"现在是{now}。请友善。"', '"请友善。"', 'f"现在是{now}。"'),
        ('("Be kind. "\n  f"Now: {now}. "\n  "Be brief.")', '("Be kind. "\n  "Be brief.")', 'f"Now: {now}. "'),
    ],
)
def test_split_block_moves_the_sentence_that_changes(text, stable, moved):
    result = fixed(f'[«{{"type": "text", "text": {text}, {MARKER}}}», last]', EditKind.SPLIT_BLOCK, inner="now")
    assert result == f'[{{"type": "text", "text": {stable}, {MARKER}}}, {{"type": "text", "text": {moved}}}, last]'


@pytest.mark.parametrize(
    "source",
    [
        '[«{"type": "text", "text": f"Only {now}"}»]',
        '[«{"type": "text", "text": T.format(now)}»]',
        '[«{"type": "text", "text": (f"{now}. "  # why\n "Be kind.")}»]',
        'block = «{"type": "text", "text": f"{now}. Be kind."}»',
        'x = now\n[«{"type": "text", "text": f"{x}. Be kind."}»]',
    ],
)
def test_split_block_leaves_other_shapes(source):
    assert fixed(source, EditKind.SPLIT_BLOCK, inner="now") is None


@pytest.mark.parametrize(
    ("header", "encoding", "newline"),
    [("", "utf-8-sig", "\r\n"), ("# coding: gbk\n", "gbk", "\n"), ("\f\n", "utf-8", "\r\n"), ("", "utf-8", "\n")],
)
def test_every_other_byte_is_kept(header, encoding, newline):
    source = f"{header}if 名:\n\tx = ('票价' ,«json.dumps(\n\t\tx,\n\t)»)  #注\nend"
    plain, edit = task(source, EditKind.SORT_KEYS, "json.dumps")
    expected = plain.replace("\t\tx,\n", "\t\tx,\n\t\tsort_keys=True,\n")
    content, _ = rewrite(plain.replace("\n", newline).encode(encoding), [edit])
    assert content == expected.replace("\n", newline).encode(encoding)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("header", ["", "if a:\n    b = 1\n\fc = 2\n", "try:\n    a\nexcept OSError :\n    pass\n"])
def test_whitespace_that_libcst_does_not_print_is_kept(header, newline):
    plain, edit = task(header + "x = «json.dumps(x)»\n", EditKind.SORT_KEYS, "json.dumps")
    content, _ = rewrite(plain.replace("\n", newline).encode(), [edit])
    assert content.decode() == (header + "x = json.dumps(x, sort_keys=True)\n").replace("\n", newline)


def test_of_two_nested_edits_one_waits_for_the_next_pass():
    plain, outer = task("«json.dumps(list(tags))»", EditKind.SORT_KEYS, "json.dumps")
    _, inner = task("json.dumps(«list(tags)»)", EditKind.SORT_STRINGS)
    assert rewrite(plain.encode(), [inner, outer]) == (b"json.dumps(sorted(tags))", [inner])
    assert rewrite(plain.encode(), [outer, inner]) == (b"json.dumps(list(tags), sort_keys=True)", [outer])


def test_a_file_that_does_not_parse_is_left():
    assert fixed("«json.dumps(x)»\ndef (", EditKind.SORT_KEYS, argument="json.dumps") is None


def test_writing_keeps_the_mode_and_leaves_no_other_file(tmp_path):
    script = tmp_path / "run.py"
    script.write_bytes(b"old")
    script.chmod(0o750)
    write_fix(str(tmp_path), FileFix("run.py", b"old", b"new", 1))
    assert (script.read_bytes(), script.stat().st_mode & 0o777, list(tmp_path.iterdir())) == (b"new", 0o750, [script])


def test_a_file_edited_meanwhile_is_not_overwritten(tmp_path):
    (tmp_path / "run.py").write_bytes(b"edited")
    with pytest.raises(BadFile, match="changed while"):
        write_fix(str(tmp_path), FileFix("run.py", b"old", b"new", 1))
    assert (tmp_path / "run.py").read_bytes() == b"edited"
