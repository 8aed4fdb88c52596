"""Works out which model a request goes to, and whose cache it meets there."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from cachelint.knowledge.data import load
from cachelint.knowledge.models import (
    Entry,
    Model,
    Overrides,
    find_entry,
    find_override,
    model_from,
    overridden,
    stand_in,
)
from cachelint.knowledge.providers import Provider, provider_named

__all__ = ["Model", "Provider", "Target", "resolve_target", "with_overrides"]

NO_OVERRIDES: Overrides = frozendict()


class Target(NamedTuple):
    model: Model
    provider: Provider
    assumed: bool  # the model was not recognised, and `model` stands in for it
    gateway: bool  # something on the way may accept forms that the provider does not
    unbilled: bool = False  # the host does not charge by the token
    routed: bool = False  # the gateway is known to serve the models of many makers


def resolve_target(
    model_id: str | None,
    api: str,
    base_url: str | None = None,
    *,
    host: str | None = None,
    overrides: Overrides = NO_OVERRIDES,
) -> Target:
    """The provider follows from the model and the URL. The wire format decides only when both are silent."""
    override = find_override(model_id, overrides) if model_id else None
    if model_id and override:
        return _resolve(model_id, api, base_url, host, override)
    target = _resolve_listed(model_id, api, base_url, host)
    # Prices negotiated for a model also hold where it is only assumed.
    return with_overrides(target, overrides) if target.assumed else target


def is_foreign(model_id: str, api: str, base_url: str | None) -> bool:
    """Whether a model's own provider does not take requests in this format, or at this address."""
    ways = (load("providers.json")["apis"].get(api, {}), *_hosts_on_the_way("", base_url, None, {}))
    foreign = tuple(provider for way in ways for provider in way.get("foreign", ()))
    entry = find_entry(model_id) if foreign else None
    return entry is not None and entry["provider"].startswith(foreign)


def with_overrides(target: Target, overrides: Overrides) -> Target:
    """The target with what the user's tables say of its model."""
    override = find_override(target.model.id, overrides)
    if not override:
        return target
    return target._replace(model=_resolve(target.model.id, "", None, None, override).model)


@lru_cache(maxsize=512)
def _resolve_listed(model_id: str | None, api: str, base_url: str | None, hint: str | None) -> Target:
    return _resolve(model_id, api, base_url, hint, {})


def _resolve(model_id: str | None, api: str, base_url: str | None, hint: str | None, override: Entry) -> Target:
    wire = load("providers.json")["apis"].get(api, {})
    hosts = _hosts_on_the_way(model_id or "", base_url, hint, wire)
    host = hosts[-1] if hosts else {}
    gateway = any(stop.get("gateway") for stop in hosts)

    entry = find_entry(override.get("like", model_id)) if model_id else None
    if "serves" in host and (entry is None or entry["provider"] != host["serves"]):
        entry = stand_in(provider_named(host["serves"]).default_model)
    elif entry is None:
        provider_id = override.get("provider") or _likely_provider(model_id, host, wire)
        entry = stand_in(provider_named(provider_id).default_model, provider_id)
    assumed = entry.get("assumed", False)
    if override:
        entry = overridden(entry, override)
        if "like" in override or (assumed and "input" in override):
            entry, assumed = {**entry, "id": model_id}, assumed and "input" not in override

    provider_id = entry["provider"]
    if "runs" in host and "provider" not in override:
        provider_id = host["runs"].get(provider_id, "other")
    provider = _as_reached(provider_named(provider_id), wire, gateway)
    # Beside a model that only its maker runs, a local URL is just a default.
    is_unbilled = host.get("unbilled", False) and (assumed or "runs" in host) and not provider.needs_markers
    return Target(model_from(entry), provider, assumed, gateway, is_unbilled, any(stop.get("router") for stop in hosts))


def _hosts_on_the_way(model_id: str, base_url: str | None, hint: str | None, wire: Entry) -> list[Entry]:
    """The hosts that the request is seen to pass, the one that runs the model last."""
    hosts: Mapping[str, Entry] = load("providers.json")["hosts"]
    named = hosts.get(hint or wire.get("host", ""))
    found = [named] if named else []
    if base_url:
        address = base_url.lower().rpartition("://")[2].partition("/")[0]
        by_url = next((host for host in hosts.values() if any(url in address for url in host.get("urls", ()))), None)
        says_whose_model = by_url is not None and not by_url.get("unbilled")
        found.insert(len(found) if says_whose_model else 0, by_url or hosts["gateway"])
    prefix = re.split("[/:]", model_id, maxsplit=1)[0]
    found += [host for host in hosts.values() if prefix != model_id and prefix in host.get("prefixes", ())]
    if re.match(r"([a-z-]+\.)?(anthropic|amazon)\.", model_id):
        found.append(hosts["bedrock"])
    if own := hosts.get(wire.get("host", "")):
        # Only one host speaks this API. The class or the address of any other is that of some other client.
        return [host for host in found if host is own or host.get("gateway")] or [own]
    return found


def _likely_provider(model_id: str | None, host: Entry, wire: Entry) -> str:
    """Whose model to assume when its name is missing or says nothing."""
    by_wire: str | None = wire.get("default")
    if host.get("gateway"):
        # Many servers speak OpenAI's format, whatever they run; few speak another's for a model of their own.
        return str(host.get("default") or (by_wire if model_id is None and by_wire != "openai" else None) or "other")
    if host.get("hosts-many") and by_wire not in (None, "openai"):
        return str(by_wire)
    if host:
        return str(host["default"])
    return "other" if by_wire is None or (model_id and by_wire == "openai") else by_wire


def _as_reached(provider: Provider, wire: Entry, gateway: bool) -> Provider:
    """The provider, with the field names of the API through which it is called."""
    if "marker-fields" in wire and not gateway:
        fields = tuple(field for field in provider.marker_fields if field in wire["marker-fields"])
        provider = provider._replace(marker_fields=fields)
    return provider
