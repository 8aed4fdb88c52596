"""Turns a definition or a statement of the plain tree into its graph."""

import re
from itertools import takewhile

from cachelint.model.tree import NOTHING, Kind, Tree
from cachelint.syntax.aliases import (
    Alias,
    as_location,
    called_name,
    held_in,
    list_behind,
    names_in,
    root_name,
    shallow_copy,
)
from cachelint.syntax.commands import is_a_command
from cachelint.syntax.flow import Edge, OpenLoop, differing
from cachelint.syntax.graph import NO_NODE, RESULT, YIELDED, Graph, LoopData, Op
from cachelint.syntax.idioms import as_assignment, as_branch, as_for_loop, checked_name, table_behind
from cachelint.syntax.lower_expressions import ExpressionLowering
from cachelint.syntax.retries import is_retry

_STOPPED, _RETURNED = "$stopped", "$returned"
_UNSET = re.compile(
    r"""not\s+([\w.]+)$|([\w.]+)\s+(?:is|==)\s+None|not\s+in\s+([\w.]+)$"""
    r"""|(?:not\s+hasattr|getattr)\(\w+,\s*["'](\w+)"""
)


def lower_statement(tree: Tree, text: str) -> Graph:
    """A statement of a module or a class body. Its exits are the names that it binds or edits."""
    lowering = Lowering(text, is_function=False)
    lowering.statement(tree)
    return lowering.graph(tree._replace(data=""), [], dict(lowering.variables), NO_NODE)


def lower_template(tree: Tree, text: str) -> Graph:
    """A template, as a function that yields its output."""
    empty = Tree(Kind.BLOCK, 0, 0)
    return Lowering(text).body(Tree(Kind.FUNCTION, 0, len(text), (empty, empty, NOTHING, tree), ""))


class Lowering(ExpressionLowering):
    def __init__(self, text: str, is_function: bool = True) -> None:
        super().__init__(text)
        self.is_function = is_function
        self.children: list[Graph] = []
        self.returns: list[Edge] = []
        self.shared: set[str] = set()
        self.rebound: dict[str, int] = {}  # what a parameter held when its name was given to something else
        self.assigned: set[str] = set()
        self.unset: list[str] = []  # what the enclosing tests found to be empty
        self.captures: list[int] = []

    def body(self, tree: Tree) -> Graph:
        parameters = []
        for parameter in tree.kids[0].kids:
            name = parameter.data.lstrip("*")
            node = self.add(Op.PARAMETER, parameter, [self.expression(kid) for kid in parameter.kids], name)
            parameters.append((parameter.data, node))
            self.variables[name] = node
        returns = self.expression(tree.kids[2])
        nothing_yielded = self.variables[YIELDED] = self.add(Op.LIST, tree, (), "list")
        self.variables[_RETURNED] = self.add(Op.CONST, tree, (), False)
        self.statement(tree.kids[3])
        if self.alive:
            self._return(self.add(Op.CONST, tree), tree)
        exits = {}
        if self.returns:
            yields = any(edge.variables[YIELDED] != nothing_yielded for edge in self.returns)
            exits[RESULT] = self.pick(YIELDED if yields else RESULT, self.returns, tree)
            exits |= self._edited_outside(parameters, tree)
        return self.graph(tree, parameters, exits, returns)

    def _edited_outside(self, parameters: list[tuple[str, int]], tree: Tree) -> dict[str, int]:
        """What the function leaves in the objects that it was given, and in outer names."""
        own = {name.lstrip("*"): node for name, node in parameters}
        exits = {}
        for name in sorted({name for edge in self.returns for name in edge.variables if name[:1] != "$"}):
            if name in self.shared or name in own or name not in self.assigned:
                value = self.rebound[name] if name in self.rebound else self.pick(name, self.returns, tree)
                if value != own.get(name):
                    exits[name] = value
        return exits

    def graph(self, tree: Tree, parameters: list[tuple[str, int]], exits: dict[str, int], returns: int) -> Graph:
        for index in self.captures:
            # A name that was not bound yet when a nested function was made is bound by the time it runs.
            node = self.nodes[index]
            late = [self._late(name, held) for name, held in zip(node.data[1], node.args, strict=True)]
            self.nodes[index] = node._replace(args=tuple(late))
        decorators, docstring = [], ""
        if tree.kind == Kind.FUNCTION:
            decorators = [self.text[kid.start : kid.end].partition("(")[0] for kid in tree.kids[1].kids]
            first = tree.kids[3]
            while first.kind == Kind.BLOCK and first.kids:
                first = first.kids[0]
            docstring = first.data if first.kind == Kind.CONST and isinstance(first.data, str) else ""
        return Graph(
            tree.data,
            tree.start,
            tree.end,
            self.nodes,
            parameters,
            exits,
            self.children,
            decorators,
            returns,
            docstring,
        )

    def _late(self, name: str, held: int) -> int:
        final = self.variables.get(name, held)
        return final if self.nodes[held].op == Op.FREE and self.nodes[final].scope == NO_NODE else held

    def function(self, tree: Tree) -> int:
        lowering = Lowering(self.text)
        child = lowering.body(tree)
        self.children.append(child)
        # Names of a module are looked up when a function runs, so a statement captures only what it binds itself.
        names = [name for name in lowering.free if self.is_function or name in self.variables]
        node = self.add(Op.FUNCTION, tree, [self.read(name, tree) for name in names], (len(self.children) - 1, names))
        self.captures.append(node)
        if tree.data:
            self.local_functions[tree.data] = (names, [name for name in names if name in child.exits])
        return node

    def statement(self, tree: Tree) -> None:
        if tree.kind in (Kind.WHILE, Kind.CALL):
            tree = as_for_loop(tree) if tree.kind == Kind.WHILE else as_branch(as_assignment(tree))
        kind, kids = tree.kind, tree.kids
        if kind == Kind.BLOCK:
            for kid in kids:
                if self.alive:
                    self.statement(kid)
        elif kind == Kind.ASSIGN:
            value = self.expression(kids[0])
            for target in kids[1:]:
                self.assign(target, value, kids[0])
        elif kind == Kind.CALL:
            self.call(tree, "statement")
        elif kind == Kind.IF:
            self._if(tree)
        elif kind in (Kind.FOR, Kind.WHILE):
            self._loop(tree)
        elif kind == Kind.TRY:
            self._try(tree)
        elif kind == Kind.RETURN:
            self._return(self.add(Op.CONST, tree) if kids[0] is NOTHING else self.expression(kids[0]), tree)
        elif kind in (Kind.BREAK, Kind.CONTINUE, Kind.RAISE):
            if self.loops and kind != Kind.RAISE:
                self.loops[-1].breaks |= kind == Kind.BREAK
                self._end_pass(kind == Kind.CONTINUE, tree)
            self.alive = False
        else:
            self._binding(tree)

    def _binding(self, tree: Tree) -> None:
        kind, kids = tree.kind, tree.kids
        if kind == Kind.ANNOTATED:
            if kids[2] is not NOTHING or not self.is_function:
                typed = self.add(Op.TYPED, tree, (self.expression(kids[2]), self.expression(kids[1])))
                self.assign(kids[0], typed, kids[2])
        elif kind == Kind.AUGMENT:
            self._augment(tree)
        elif kind == Kind.DELETE:
            for target in kids[0].kids if kids[0].kind == Kind.LIST else kids:
                if target.kind in (Kind.INDEX, Kind.SLICE):
                    args = [self.expression(kid) for kid in target.kids]
                    method = "pop" if target.kind == Kind.INDEX else "$delete"
                    data = (method, [""] * (len(args) - 1), NO_NODE, self.guard)
                    self.edit(target.kids[0], self.add(Op.MUTATE, tree, args, data))
        elif kind == Kind.IMPORT:
            for local, dotted in tree.data:
                self._bind(local, self.add(Op.IMPORT, tree, (), dotted))
        elif kind == Kind.SHARE:
            self.shared.update(tree.data)
        elif kind == Kind.FUNCTION and tree.data:
            self._decorate(kids[1])
            self._bind(tree.data, self.function(tree))
        elif kind == Kind.CLASS:
            self._bind(tree.data, self.add(Op.CLASS, tree, [self.expression(b) for b in tree.kids[0].kids], tree.data))
        else:
            self.expression(tree)

    def _decorate(self, decorators: Tree) -> None:
        """A keyword may describe a tool. A lambda among them comes first, so the function is the last child."""
        for decorator in decorators.kids:
            if decorator.kind == Kind.CALL and any(decorator.data):
                self.call(decorator, "test")

    def _augment(self, tree: Tree) -> None:
        target = tree.kids[0]
        args = (self.expression(target), self.expression(tree.kids[1]))
        value = self.add(Op.BINARY, tree, args, tree.data + "=")
        if target.kind == Kind.NAME:
            self.variables[target.data] = value
        elif target.kind in (Kind.ATTR, Kind.INDEX):
            self.store(target, value, False, at=tree)

    def _bind(self, name: str, value: int) -> None:
        held = self.variables.get(name)
        if held is not None and self.nodes[self.object_of(held)].op == Op.PARAMETER:
            self.rebound.setdefault(name, held if self.nodes[held].scope == NO_NODE else self.object_of(held))
        self.variables[name] = value
        self.assigned.add(name)
        self.holders.pop(name, None)
        if self.aliases:
            self.aliases = {n: a for n, a in self.aliases.items() if name not in (n, root_name(a.home))}
        if self.holders:
            self.holders = {n: home for n, home in self.holders.items() if root_name(home) != name}

    def assign(self, target: Tree, value: int, source: Tree = NOTHING) -> None:
        if self._fills_a_gap(target, source) and (target.kind != Kind.NAME or self._is_kept(target)):
            value = self.add(Op.ONCE, target, (value,))
        if target.kind == Kind.NAME:
            self._bind(target.data, value)
            self._relate(target, source)
        elif target.kind in (Kind.ATTR, Kind.INDEX):
            self.store(target, value, False, at=target._replace(end=max(target.end, source.end)))
        elif target.kind == Kind.SLICE:
            args = [*(self.expression(kid) for kid in target.kids[:3]), value]
            self.edit(target.kids[0], self.add(Op.MUTATE, target, args, ("$splice", ["", "", ""], NO_NODE, self.guard)))
        elif target.kind == Kind.LIST:
            self._unpack(target, value, source)

    def _fills_a_gap(self, target: Tree, source: Tree) -> bool:
        """Whether a store changes its place only while that is empty."""
        if source.kind == Kind.OR and self._written(source.kids[0]) == self._written(target):
            return True
        written = self._written(target).partition("[")[0] if self.unset else ""
        return any(written == name or written.endswith("." + name) for name in self.unset)

    def _is_kept(self, name: Tree) -> bool:
        """Whether a variable outlives the call, or stands for an entry of a table that does."""
        table = table_behind(name, self.text)
        return name.data in self.shared or (table is not None and table not in self.assigned)

    def _relate(self, target: Tree, source: Tree) -> None:
        if copy := shallow_copy(source):
            if root_name(copy.home) != target.data:
                self.aliases[target.data] = copy
        elif source.kind in (Kind.DICT, Kind.LIST):
            self.holders |= {name: home for name, home in held_in(source, target) if name != target.data}
        elif home := as_location(source):
            if root_name(home) != target.data:
                self.aliases[target.data] = Alias(home, "same")
        elif (home := list_behind(source)) and root_name(home) != target.data:
            is_one = source.kind == Kind.CALL and called_name(source) == "next"
            self.aliases[target.data] = Alias(home, "element" if is_one else "elements")

    def _unpack(self, target: Tree, value: int, source: Tree) -> None:
        count = len(target.kids)
        star = next((index for index, kid in enumerate(target.kids) if kid.kind == Kind.STAR), count)
        for index, kid in enumerate(target.kids):
            position = index if index < star else index - count if index > star else (star, star + 1 - count or None)
            part = self.add(Op.UNPACK, kid if source is NOTHING else source, (value,), position)
            self.assign(kid.kids[0] if index == star else kid, part)
            if star < count and index != star and kid.kind == Kind.NAME and (home := as_location(source)):
                at = Tree(Kind.CONST, kid.start, kid.end, (), position)
                self._relate(kid, Tree(Kind.INDEX, kid.start, kid.end, (home, at)))

    def test(self, tree: Tree) -> int:
        use, self.use = self.use, "test"
        node = self.expression(tree)
        self.use = use
        return self.add(Op.RARE, tree) if tree.kind != Kind.NOT and is_a_command(self._written(tree)) else node

    def _written(self, tree: Tree) -> str:
        return self.text[tree.start : min(tree.end, tree.start + 300)]

    def _if(self, tree: Tree) -> None:
        condition, then, otherwise = tree.kids
        guard, unset = self.guard, self.unset
        test = self.test(condition)
        before = self.variables
        edges, guards, whole = [], [], True
        for holds, side in ((test, then), (self.add(Op.NOT, tree, (test,)), otherwise)):
            entered = self.guard = self.both(guard, holds, tree)
            self.variables, self.alive = dict(before), True
            if side is then:
                self.unset = unset + ["".join(found) for found in _UNSET.findall(self._written(condition))]
            self.statement(side)
            self.unset = unset
            whole &= self.alive and self.guard == entered
            if self.alive:
                edges.append(Edge(test, self.variables))
                guards.append(self.guard)
        self.alive = bool(edges)
        if edges:
            self.variables = self.merge(edges, tree)
            self.guard = guard if whole else guards[0] if len(guards) == 1 else self.add(Op.OR, tree, guards)
            if (name := checked_name(tree)) and self.nodes[test].op == Op.COMPARE:
                self.variables[name.data] = self.add(Op.ONE_OF, name, (self.expression(name), self.nodes[test].args[1]))

    def _try(self, tree: Tree) -> None:
        """Values follow the path without an exception. Handlers are lowered for the calls in them."""
        body, final, *handlers = tree.kids
        guard, before = self.guard, dict(self.variables)
        self.statement(body)
        outcome = (self.guard, self.variables) if self.alive else None
        for handler in handlers:
            self.guard = self.both(guard, self.add(Op.RARE, tree), tree)
            self.variables, self.alive = dict(before), True
            self.statement(handler)
            if self.alive and outcome is None:
                outcome = (self.guard, self.variables)
        self.guard, self.variables = outcome or (guard, before)
        self.alive = True
        self.statement(final)
        self.alive &= outcome is not None

    def _return(self, value: int, tree: Tree) -> None:
        self.variables[RESULT] = value
        if self.loops:
            self.variables[_RETURNED] = self.add(Op.CONST, tree, (), True)
            self.loops[-1].returns = True
            self._end_pass(False, tree)
        else:
            self.returns.append(Edge(self.guard, self.variables))
        self.alive = False

    def _end_pass(self, goes_on: bool, tree: Tree) -> None:
        self.variables[_STOPPED] = self.add(Op.CONST, tree, (), not goes_on)
        self.loops[-1].edges.append((Edge(self.guard, self.variables), goes_on))

    def _loop(self, tree: Tree) -> None:
        is_for = tree.kind == Kind.FOR
        *header, body, otherwise = tree.kids
        iterable = self.ordered(header[1]) if is_for else NO_NODE
        guard, scope = self.guard, self.scope
        loop = OpenLoop(self.add(Op.LOOP, tree), self.variables)
        self.loops.append(loop)
        self.scope, self.guard, self.variables = loop.node, NO_NODE, dict(loop.entry)
        test = NO_NODE
        if is_for:
            self.assign(header[0], self.add(Op.ELEMENT, header[1]))
        else:
            test = self.test(header[0])
        elements = {name: self.variables[name] for name in names_in(header[0])} if is_for else {}
        self.statement(body)
        if self.alive:
            self._end_pass(True, tree)
        carried, edited, stops = self._close(loop, elements, tree)
        self.loops.pop()
        self.scope, self.guard = scope, guard
        data = LoopData(is_retry(tree, loop, self.nodes, self.text), loop.breaks or loop.returns, test)
        self.nodes[loop.node] = self.nodes[loop.node]._replace(args=(iterable, stops, guard), data=data)
        self.variables, self.alive = dict(loop.entry), True
        for name, node in carried.items():
            is_edited = self.object_of(self.nodes[node].args[2]) == self.object_of(node)
            self.variables[name] = self.add(Op.AFTER, tree, (node,), is_edited)
        if edited and (home := list_behind(header[1])):
            self.adopt(home, self.add(Op.EDITED, tree, (loop.node, *edited)))
        elif edited and header[0].kind == Kind.NAME and header[1].kind == Kind.LIST and header[1].data != "set":
            for position, member in enumerate(takewhile(lambda kid: kid.kind != Kind.STAR, header[1].kids)):
                if as_location(member):
                    self.edit(
                        member, self.add(Op.EDITED, tree, (loop.node, *edited, self.expression(member)), position)
                    )
        self._after_loop(loop, test, tree)
        self.statement(otherwise if not loop.breaks else NOTHING)

    def _close(self, loop: OpenLoop, elements: dict[str, int], tree: Tree) -> tuple[dict[str, int], list[int], int]:
        """Tie what each pass leaves behind to the start of the next."""
        every = [edge for edge, _ in loop.edges]
        going_on = [edge for edge, goes_on in loop.edges if goes_on]
        carried, edited = {}, []
        for name in differing([loop.entry, *(edge.variables for edge in every)]):
            if name == _STOPPED:
                continue
            out = self.pick(name, every, tree)
            back = out if len(going_on) == len(every) else self.pick(name, going_on, tree) if going_on else NO_NODE
            node = carried[name] = self.read(name, tree, loop.entry)
            self.nodes[node] = self.nodes[node]._replace(args=(self.nodes[node].args[0], back, out))
            if name in elements and out != elements[name] and self.object_of(out) == elements[name]:
                edited = [elements[name], out]
        return carried, edited, self.pick(_STOPPED, every, tree) if every else NO_NODE

    def _after_loop(self, loop: OpenLoop, test: int, tree: Tree) -> None:
        endless = test != NO_NODE and self.nodes[test].op == Op.CONST and not loop.breaks
        if loop.returns:
            guard, variables = self.guard, dict(self.variables)
            if not endless:
                self.guard = self.both(guard, self.read(_RETURNED, tree), tree)
            self._return(self.read(RESULT, tree), tree)
            variables[_RETURNED] = self.add(Op.CONST, tree, (), False)
            self.guard, self.variables = guard, variables
        self.alive = not endless
