"""Checking specs and lists, for people and for CI."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click
import msgspec

from runner.cli.options import SPEC, set_option
from runner.errors import UsageError
from runner.spec import Problem, problems_of


@click.command()
@click.argument("specs", metavar="SPEC...", type=SPEC, nargs=-1, required=True)
@set_option
@click.option(
    "--format",
    "style",
    type=click.Choice(["text", "github", "json"]),
    default="text",
    help="`github` annotates a pull request.",
)
def validate(specs: tuple[Path, ...], overrides: tuple[str, ...], style: str) -> None:
    """Check specs and their lists, with no network, credentials or models."""
    by_spec = {spec: problems_of(spec, overrides) for spec in specs}
    problems = list(dict.fromkeys(problem for found in by_spec.values() for problem in found))
    if style == "json":
        click.echo(msgspec.json.format(msgspec.json.encode(problems)))
    else:
        report(problems, style)
        for spec in (spec for spec, found in by_spec.items() if not found):
            click.echo(f"{spec}: ok")
    if problems:
        sys.exit(UsageError.exit_status)


def report(problems: Sequence[Problem], style: str) -> None:
    for problem in problems:
        if style == "github":
            file = escaped(problem.file).replace(":", "%3A").replace(",", "%2C")
            place = f"file={file},line={problem.line},col={problem.column}"
            click.echo(f"::error {place}::{escaped(problem.message)}")
        else:
            click.echo(problem, err=True)


def escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
