"""Commands that stop jobs and fleets."""

import time
from pathlib import Path

import click

from runner.cli.options import optional_spec_argument, set_option
from runner.cli.scope import Scope
from runner.client.overview import JobView, NamedFleet
from runner.client.teardown import Teardown
from runner.errors import RunnerError, UsageError


@click.command()
@optional_spec_argument
@set_option
@click.option("--job", "job_id", metavar="ID", help="A job, as `runner status` names it.")
def cancel(spec: Path | None, overrides: tuple[str, ...], job_id: str | None) -> None:
    """Cancel the spec's job, or the only job that is running. Finished work stays cached."""
    with Scope(spec, overrides) as scope:
        jobs = [(it, job) for it in scope.fleets for job in it.jobs() if not job.status.is_over]
        if job_id:
            jobs = [(fleet, job) for fleet, job in jobs if job.id == job_id]
        elif scope.spec:
            jobs = [(fleet, job) for fleet, job in jobs if job.output == str(scope.spec.output)]
        elif len(jobs) > 1:
            listed = "".join(f"\n  {job.id}  {job.output}" for _, job in jobs)
            raise UsageError(f"several jobs are running; name a spec, or one with --job:{listed}")
        if not jobs:
            click.echo("No such job is running." if job_id or spec else "No job is running.")
        for fleet, job in jobs:
            fleet.cancel(job.id)
            click.echo(f"job {job.id}: {final_state(fleet, job)}")


def final_state(fleet: NamedFleet, job: JobView) -> str:
    give_up = time.monotonic() + fleet.backend.patience
    while time.monotonic() < give_up:
        if (now := fleet.view(job.id)) and now.status.is_over:
            return now.status.state
        time.sleep(4 * fleet.backend.pace)
    raise RunnerError(f"the manager has not confirmed that {job.id} is cancelled; run teardown")


@click.command()
@optional_spec_argument
@set_option
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@click.option("--purge", is_flag=True, help="Also delete stored results and images.")
def teardown(spec: Path | None, overrides: tuple[str, ...], yes: bool, purge: bool) -> None:
    """Remove the fleet and verify that it is gone; without SPEC, every fleet."""
    with Scope(spec, overrides) as scope:
        plans = [Teardown(backend, scope.name, purge) for backend in scope.backends]
        if not (plans := [plan for plan in plans if plan.jobs or plan.resources]):
            click.echo("Nothing to remove.")
            return
        for plan in plans:
            click.echo(f"To remove ({plan.backend.label}):")
            for _, job in plan.jobs:
                click.echo(f"  job {job}, which will be cancelled")
            for resource in plan.resources:
                click.echo(f"  {resource.kind} {resource.name}")
        if not yes and not confirmed():
            raise UsageError("nothing was removed; answer y, or pass --yes")
        for plan in plans:
            plan.run()
        click.echo("Removed, and verified to be gone.")


def confirmed() -> bool:
    try:
        return click.confirm("Remove these?")
    except click.Abort:
        click.echo()
        return False
