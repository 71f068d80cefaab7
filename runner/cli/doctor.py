"""Checking the surroundings of a job."""

import sys
from pathlib import Path

import click

from runner.cli.options import optional_spec_argument, set_option
from runner.client.doctor import examine
from runner.client.draft import Draft
from runner.spec import Line, default_spec, load_lines, load_spec

ANY_TAGGING_JOB = [Line(1, "POS", "", "https://example.org/book.txt")]


@click.command()
@optional_spec_argument
@set_option
def doctor(spec: Path | None, overrides: tuple[str, ...]) -> None:
    """Check models and machine or, for AWS, credentials, region, quotas and image."""
    chosen = load_spec(spec, overrides) if spec else default_spec(overrides)
    is_fine = True
    for finding in examine(Draft(chosen, load_lines(chosen) if spec else ANY_TAGGING_JOB)):
        text = finding.text.replace("\n", "\n" + " " * 18)
        click.echo(f"{'ok' if finding.is_fine else 'FIX':<5}{finding.topic:<13}{text}")
        is_fine &= finding.is_fine
    sys.exit(0 if is_fine else 1)
