"""The lines of a job, from a list, a folder or a glob, checked against what is on disk."""

import glob
import os
from collections.abc import Iterator
from pathlib import Path

from runner import limits
from runner.spec.listing import Line, parse_list
from runner.spec.problems import InvalidInput, Place, Problem, read_text, shown
from runner.spec.values import Spec
from runner.urls import is_url

DESKTOP_LITTER = {"Thumbs.db", "desktop.ini"}


def load_lines(spec: Spec) -> list[Line]:
    named_at = spec.places["input"]
    is_documents = os.path.isdir(spec.input) or (
        glob.has_magic(spec.input.name + spec.input.parent.name) and not os.path.exists(spec.input)
    )
    if is_documents and not spec.operations:
        raise InvalidInput.at(named_at, "a folder or glob needs `operations`, such as [ToText]")
    if not spec.operations:
        text = read_text(spec.input, limits.LIST_BYTES, named_at)
        beside_spec = spec.path.parent.resolve() if spec.path else Path.cwd()
        lines = parse_list(text, shown(spec.input), [spec.input.parent, beside_spec])
    elif os.path.isfile(spec.input):
        message = "`operations` goes with a folder or glob; in a list, each line names its own"
        raise InvalidInput.at(spec.places["operations"], message)
    else:
        lines = lines_of_documents(spec, named_at)
    if problems := list(output_problems(spec, lines)):
        raise InvalidInput(problems)
    return lines


def lines_of_documents(spec: Spec, named_at: Place) -> list[Line]:
    root = spec.input
    while not os.path.isdir(root):
        root = root.parent
    pattern = "**" if root == spec.input else str(spec.input.relative_to(root))
    ours = {str(path.absolute()) for path in (spec.path, spec.output, spec.rows_file) if path}
    names = sorted(
        name
        for name in glob.iglob(pattern, root_dir=root, recursive=True)
        if (path := root / name).is_file()
        and str(path) not in ours
        and path.name not in DESKTOP_LITTER
        and not path.is_relative_to(spec.results_folder)
    )
    if not names:
        raise InvalidInput.at(named_at, f"no files in {shown(spec.input)}")
    if len(names) * len(spec.operations) > limits.LIST_LINES:
        raise InvalidInput.at(named_at, f"a job is limited to {limits.LIST_LINES:,} lines")
    pairs = ((name, operation) for name in names for operation in spec.operations)
    return [
        Line(number, operation, os.fsencode(name).decode(errors="replace"), str(root / name))
        for number, (name, operation) in enumerate(pairs, 1)
    ]


def output_problems(spec: Spec, lines: list[Line]) -> Iterator[Problem]:
    place = spec.places["output"]
    inputs = {line.location for line in lines if not is_url(line.location)}
    inputs |= {str(path) for path in (spec.input, spec.path) if path and os.path.isfile(path)}
    for target in (spec.output, spec.rows_file):
        if os.path.isdir(target):
            yield Problem.at(place, f"{shown(target)} is a folder; output must name a file")
        elif os.path.exists(target) and is_overwritten(spec, target, inputs):
            yield Problem.at(place, f"the output would overwrite {shown(target)}, an input")
    existing = next(
        path for path in (spec.results_folder, *spec.output.parents) if os.path.exists(path)
    )
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        yield Problem.at(place, f"{shown(existing)} is not a folder that you can write to")


def is_overwritten(spec: Spec, target: Path, inputs: set[str]) -> bool:
    if spec.operations and target.is_relative_to(spec.input) and not spec.rows_file.exists():
        return True  # It lies among the documents and is no earlier report of ours.
    return any(target.samefile(source) for source in inputs)
