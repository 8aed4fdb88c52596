"""Puts the breakpoints that a framework places into a request body."""

from cachelint.evaluate.components import component_of
from cachelint.evaluate.constants import usual_text
from cachelint.evaluate.mappings import as_mapping
from cachelint.evaluate.merging import Run
from cachelint.evaluate.sequences import leaves, map_items, plain_start
from cachelint.knowledge.targets import Target
from cachelint.model.places import Place
from cachelint.model.values import Const, Count, Group, Items, Record, Unknown, Value, force
from cachelint.requests.framework_plan import Mark, Plan
from cachelint.requests.roles import role_of

_SHAPES = {
    "cache_control": {"type": "ephemeral"},
    "cachePoint": {"type": "default"},
    "prompt_cache_breakpoint": {"mode": "explicit"},
}


class Marking:
    """A marker becomes an item with no text of its own, so it lands on whatever stands ahead of it."""

    def __init__(self, plan: Plan, target: Target) -> None:
        self.plan = plan
        self.field = next(iter(target.provider.marker_fields), None)
        self.marks = [mark for mark in plan.marks if self.field and _applies(mark, target)]

    def _block(self, place: Place, ttl: str | None) -> Record:
        assert self.field is not None
        spelled = _SHAPES[self.field] | ({"ttl": ttl} if ttl else {})
        marker = Record({key: Const(text) for key, text in spelled.items()})
        content: dict[str, Value] = {} if self.field == "cachePoint" else {"content": Items(())}
        return Record({**content, self.field: marker}, None, {self.field: place})

    def presumed(self) -> Record:
        """A marker that a setting which could not be followed may ask for."""
        return Record({"content": Items(()), "cache_control": Unknown()}, None, {"cache_control": self.plan.site.place})

    def _message(self, mark: Mark) -> Record:
        return Record({"content": Items((self._block(mark.given.place, mark.ttl),))})

    def blocks(self, *on: str) -> Run:
        """The marker that ends the tools or the system prompt, if there is one."""
        found = [mark for mark in self.marks if mark.on in on or (mark.on == "role" and mark.which in on)]
        return tuple(self._block(mark.given.place, mark.ttl) for mark in found[-1:])

    def messages(self, items: Run, has_system: bool) -> Run:
        """`has_system` says that the system prompt is apart from the list, and was marked there."""
        items = map_items(items, self.own_points)
        for mark in self.marks:
            if mark.on == "role":
                items = self._after_role(items, mark)
            elif mark.on == "up-to":
                items = self._up_to(items, mark)
            elif mark.on == "index" and isinstance(mark.which, int) and mark.which >= has_system:
                at = min(mark.which + 1 - has_system, plain_start(items))
                items = (*items[:at], self._message(mark), *items[at:])
            elif mark.on == "system" and not has_system:
                items = self._after_role(items, mark._replace(which="system"))
        newest = [mark for mark in self.marks if mark.on == "newest"]
        return (*items, *map(self._message, newest[-1:]))

    def _after_role(self, items: Run, mark: Mark) -> Run:
        def marked(message: Value) -> Value:
            return Group((message, self._message(mark))) if role_of(message) == mark.which else message

        # A list of unknown content is taken to open with the system prompt.
        if mark.which == "system" and items and not any(map(role_of, leaves(items[:1]))):
            return (self._message(mark), *items)
        return map_items(items, marked)

    def _up_to(self, items: Run, mark: Mark) -> Run:
        """Every message up to an index but the system prompt, or with -1 all of them."""

        def marked(message: Value) -> Value:
            return message if role_of(message) == "system" else Group((message, self._message(mark)))

        last = int(mark.which or 0)
        if last < 0:
            return map_items(items, marked)
        plain = min(plain_start(items), last + 1)
        more = last + 1 - plain if plain < len(items) else 0
        rest = (Group((Group((self._block(mark.given.place, None),), Count.FEW, limit=more),)),) if more else ()
        extra = (Record({"content": Items(rest)}),) if rest else ()
        return (*map(marked, items[:plain]), *extra, *items[plain:])

    def own_points(self, value: Value) -> Value:
        """A message or a block, with the framework's own way of spelling a marker turned into the provider's."""
        value = force(value)
        component = component_of(value)
        if component and component.kind == "point" and component.site:
            ttl = usual_text(component.get(None, "ttl"))
            return self._block(component.site.place, ttl) if self.field else Group(())
        if not isinstance(value, Record):
            return value
        inner = {
            key: Items(map_items(held.items, self.own_points))
            for key in ("content", "blocks")
            if isinstance(held := value.get(key), Items) and any(map(component_of, leaves(held.items)))
        }
        if inner:
            value = Record({**value.fields, **inner}, value.place, value.places, value.rest, value.origins)
        options = value.get(self.plan.framework.data.get("message-markers", ""))
        place = as_mapping(options).places.get("cache_control") if options else None
        if place and self.field:
            return Group((value, Record({"content": Items((self._block(place, None),))})))
        return value


def _applies(mark: Mark, target: Target) -> bool:
    read = mark.given.read
    if read.get("direct"):
        return target.provider.id in read["for"] and not target.gateway
    return target.provider.id.startswith(tuple(read.get("for", ("",))))
