"""What a model is told of the tools and schemas that the code gives as objects and classes."""

from cachelint.evaluate.merging import each_option
from cachelint.evaluate.objects import Bound, Class, External, Function, Instance
from cachelint.evaluate.origins import ORDERS
from cachelint.evaluate.schemas import schema_of
from cachelint.evaluate.sequences import map_items
from cachelint.knowledge.spellings import spellings
from cachelint.model.cadence import Change
from cachelint.model.values import Choice, Const, Group, Items, Record, Text, Unknown, Value, force


def definition_of(tool: Value) -> Value:
    """What the model is told of a tool. Of an object, that is its name and description, not all it was made with."""
    tool = force(tool)
    if isinstance(tool, Choice):
        return each_option(tool, definition_of)
    if isinstance(tool, Record | Function | Const | Text) or not isinstance(tool, Unknown):
        return tool
    if isinstance(tool, Class) and len((described := schema_of(tool)).fields) > 1:
        return described
    made = tool.outside if isinstance(tool, Instance) else tool
    arguments = made.arguments if isinstance(made, External) else None
    members = (
        arguments.get(0, "tools")
        if arguments and getattr(made, "name", "").endswith(spellings("tool-collections"))
        else None
    )
    if isinstance(members, Items):
        return Group(map_items(members.items, definition_of))
    told = {
        name: text
        for name in (*spellings("tool-names"), *spellings("description-keywords"))
        if arguments and (text := arguments.get(None, name))
    }
    if arguments and isinstance(schema := arguments.get(None, *spellings("tool-schema-classes")), Class):
        told["schema"] = schema_of(schema)
    if isinstance(tool, External | Instance | Bound):
        return Record({**told, "parameters": Unknown(label=tool.label)}, tool.place)
    kept = (*ORDERS, Change.STATE, None)
    return Unknown(lambda: tuple(one for one in tool.origins if one.change in kept), tool.label, tool.place)
