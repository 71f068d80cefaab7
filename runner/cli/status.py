"""Commands that look at fleets."""

import json
import re
import time
from contextlib import suppress
from pathlib import Path

import click

from runner.cli.options import optional_spec_argument, set_option
from runner.cli.scope import Scope
from runner.client.overview import JobView, NamedFleet, store_size
from runner.words import count, dollars

CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
LOG_ENTRY = re.compile(r"^(?=\d{4}-\d\d-\d\dT)", re.MULTILINE)


@click.command()
@optional_spec_argument
@set_option
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def status(spec: Path | None, overrides: tuple[str, ...], as_json: bool) -> None:
    """Show nodes, jobs and the store's size; without SPEC, of every fleet."""
    with Scope(spec, overrides) as scope:
        seen = [(fleet, fleet.nodes(), fleet.jobs()) for fleet in scope.fleets]
        sizes = {backend.label: store_size(backend) for backend in scope.backends}
        if as_json:
            nodes = [node._asdict() | place(fleet) for fleet, up, _ in seen for node in up]
            jobs = [job_fields(job) | place(fleet) for fleet, _, known in seen for job in known]
            click.echo(json.dumps({"nodes": nodes, "jobs": jobs, "store_bytes": sizes}, indent=2))
            return
        for fleet, up, known in seen:
            state = count(len(up), "node") if up else "not running"
            click.echo(f"fleet {fleet.name} ({fleet.backend.label}): {state}")
            for node in up:
                click.echo(f"  {node.role} {node.id}")
            for job in known:
                click.echo(f"  {job_line(job)}")
        for label, size in sizes.items():
            click.echo(f"store ({label}): {size / 1e6:,.1f} MB")


def place(fleet: NamedFleet) -> dict[str, object]:
    return {"fleet": fleet.name, "where": fleet.backend.label}


def job_fields(job: JobView) -> dict[str, object]:
    shown = ("state", "lines", "done", "failed", "words", "cost", "message")
    return {"id": job.id, **{key: getattr(job.status, key) for key in shown}, "output": job.output}


def job_line(job: JobView) -> str:
    now = job.status
    facts = [f"job {job.id} {now.state}: {now.done:,}/{count(now.lines, 'line')}"]
    facts += [f"{now.failed:,} failed" if now.failed else "", dollars(now.cost) if now.cost else ""]
    return ", ".join(filter(None, [*facts, now.message, job.output]))


@click.command()
@optional_spec_argument
@set_option
@click.option("--follow", "-f", is_flag=True, help="Keep printing new lines until Ctrl-C.")
def logs(spec: Path | None, overrides: tuple[str, ...], follow: bool) -> None:
    """Print what the nodes have logged, even those that are gone."""
    with Scope(spec, overrides) as scope, suppress(KeyboardInterrupt):
        while True:
            texts = [text for fleet in scope.fleets for text in fleet.new_logs()]
            for entry in sorted(
                filter(None, (it for text in texts for it in LOG_ENTRY.split(text)))
            ):
                click.echo(CONTROL_CHARACTERS.sub("", entry.rstrip("\n")))
            if not follow:
                return
            time.sleep(max(1.0, *(10 * backend.pace for backend in scope.backends)))
            scope.look_again()
