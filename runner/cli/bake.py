"""`runner bake`."""

from collections.abc import Sequence
from pathlib import Path

import click

from runner.cli.options import optional_spec_argument, set_option
from runner.client import bake as baking
from runner.spec import default_spec, load_spec


@click.command()
@optional_spec_argument
@set_option
@click.option(
    "--refresh",
    is_flag=True,
    help="Update the newest image instead of starting from Debian's, then prune old ones.",
)
@click.option(
    "--extra-vars",
    "-e",
    "extra_variables",
    multiple=True,
    metavar="NAME=VALUE",
    help="Set a variable of the playbooks; JSON and @FILE work too. May be repeated.",
)
def bake(
    spec: Path | None, overrides: Sequence[str], refresh: bool, extra_variables: Sequence[str]
) -> None:
    """Bake the image that an AWS fleet boots from.

    It gets the region, instance type, language and models of SPEC. One instance runs while it
    bakes. If the newest image was made from the same inputs, nothing is launched.
    """
    chosen = load_spec(spec, overrides) if spec else default_spec(overrides)
    baking.bake(chosen, refresh=refresh, extra_variables=extra_variables)
