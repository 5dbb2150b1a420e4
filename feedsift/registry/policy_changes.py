"""How one policy differs from another, in lines for people."""

import json
from collections.abc import Iterator
from typing import Any

from feedsift.registry.versions import plain_policy
from feedsift.settings.policy import Policy

MOST_NAMED = 20  # added or removed domains or authors, for each setting


def in_full(policy: Policy) -> Any:
    """As JSON data, with the default thresholds spelt out."""
    return plain_policy(policy.model_copy(update={"thresholds": policy.thresholds_for()}))


def difference(before: Policy, after: Policy) -> list[str]:
    old, new = (dict(_settings(policy)) for policy in (before, after))
    return [line for key in old | new for line in _changes(key, old.get(key), new.get(key))]


def _settings(policy: Policy) -> Iterator[tuple[str, Any]]:
    """Each setting that has a value, under its dotted name."""
    fields = in_full(policy)
    rules, sources = fields.pop("rules", ()), fields.pop("sources")
    for prefix, table in [("", fields), *((f"sources.{n}.", own) for n, own in sources.items())]:
        yield from ((f"{prefix}thresholds.{n}", own) for n, own in table.pop("thresholds").items())
        yield from ((prefix + key, value) for key, value in table.items() if value)
    for rule in rules:
        yield f"rules.{rule.pop('name')}", {key: value for key, value in rule.items() if value}


def _changes(key: str, old: Any, new: Any) -> Iterator[str]:
    for sign, own, other in (("-", old, new), ("+", new, old)):
        if isinstance(own, list):
            names = sorted(set(own).difference(other or ()))
            yield from (f"{sign} {key}: {name}" for name in names[:MOST_NAMED])
            if len(names) > MOST_NAMED:
                yield f"{sign} {key}: and {len(names) - MOST_NAMED:,} more"
        elif own is not None and own != other:
            yield f"{sign} {key}: {json.dumps(own, ensure_ascii=False)}"
