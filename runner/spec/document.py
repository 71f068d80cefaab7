"""YAML and --set options to plain values, remembering where each came from.

The schema decides how a scalar is read, so `language: no` is Norwegian, not false.
"""

import math
from contextlib import suppress
from typing import Any

import yaml

from runner import limits
from runner.spec.problems import InvalidInput, Place, Problem, quoted
from runner.urls import without_password

type Schema = dict[str, Any]
type Keys = tuple[str | int, ...]


class Document:
    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.values: Any = {}
        self.places: dict[Keys, Place] = {}
        self.key_places: dict[Keys, Place] = {}
        self.problems: list[Problem] = []

    def read(self, text: str, file: str) -> None:
        self.places[()] = Place(file)
        if root := compose(text.replace("\xa0", " "), file):  # As pasted from a web page.
            self.values = self._convert(root, self.schema, (), file)

    def override(self, assignment: str) -> None:
        dotted, equals, text = assignment.partition("=")
        place = Place(f"--set {without_password(dotted)}", 0, 0)
        if not equals or not dotted:
            raise InvalidInput.at(place, "write it as key=value, such as fleet.provider=aws")
        values, schema, rest = self.values, self.schema, dotted.strip()
        keys: Keys = ()
        while isinstance(values, dict):
            # Only sections have fixed keys; a mirror's key is a URL, dots and all.
            key, _, rest = rest.partition(".") if "properties" in schema else (rest, "", "")
            keys, schema = (*keys, key), child(schema, key)
            self.key_places.setdefault(keys, place)
            if rest:
                self.places.setdefault(keys, place)
                values = values.setdefault(key, {})
                continue
            nested = schema.get("type") in ("object", "array") and text.startswith(("{", "["))
            node = compose(text, place.file) if nested else None
            value = self._convert(node, schema, keys, "") if node else scalar(text, schema)
            self.places |= {at: place for at in (*self.places, keys) if at[: len(keys)] == keys}
            self.key_places |= {at: place for at, old in self.key_places.items() if not old.file}
            values[key] = value
            if value is None:
                del values[key]
            return
        self.problems.append(Problem.at(place, "this sets a key inside a plain value"))

    def place_of(self, keys: Keys) -> Place:
        while keys not in self.places:
            keys = keys[:-1]
        return self.places[keys]

    def _convert(self, node: yaml.Node, schema: Schema, keys: Keys, file: str) -> Any:
        self.places[keys] = place_of(node, file)
        if isinstance(node, yaml.ScalarNode):
            return None if node.tag.endswith(":null") else scalar(node.value, schema)
        if isinstance(node, yaml.SequenceNode):
            if "items" not in schema:
                return []  # Wrong whatever it holds; not looking also makes aliases harmless.
            items = enumerate(node.value)
            return [self._convert(item, schema["items"], (*keys, at), file) for at, item in items]
        values = {}
        for name, item in node.value if schema.get("type") == "object" else ():
            key = name.value if isinstance(name, yaml.ScalarNode) else "?"
            place = place_of(name, file)
            if (first := self.key_places.setdefault((*keys, key), place)) != place and file:
                message = f"duplicate key {quoted(key)}; it is already set on line {first.line}"
                self.problems.append(Problem.at(place, message))
            value = self._convert(item, child(schema, key), (*keys, key), file)
            if value is not None or not child(schema, key):
                values[key] = value
        return values


def child(schema: Schema, key: str) -> Schema:
    return schema.get("properties", {}).get(key) or schema.get("additionalProperties") or {}


def scalar(text: str, schema: Schema) -> Any:
    """The value that the schema asks for, or the text itself for the validator to refuse."""
    text = text.strip()
    if text[:1] + text[-1:] in ("“”", "‘’"):
        text = text[1:-1]
    if not text:
        return None
    match schema.get("type"):
        case "boolean":
            return yaml.SafeLoader.bool_values.get(text.lower(), text)
        case "number" | "integer":
            with suppress(ValueError):
                if math.isfinite(number := float(text)):
                    return int(number) if number.is_integer() and abs(number) < 1e15 else number
        case "array":
            return [scalar(item, schema["items"]) for item in text.split(",")]
    known = [*schema.get("enum", ()), *schema.get("examples", ())]
    return next((word for word in known if word.casefold() == text.casefold()), text)


def place_of(marked: yaml.Node | yaml.Event, file: str) -> Place:
    assert marked.start_mark
    return Place(file, marked.start_mark.line + 1, marked.start_mark.column + 1)


def compose(text: str, file: str) -> yaml.Node | None:
    try:
        depth = 0
        for count, event in enumerate(yaml.parse(text, yaml.SafeLoader)):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > limits.SPEC_DEPTH or count > limits.SPEC_VALUES:
                limit = f"{limits.SPEC_DEPTH} levels and {limits.SPEC_VALUES:,} values or aliases"
                raise InvalidInput.at(place_of(event, file), f"a spec is limited to {limit}")
        node: yaml.Node | None = yaml.compose(text, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        place = Place(file, mark.line + 1, mark.column + 1) if mark else Place(file)
        cause = ", ".join(filter(None, (error.context, error.problem)))
        hint = "; use spaces, not tabs" if "'\\t'" in cause else ""
        raise InvalidInput.at(place, f"not valid YAML: {cause}{hint}") from error
    except yaml.reader.ReaderError as error:
        place = Place(file, text.count("\n", 0, error.position) + 1)
        raise InvalidInput.at(place, f"control character U+{error.character:04X}") from error
    return node
