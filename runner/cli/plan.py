"""Showing a job before it runs."""

from pathlib import Path

import click

from runner.cli.options import set_option, spec_argument
from runner.cli.progress import PlainProgress
from runner.client.draft import Draft
from runner.client.places import backend_for
from runner.client.plan import UNSEEN_TEXT_BYTES, JobPlan, make_plan
from runner.spec import Spec, load_lines, load_spec
from runner.words import count, dollars, duration


@click.command()
@spec_argument
@set_option
def plan(spec: Path, overrides: tuple[str, ...]) -> None:
    """Show what apply would do, how long it would take and cost. Changes nothing."""
    chosen = load_spec(spec, overrides)
    draft = Draft(chosen, load_lines(chosen))
    backend = backend_for(chosen)
    planned = make_plan(backend, draft, PlainProgress())
    about = "about " if planned.sampled < planned.sources else ""
    facts = {
        "Lines": f"{planned.lines:,}, from {count(planned.sources, 'distinct source')}",
        "Cached": f"{about}{count(planned.cached_lines, 'line')}, if their sources are unchanged",
        "Fleet": f"{chosen.fleet.name} ({backend.label}): {machines(planned)}",
        "Time": " to ".join(map(duration, planned.seconds)),
        "Cost": cost(planned, chosen),
        "Sizes": sizes(planned, has_texts=bool(draft.analyses)),
        "Speeds": "runner's own benchmarks, widened for other processors",
    }
    if planned.settings.aws:
        facts["Prices"] = f"from {planned.settings.price_source}; instances, disks and addresses"
    for title, fact in facts.items():
        click.echo(f"{title:<8}{fact}")
    if planned.obstacle:
        click.echo(f"\nBefore apply can start: {planned.obstacle}")


def machines(planned: JobPlan) -> str:
    workers = f"{count(planned.workers, 'worker')}, {count(planned.cores, 'core')} in all"
    if not (aws := planned.settings.aws):
        return workers
    market = "Spot" if aws.spot else "On-Demand"
    return f"{workers}, {market} {' or '.join(aws.instance_types)}; manager {aws.manager_type}"


def cost(planned: JobPlan, spec: Spec) -> str:
    if not planned.settings.aws:
        return "nothing"
    if not planned.dollars:
        return "unknown"
    limit = f"; the job stops at {dollars(spec.fleet.max_cost)}" if spec.fleet.max_cost else ""
    return " to ".join(map(dollars, planned.dollars)) + limit


def sizes(planned: JobPlan, has_texts: bool) -> str:
    told = f"{planned.sized:,} of {planned.sampled:,} known, from files or earlier downloads"
    if has_texts and planned.sized < planned.sampled:
        least, most = (size // 1000 for size in UNSEEN_TEXT_BYTES)
        told += f"; other texts are taken to be {least:,} to {most:,} kB"
    return told
