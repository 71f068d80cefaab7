"""The commands: the only code that prints."""

import sys
from importlib import import_module
from typing import Any

import click

from runner.errors import RunnerError
from runner.version import VERSION

COMMANDS = {
    "init": "init",
    "validate": "validate",
    "plan": "plan",
    "apply": "apply",
    "run": "apply",
    "status": "status",
    "logs": "status",
    "cancel": "stop",
    "teardown": "stop",
    "doctor": "doctor",
    "iam-policy": "iam_policy",
    "bake": "bake",
}


class Commands(click.Group):
    """Imports a command only when it is used, so that quick ones start quickly."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"{__name__}.{COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, cmd_name.replace("-", "_"))
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except RunnerError as error:
            click.echo(error if hasattr(error, "problems") else f"error: {error}", err=True)
            sys.exit(error.exit_status)


@click.group(cls=Commands, name="runner", context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="runner")
def main() -> None:
    """Tag, parse and convert a list of documents, on this machine or on an AWS fleet.

    Exit status: 0 every line succeeded; 1 the job could not finish; 2 bad spec, list or usage,
    and nothing was started; 3 finished, but some lines failed.
    """
