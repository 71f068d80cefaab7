"""From a spec file and --set options to a Spec."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from runner import limits
from runner.spec.document import Document, Keys
from runner.spec.problems import InvalidInput, Place, Problem, read_text, shown
from runner.spec.schema import completed, job_schema, violations
from runner.spec.values import Spec

PACKAGE_NAME = re.compile(r"[A-Za-z0-9][\w-]*")


class InvalidSpec(InvalidInput):
    """Carries the spec without its bad values, if that is enough to check the list as well."""

    def __init__(self, problems: Sequence[Problem], remainder: Spec | None) -> None:
        super().__init__(
            sorted(set(problems), key=lambda problem: msgspec.structs.astuple(problem))
        )
        self.remainder = remainder


def load_spec(path: Path, overrides: Sequence[str] = ()) -> Spec:
    document = Document(job_schema())
    document.read(read_text(path, limits.SPEC_BYTES, Place(str(path), 0, 0)), str(path))
    return checked(document, path, overrides)


def default_spec(overrides: Sequence[str] = ()) -> Spec:
    """A spec with no file, for commands that need none."""
    document = Document(job_schema())
    document.read("{input: list.txt, output: report.html}", "the command line")
    return checked(document, None, overrides)


def checked(document: Document, path: Path | None, overrides: Sequence[str]) -> Spec:
    for override in overrides:
        document.override(override)
    if problems := [*document.problems, *violations(document)]:
        given = document.values if isinstance(document.values, dict) else {}
        document.values = {
            key: given[key] for key in ("input", "output", "operations") if key in given
        }
        usable = not any(violations(document))
        raise InvalidSpec(problems, typed(document, path, overrides) if usable else None)
    return typed(document, path, overrides)


def typed(document: Document, path: Path | None, overrides: Sequence[str]) -> Spec:
    def resolved(keys: Keys, text: str) -> Path:
        place = document.place_of(keys)
        if "\0" in text:
            raise InvalidInput.at(place, "a path cannot hold a NUL character")
        # What is typed on the command line is relative to where it was typed.
        base = path.parent.resolve() if path and place.line else Path.cwd()
        return Path(os.path.normpath(base / os.path.expanduser(text)))

    values: dict[str, Any] = completed(document.values, document.schema)
    models = values["nlp"]["models"]
    folder = resolved(("nlp", "models"), models)
    is_package = PACKAGE_NAME.fullmatch(models) and not os.path.exists(folder / "resources.json")
    output = resolved(("output",), values["output"])
    if not output.name or output.suffix == ".jsonl":
        message = f"output must name the HTML report, such as out/report.html, not {shown(output)}"
        raise InvalidInput.at(document.place_of(("output",)), message)
    values |= {
        "input": resolved(("input",), values["input"]),
        "output": output,
        "model_folder": None if is_package else folder,
        "path": path,
        "overrides": overrides,
        "places": {".".join(map(str, keys)): place for keys, place in document.places.items()},
    }
    return msgspec.convert(values, Spec)
