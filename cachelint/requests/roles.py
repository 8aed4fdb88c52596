"""Who speaks in a message, in any of the forms in which SDKs and frameworks take one."""

from cachelint.evaluate.constants import literal
from cachelint.model.values import Const, Items, Record, Text, Value, force

_ROLES = {"human": "user", "ai": "assistant", "model": "assistant"}


def role_of(message: Value) -> str | None:
    message = force(message)
    if isinstance(message, Items):
        role = literal(force(message.items[0])) if message.items else None
    elif isinstance(message, Record):
        named = message.get("role")
        role = literal(named) or (
            str(getattr(named, "name", "")).removesuffix(".value").rpartition(".")[2].lower() if named else None
        )
        role = role if role != "role" else None
        role = role or ("tool" if "function_call" in (literal(message.get("type")) or "") else None)
    else:
        role = "user" if isinstance(message, Const | Text) else None
    return _ROLES.get(role, role) if role else None
