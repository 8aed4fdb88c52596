"""Turns expressions of the plain tree into graph nodes, and edits in place into new values."""

from abc import ABC, abstractmethod

from cachelint.knowledge.names import mentions
from cachelint.model.tree import NOTHING, Kind, Tree
from cachelint.syntax.aliases import (
    Alias,
    as_location,
    called_name,
    chain_start,
    held_in,
    is_at_the_end,
    names_in,
    root_name,
)
from cachelint.syntax.flow import Edge, Flow
from cachelint.syntax.graph import NO_NODE, YIELDED, CallData, Op

MUTATORS = frozenset(
    "append appendleft extend insert pop popleft remove clear sort reverse add discard update setdefault".split()
)
_EDITORS = MUTATORS | {"write"}
# Calls that never edit what they are given, and so need no EFFECT node.
_PURE = frozenset(
    """len str int float bool repr isinstance hasattr getattr type print range enumerate zip reversed sorted list dict
    set tuple frozenset min max sum any all next iter cast super dumps loads deepcopy copy get items keys values join
    format strip lstrip rstrip split splitlines replace lower upper startswith endswith encode decode debug info warning
    error exception sleep""".split()
)
_TAKE_ORDER = frozenset("join list tuple enumerate zip map filter fromkeys extend str repr".split())
_DIRECT = {Kind.AND: Op.AND, Kind.OR: Op.OR, Kind.NOT: Op.NOT, Kind.OPAQUE: Op.OPAQUE}
_DIRECT |= {Kind.ATTR: Op.ATTR, Kind.INDEX: Op.INDEX, Kind.TEXT: Op.TEXT, Kind.HOLE: Op.HOLE, Kind.LIST: Op.LIST}
_DIRECT |= {Kind.BINARY: Op.BINARY, Kind.COMPARE: Op.COMPARE, Kind.CONST: Op.CONST, Kind.ENTERED: Op.ENTERED}


class ExpressionLowering(Flow, ABC):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.text = text
        self.aliases: dict[str, Alias] = {}
        self.holders: dict[str, Tree] = {}  # where a variable's object was put after it was made
        self.local_functions: dict[str, tuple[list[str], list[str]]] = {}  # the outer names each reads and edits
        self.use = "value"

    @abstractmethod
    def statement(self, tree: Tree) -> None: ...

    @abstractmethod
    def function(self, tree: Tree) -> int: ...

    @abstractmethod
    def assign(self, target: Tree, value: int, source: Tree = NOTHING) -> None: ...

    @abstractmethod
    def test(self, tree: Tree) -> int: ...

    def expression(self, tree: Tree) -> int:
        kind, kids = tree.kind, tree.kids
        if kind == Kind.NAME:
            return self.read(tree.data, tree)
        if kind == Kind.STAR:
            return self.add(Op.STAR, tree, (self.ordered(kids[0]),))
        if kind == Kind.DICT:
            return self.add(Op.DICT, tree, [self.expression(kid) for kid in kids], self.guard)
        if kind in _DIRECT:
            return self.add(_DIRECT[kind], tree, [self.expression(kid) for kid in kids], tree.data)
        if kind == Kind.CALL:
            return self.call(tree, self.use)
        if kind == Kind.SLICE:
            return self.add(Op.SLICE, tree, [self.expression(kid) for kid in kids], self.guard)
        if kind == Kind.TERNARY:
            return self._ternary(tree)
        if kind == Kind.WALRUS:
            use, self.use = self.use, "value"
            value = self.expression(kids[1])
            self.use = use
            self.assign(kids[0], value, kids[1])
            return value
        if kind == Kind.COMPREHENSION:
            return self._comprehension(tree)
        if kind == Kind.YIELD:
            spread = kids[0].kind == Kind.STAR
            value = self.expression(kids[0].kids[0] if spread else kids[0])
            args = (self.read(YIELDED, tree), value)
            data = ("extend" if spread else "append", [""], NO_NODE, self.guard)
            self.variables[YIELDED] = self.add(Op.MUTATE, tree, args, data)
            return self.add(Op.OPAQUE, tree)
        return self.function(tree) if kind == Kind.FUNCTION else NO_NODE

    def _ternary(self, tree: Tree) -> int:
        guard, before = self.guard, self.variables
        test = self.test(tree.kids[0])
        edges, values = [], []
        for condition, side in ((test, tree.kids[1]), (self.add(Op.NOT, tree, (test,)), tree.kids[2])):
            self.guard, self.variables = self.both(guard, condition, tree), dict(before)
            values.append(self.expression(side))
            edges.append(Edge(test, self.variables))
        self.guard, self.variables = guard, self.merge(edges, tree)
        return self.add(Op.BRANCH, tree, (test, *values))

    def _comprehension(self, tree: Tree) -> int:
        outer, aliases, use = dict(self.variables), dict(self.aliases), self.use
        self.variables[YIELDED] = self.add(Op.LIST, tree, (), "list")
        self.statement(tree.kids[0])
        made = self.read(YIELDED, tree)
        edited = {name for _, edits in self.local_functions.values() for name in edits} | _receivers(tree.kids[0])
        outer |= {name: self.variables[name] for name in sorted(edited & self.variables.keys())}
        self.variables, self.aliases, self.use = outer, aliases, use
        return self.add(Op.COLLECT, tree, (made,), tree.data)

    def call(self, tree: Tree, use: str) -> int:
        tree = self._with_its_receiver(tree)
        function, *arguments = tree.kids
        name = called_name(tree)
        if name in ("locals", "vars") and not arguments:
            return self._locals(tree)
        if name == "print" and "file" in tree.data:
            return self._print(tree)
        read = self.ordered if name in _TAKE_ORDER else self.expression
        plain = 2 if name in ("map", "filter") else 1
        args = [*map(self.expression, tree.kids[:plain]), *map(read, tree.kids[plain:])]
        if name == "setdefault" and len(args) == 3 and self.text.startswith("self.", tree.start):
            args[2] = self.add(Op.ONCE, arguments[1], args[2:])
        reads, edits = self.local_functions.get(name, ((), ())) if function.kind == Kind.NAME else ((), ())
        reads = ["self"] if name == "super" and "self" in self.variables else reads
        captured = {outer: self.read(outer, tree) for outer in reads}
        call = self.add(Op.CALL, tree, args, CallData(tree.data, self.guard, use, captured))
        receiver = function.kids[0] if function.kind == Kind.ATTR else NOTHING
        is_super = receiver.kind == Kind.CALL and called_name(receiver) == "super"
        edited = Tree(Kind.NAME, receiver.start, receiver.end, (), "self") if is_super else receiver
        if (name in MUTATORS and receiver is not NOTHING) or (
            name in ("write", "writelines") and receiver.kind == Kind.NAME
        ):
            owner = self.nodes[args[0]].args[0]
            self.edit(edited, self.add(Op.MUTATE, tree, (owner, *args[1:]), (name, tree.data, call, self.guard)))
            if home := as_location(receiver):
                self._hold(arguments[0] if name == "append" and arguments else NOTHING, home)
        elif name not in _PURE and (use != "test" or (arguments and receiver.kind == Kind.NAME)):
            edited = chain_start(edited) if use == "statement" else edited
            for position, argument in enumerate((edited,) if use == "test" else (edited, *arguments)):
                if argument.kind in (Kind.NAME, Kind.ATTR, Kind.INDEX) and (location := as_location(argument)):
                    self.edit(location, self.add(Op.EFFECT, tree, (self.expression(location), call), position))
            for outer in edits:
                self.variables[outer] = self.add(Op.EFFECT, tree, (self.read(outer, tree), call), outer)
        return call

    def _hold(self, element: Tree, home: Tree) -> None:
        """What a list's new element holds is found at its end, until the list is edited again."""
        last = Tree(Kind.CONST, element.start, element.end, (), -1)
        self.holders = {name: held for name, held in self.holders.items() if not is_at_the_end(held, root_name(home))}
        if element.kind == Kind.NAME:
            self.holders[element.data] = home
        else:
            self.holders.update(held_in(element, Tree(Kind.INDEX, element.start, element.end, (home, last), "held")))

    def _with_its_receiver(self, call: Tree) -> Tree:
        """After `add = parts.append`, `add(x)` is `parts.append(x)`."""
        function = call.kids[0]
        alias = self.aliases.get(function.data) if function.kind == Kind.NAME else None
        if not (alias and alias.relation == "same" and alias.home.kind == Kind.ATTR and alias.home.data in _EDITORS):
            return call
        return call._replace(kids=(alias.home, *call.kids[1:]))

    def ordered(self, tree: Tree) -> int:
        return self.add(Op.USE, tree, (self.expression(tree),))

    def _locals(self, tree: Tree) -> int:
        names = [name for name in self.variables if name.isidentifier()]
        pairs = [node for name in names for node in (self.add(Op.CONST, tree, (), name), self.read(name, tree))]
        return self.add(Op.DICT, tree, pairs, self.guard)

    def _print(self, tree: Tree) -> int:
        """`print(a, b, file=f)` is `f.write(f"{a}{b}")`, near enough."""
        given = list(zip(tree.data, tree.kids[1:], strict=True))
        holes = tuple(kid._replace(kind=Kind.HOLE, kids=(kid,), data="") for keyword, kid in given if not keyword)
        write = tree._replace(kind=Kind.ATTR, kids=(dict(given)["file"],), data="write")
        return self.call(
            tree._replace(kids=(write, tree._replace(kind=Kind.TEXT, kids=holes, data=None)), data=[""]), "statement"
        )

    def edit(self, target: Tree, value: int, deep: int = 0, hops: int = 0) -> None:
        """Record that the object at `target` is now `value`. `deep` is how far inside it the edited object lies."""
        location = as_location(target)
        if location is None or hops > 6:
            return
        if location.kind != Kind.NAME:
            self.store(location, value, True, hops, deep=deep)
            return
        self.variables[location.data] = value
        alias = self.aliases.get(location.data)
        if alias and alias.relation == "same":
            self.edit(alias.home, value, deep, hops + 1)
        elif alias and alias.relation == "copy":
            if deep >= alias.own_levels:
                self.edit(alias.home, value, deep, hops + 1)
            else:
                del self.aliases[location.data]  # what it shared may have been replaced
        elif alias and alias.relation == "element":
            self.adopt(alias.home, self.add(Op.LIST, location, (value,), "list"), hops)
        elif alias and (deep or self.nodes[value].op == Op.EFFECT):
            self.adopt(alias.home, value, hops)
        holder = self.holders.get(location.data)
        if holder and holder.kind == Kind.INDEX and holder.data == "held":
            # Few calls edit what they are given, and a store deep inside a history is costly to follow.
            if holder.kids[0].kind == Kind.NAME or self.nodes[value].op != Op.EFFECT:
                self.store(holder, value, True, hops + 1)
        elif holder:
            self.adopt(holder, self.add(Op.LIST, location, (value,), "list"), hops)

    def adopt(self, home: Tree, elements: int, hops: int = 0) -> None:
        self.edit(home, self.add(Op.ADOPT, home, (self.expression(home), elements)), 1, hops + 1)

    def store(
        self, target: Tree, value: int, in_place: bool, hops: int = 0, at: Tree | None = None, deep: int = 0
    ) -> None:
        owner, at = self.expression(target.kids[0]), at or target
        if target.kind == Kind.ATTR:
            updated = self.add(Op.SET_ATTR, at, (owner, value), (target.data, in_place))
        else:
            updated = self.add(Op.SET_ITEM, at, (owner, self.expression(target.kids[1]), value), (in_place, self.guard))
        self.edit(target.kids[0], updated, deep + 1 if in_place else 0, hops)


def _receivers(tree: Tree, is_of_calls: bool = False) -> set[str]:
    """The outer variables on which a comprehension calls a method with arguments, as it may to run a model's tools.

    Where it walks a model's calls, those that it passes to a function count too.
    """
    is_of_calls |= tree.kind == Kind.FOR and mentions(" ".join(names_in(tree.kids[0])), "tool-call")
    inner = tree.kids[2:] if tree.kind == Kind.FOR else tree.kids
    found = {name for kid in inner if kid.kids and kid.kind != Kind.FUNCTION for name in _receivers(kid, is_of_calls)}
    if tree.kind == Kind.CALL and len(tree.kids) > 1 and tree.kids[0].kind == Kind.ATTR:
        owner = as_location(tree.kids[0].kids[0])
        found |= {root_name(owner)} if owner and called_name(tree) not in _PURE else set()
    if tree.kind == Kind.CALL and is_of_calls and called_name(tree) not in _PURE:
        found |= {argument.data for argument in tree.kids[1:] if argument.kind == Kind.NAME}
    return found - set(names_in(tree.kids[0])) if tree.kind == Kind.FOR else found
