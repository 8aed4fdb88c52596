"""The names of a module or of a class body. Only the statements that bind a name asked for are parsed."""

import builtins
import posixpath
import re
from bisect import bisect_left
from functools import cached_property

from cachelint.evaluate.effort import remembered
from cachelint.evaluate.frames import Frame
from cachelint.evaluate.objects import MISSING, Class, External, Function, Instance, Module
from cachelint.evaluate.stores import aged_global
from cachelint.model.cadence import Cadence
from cachelint.model.values import Choice, Const, Items, Record, Value
from cachelint.project.outline import Outline, Statement
lazy from cachelint.evaluate.evaluator import Evaluator

PROJECT_ROOT = "/<project>/"
_TARGETS = re.compile(r"\s*([\w\s,=]+?)\s*(?::[^=]*)?(?:=(?!=)|(?<=[\w\]~])\s*\Z)")
_COMPOUND = re.compile(r"\s*(?:if|for|while|try|with|async|match)\b")
_IMPORT = re.compile(r"\s*(?:lazy\s+)?(?:import|from)\b")
_ACCESSOR = re.compile(r"\.(?:setter|deleter)\b|overload\b")
_WORD = re.compile(r"\w+")
_SCRIPT = re.compile(r"if\s+__name__\s*==")
_IMPORT_WORD = re.compile(r"\bimport\b")
_ASSIGNED = re.compile(r"(?<![\w.])(\w++)(?=(?:\.\w+)*(?:\[[^\n]*\](?:\.\w+)*)?\s*(?::[^=\n]*)?[-+|]?=(?!=))")
_GLOBALS = re.compile(r"\.globals\b")
_Mentions = dict[str, list[tuple[Statement, bool]]]


class Scope:
    def __init__(self, evaluator: Evaluator, outline: Outline, owner: Class | None = None) -> None:
        self.evaluator = evaluator
        self.outline = outline
        self.owner = owner
        self.statements = outline.members(owner.statement if owner else None)
        self._mentions = outline.once(_mentions_in, owner.statement if owner else None)
        self._frames: dict[int, Frame | None] = {}
        self._definitions: dict[int, Function | Class] = {}
        self._values: dict[tuple[str, int], Value] = {}
        self._settled: dict[str, Value] = {}

    @property
    def module(self) -> Scope:
        return self.owner.outer.module if self.owner else self

    @cached_property
    def functions(self) -> list[Function]:
        found = (self.definition(statement) for statement in self.statements if statement.kind == "def")
        return [function for function in found if isinstance(function, Function)]

    def has(self, name: str) -> bool:
        return name in self._mentions

    def first_mention(self, name: str) -> Statement | None:
        return self._mentions[name][0][0] if name in self._mentions else None

    def definition(self, statement: Statement) -> Function | Class:
        if statement.start not in self._definitions:
            kind = Class if statement.kind == "class" else Function
            self._definitions[statement.start] = kind(self, statement)
        return self._definitions[statement.start]

    def frame(self, statement: Statement) -> Frame | None:
        """The frame of a plain statement, or of a class's header."""
        if statement.start not in self._frames:
            frame = None
            if parsed := self.evaluator.parse(self.outline, statement):
                frame = Frame(self.evaluator, *parsed, lambda name: self._visible(name, statement.start))
                frame.span = Cadence.PROCESS
                frame.site = self.evaluator.site_of(self.outline.path, statement.start)
            self._frames[statement.start] = frame
        return self._frames[statement.start]

    def _visible(self, name: str, before: int) -> Value:
        found = self.lookup(name, before)
        return self.module.resolve(name) if found is MISSING and self.owner else self._or_builtin(name, found)

    def lookup(self, name: str, before: int = 1 << 60) -> Value:
        """What a name holds once the statements ahead of an offset have run."""
        mentions = self._mentions.get(name, ())
        count = bisect_left(mentions, before, key=lambda mention: mention[0].start)
        if not count:
            if "*" not in self._mentions or name == "*":
                return MISSING
            return remembered(self._values, (f"*{name}", before), MISSING, lambda: self._starred(name, before))
        statement, binds = mentions[count - 1]
        return remembered(
            self._values, (name, statement.start), MISSING, self._after, name, statement, binds, count == 1
        )

    def _after(self, name: str, statement: Statement, binds: bool, is_first: bool) -> Value:
        if statement.kind != "other":
            return self.definition(statement)
        if not binds:
            code = self.outline.code[statement.start : statement.end]
            old = MISSING if is_first else self.lookup(name, statement.start)
            may_edit = isinstance(old, Items | Record | Instance | Choice) and not _IMPORT.match(code)
            if not may_edit and old is not MISSING and (_SCRIPT.match(code) or not _may_bind(code, name)):
                return old
        frame = self.frame(statement)
        if frame and name in frame.graph.exits:
            return frame.value(frame.graph.exits[name])
        return self.lookup(name, statement.start)

    def _starred(self, name: str, before: int) -> Value:
        for statement, _ in self._mentions["*"]:
            frame = self.frame(statement) if statement.start < before else None
            if frame and "*" in frame.graph.exits:
                module = frame.value(frame.graph.exits["*"])
                if (
                    isinstance(module, Module)
                    and (found := module_attribute(self.evaluator, module, name)) is not MISSING
                ):
                    return found
        return MISSING

    def settled(self, name: str) -> Value:
        """A global as functions find it, after whatever they themselves do to it."""
        if name in self._settled:
            return self._settled[name]
        value = self.lookup(name)
        if value is MISSING or isinstance(value, (Function, Class, Module)):
            return value
        return remembered(self._settled, name, value, lambda: aged_global(self, name, value))

    def resolve(self, name: str) -> Value:
        return self._or_builtin(name, self.settled(name))

    def _or_builtin(self, name: str, found: Value) -> Value:
        if found is not MISSING:
            return found
        if name == "__file__":
            return Const(PROJECT_ROOT + self.outline.path)
        if name in ("__name__", "__package__"):
            dotted = self.outline.path.removesuffix(".py").replace("/", ".")
            return Const(dotted if name == "__name__" else dotted.rpartition(".")[0])
        return External(name) if name in vars(builtins) else MISSING


def _mentions_in(outline: Outline, owner: Statement | None) -> _Mentions:
    """For each name, the statements that may bind or edit it, and whether they surely bind it."""
    mentions: _Mentions = {}
    for statement in outline.members(owner):
        names, binds = [statement.name], True
        code = outline.code[statement.start : statement.end if statement.kind == "other" else statement.header]
        if statement.kind == "other":
            targets = None if _COMPOUND.match(code) or _IMPORT.match(code) else _TARGETS.match(code)
            names = _WORD.findall(targets[1] if targets else code) + (["*"] if "import *" in code else [])
            binds = targets is not None
        elif _ACCESSOR.search(code):
            continue
        for name in dict.fromkeys(names):
            mentions.setdefault(name, []).append((statement, binds))
    return mentions


def _may_bind(code: str, name: str) -> bool:
    if _IMPORT.match(code):
        return name in _WORD.findall(code, found.end()) if (found := _IMPORT_WORD.search(code)) else False
    return name in _ASSIGNED.findall(code) or _GLOBALS.search(code) is not None


def imported(evaluator: Evaluator, dotted: str, importer: str) -> Value:
    """The value of `import module` or, written "module:name", of `from module import name`."""
    module_name, _, name = dotted.partition(":")
    path = evaluator.index.module_path(module_name, importer)
    if path and _only_shares_its_name(evaluator, module_name.partition(".")[0], path):
        path = None
    if path is not None and path != importer and name in ("", "*"):
        return Module(path)
    if path is not None and name not in ("", "*"):
        module = Module(path if path != importer else posixpath.dirname(path) + "/")
        if (found := module_attribute(evaluator, module, name)) is not MISSING:
            return found
    return evaluator.external(f"{module_name}.{name}" if name not in ("", "*") else module_name)


def _only_shares_its_name(evaluator: Evaluator, package: str, path: str) -> bool:
    """A plug-in or an adapter that is named after an SDK, deep in a folder, is not what `import sdk` means."""
    if not evaluator.is_client_type(package + "."):
        return False
    folder = f"/{path}".partition("/" + package)[0]
    return folder != "" and not folder.endswith(("/src", "/site-packages"))


def module_attribute(evaluator: Evaluator, module: Module, name: str) -> Value:
    if not module.path.endswith("/") and (found := evaluator.scope(module.path).settled(name)) is not MISSING:
        return found
    if module.path.endswith(("/", "__init__.py")):
        path = evaluator.index.module_at(posixpath.join(posixpath.dirname(module.path), name).lstrip("/"))
        if path:
            return Module(path)
    return MISSING
