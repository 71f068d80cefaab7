"""Printing IAM policies."""

import json
from pathlib import Path

import click

from runner.backends.aws.policies import Scope, allow, node_policy, policy, user_policy
from runner.cli.options import optional_spec_argument, set_option
from runner.client.bake import BAKE_ACTIONS
from runner.spec import default_spec, load_spec


@click.command("iam-policy")
@optional_spec_argument
@set_option
@click.option("--for", "who", type=click.Choice(["user", "bake", "manager", "worker"]))
def iam_policy(spec: Path | None, overrides: tuple[str, ...], who: str | None) -> None:
    """Print the IAM policies for you, for baking and for the nodes. Needs no credentials."""
    fleet = (load_spec(spec, overrides) if spec else default_spec(overrides)).fleet
    scope = Scope("aws", "*", fleet.aws.region or "*", fleet.name if spec or overrides else "*")
    policies = {
        "user": user_policy(scope, manages_roles=not fleet.aws.instance_profile),
        "bake": policy(allow(" ".join(BAKE_ACTIONS))),
        "manager": node_policy("manager", scope),
        "worker": node_policy("worker", scope),
    }
    click.echo(json.dumps(policies[who] if who else policies, indent=2))
