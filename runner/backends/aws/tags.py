"""How runner marks what is its own, and finds it again."""

from collections.abc import Mapping
from typing import Any

MANAGED = "runner:managed"
FLEET = "runner:fleet"
GENERATION = "runner:generation"
ROLE = "runner:role"
OURS = {MANAGED: "true"}


def of_fleet(name: str | None) -> dict[str, str]:
    return OURS | ({FLEET: name} if name else {})


def listed(tags: Mapping[str, str]) -> list[dict[str, str]]:
    return [{"Key": key, "Value": value} for key, value in tags.items()]


def specified(tags: Mapping[str, str], *kinds: str) -> list[dict[str, object]]:
    return [{"ResourceType": kind, "Tags": listed(tags)} for kind in kinds]


def filters(tags: Mapping[str, str]) -> list[dict[str, object]]:
    return [{"Name": f"tag:{key}", "Values": [value]} for key, value in tags.items()]


def on(resource: Mapping[str, Any], field: str = "Tags") -> dict[str, str]:
    return {tag["Key"]: tag["Value"] for tag in resource.get(field, ())}


def match(tags: Mapping[str, str], wanted: Mapping[str, str]) -> bool:
    return wanted.items() <= tags.items()
