"""Check plain values against the JSON Schema, in the user's terms, and fill in its defaults."""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any

import jsonschema
import pytimeparse2

from runner.operations import OPERATIONS
from runner.paths import bundled
from runner.spec.document import Document, Schema
from runner.spec.problems import Problem, choices, quoted

TYPE_NAMES = {
    "object": "a section of `key: value` lines",
    "array": "a list, such as [a, b]",
    "string": "text",
    "number": "a number, such as 3 or 0.5",
    "integer": "a whole number",
    "boolean": "true or false",
}
BOUNDS = {
    "minimum": "must be at least {}",
    "exclusiveMinimum": "must be more than {}",
    "maximum": "must be at most {}",
    "minItems": "must have at least {} entry",
    "maxItems": "must have at most {} entries",
    "uniqueItems": "names something twice",
}
FORMATS = jsonschema.FormatChecker(())


def seconds(span: str) -> float:
    parsed = pytimeparse2.parse(span)
    return float(parsed) if isinstance(parsed, int | float) else 0.0


@FORMATS.checks("time-span")
def is_time_span(value: object) -> bool:
    return not isinstance(value, str) or seconds(value) > 0


@FORMATS.checks("page-range")
def runs_forwards(value: object) -> bool:
    first, _, last = str(value)[:20].partition("-")
    return not (first.isdecimal() and last.isdecimal()) or int(first) <= int(last)


@cache
def job_schema() -> Schema:
    schema: Schema = json.loads(bundled("schemas/jobspec.schema.json").read_bytes())
    # From the registry, so that a new operation needs no change here.
    schema["properties"]["operations"]["items"]["enum"] = list(OPERATIONS)
    return schema


def all_keys(schema: Schema, prefix: str = "") -> Iterator[tuple[str, Schema]]:
    for key, inner in schema.get("properties", {}).items():
        yield prefix + key, inner
        yield from all_keys(inner, f"{prefix}{key}.")


def violations(document: Document) -> Iterator[Problem]:
    validator = jsonschema.Draft202012Validator(document.schema, format_checker=FORMATS)
    for error in validator.iter_errors(document.values):
        keys = tuple(error.absolute_path)
        schema: Any = error.schema
        value: Any = error.instance
        place = document.place_of(keys)
        name = ".".join(key for key in keys if isinstance(key, str)) or "the spec"
        match error.validator:
            case "additionalProperties":
                for key in value.keys() - schema["properties"].keys():
                    hint = misplaced(key) or choices(key, schema["properties"])
                    message = f"unknown key {quoted(key)} in {name}; {hint}"
                    yield Problem.at(document.key_places[*keys, key], message)
            case "required":
                for key in set(schema["required"]) - value.keys():
                    meaning = schema["properties"][key]["description"]
                    yield Problem.at(place, f"{key} is missing. {meaning}")
            case "enum":
                hint = choices(str(value), schema["enum"])
                yield Problem.at(place, f"{name} cannot be {quoted(value)}; {hint}")
            case "pattern" | "format":
                hint = f"write it like {' or '.join(schema['examples'])}"
                yield Problem.at(place, f"{name} cannot be {quoted(value)}; {hint}")
            case "type":
                wanted = TYPE_NAMES.get(str(schema["type"]), "text")
                found = "" if isinstance(value, dict | list) else f", not {quoted(value)}"
                yield Problem.at(place, f"{name} must be {wanted}{found}")
            case rule:
                yield Problem.at(place, f"{name} {BOUNDS[str(rule)].format(error.validator_value)}")


def misplaced(key: str) -> str:
    homes = [name for name, _ in all_keys(job_schema()) if f".{name}".endswith(f".{key}")]
    return f"did you mean {' or '.join(homes)}? Check the indentation" if homes else ""


def completed(values: dict[str, Any], schema: Schema) -> dict[str, Any]:
    """Valid values with their defaults, and time spans in seconds."""
    result: dict[str, Any] = {}
    for key, inner in schema["properties"].items():
        if "properties" in inner:
            result[key] = completed(values.get(key, {}), inner)
        elif (value := values.get(key, inner.get("default"))) is not None:
            result[key] = seconds(value) if inner.get("format") == "time-span" else value
    return result
