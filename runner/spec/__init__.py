"""A spec and its input list, as frozen, typed values."""

from collections.abc import Sequence
from pathlib import Path

from runner.spec.lines import load_lines
from runner.spec.listing import Line
from runner.spec.loading import InvalidSpec, default_spec, load_spec
from runner.spec.problems import InvalidInput, Problem
from runner.spec.values import Spec

__all__ = [
    "InvalidInput",
    "Line",
    "Problem",
    "Spec",
    "default_spec",
    "load_lines",
    "load_spec",
    "problems_of",
]


def problems_of(path: Path, overrides: Sequence[str] = ()) -> list[Problem]:
    """All at once: a fault in the spec does not hide those in its list."""
    problems: list[Problem] = []
    try:
        try:
            spec: Spec | None = load_spec(path, overrides)
        except InvalidSpec as invalid:
            problems, spec = list(invalid.problems), invalid.remainder
        if spec:
            load_lines(spec)
    except InvalidInput as invalid:
        problems += invalid.problems
    return problems
