"""Arguments and options that several commands share."""

from pathlib import Path

import click

SPEC = click.Path(path_type=Path)

spec_argument = click.argument("spec", type=SPEC)
optional_spec_argument = click.argument("spec", type=SPEC, required=False)
set_option = click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="KEY=VALUE",
    help="Override a key of the spec, such as fleet.provider=aws. May be repeated.",
)
