"""Commands that run a job."""

import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

import click

import runner
from runner.cli.options import set_option, spec_argument
from runner.cli.progress import progress_for_terminal
from runner.client.session import how_to_return
from runner.report.model import Row, Summary
from runner.spec import Spec, default_spec, load_spec
from runner.spec.problems import shown
from runner.words import count, dollars, duration

SOME_LINES_FAILED = 3
CAUSES_SHOWN = 5


@click.command()
@spec_argument
@set_option
@click.option("--detach", is_flag=True, help="Start the job and return; apply again to collect.")
def apply(spec: Path, overrides: tuple[str, ...], detach: bool) -> None:
    """Run the job and write its report, or rejoin it if it is running."""
    run_job(load_spec(spec, overrides), detach)


@click.command()
@click.argument("input_list", metavar="INPUT", type=click.Path())
@click.argument("output", type=click.Path())
@click.argument("n")
@click.argument("terminate", type=click.Choice(["terminate"], case_sensitive=False), required=False)
@set_option
def run(
    input_list: str, output: str, n: str, terminate: str | None, overrides: tuple[str, ...]
) -> None:
    """Run a list without a spec, with a worker for every N lines.

    The fleet stays warm unless the last word is `terminate`. PDFs convert their first page.
    """
    given = {"input": input_list, "output": output, "n": n, "terminate": bool(terminate)}
    settings = [f"{key}={value}" for key, value in given.items()]
    run_job(default_spec([*settings, "pdf.pages=first", *overrides]), detach=False)


def run_job(spec: Spec, detach: bool) -> None:
    with closing(progress_for_terminal()) as progress:
        try:
            if detach:
                job = runner.submit(spec, observer=progress)
                progress.close()
                click.echo(how_to_return(spec, job))
                return
            rows = runner.apply(spec, observer=progress)
        except runner.JobStopped as stopped:
            sum_up(spec, stopped.rows, progress.summary)
            raise
        except KeyboardInterrupt:
            progress.close()
            if progress.summary:
                click.echo(f"\nThe report is written. Check the fleet: {spec.command('status')}")
            else:
                told = how_to_return(spec, progress.job) if progress.job else "Nothing was started."
                click.echo(f"\n{told}", err=True)
            sys.exit(1)
    sum_up(spec, rows, progress.summary)
    if not spec.terminate:
        idle = duration(spec.fleet.idle_timeout)
        click.echo(f"The fleet stays warm until idle for {idle}; `runner teardown` stops it now.")
    if any(row.error for row in rows):
        sys.exit(SOME_LINES_FAILED)


def sum_up(spec: Spec, rows: list[Row], summary: Summary | None) -> None:
    assert summary
    causes = Counter(row.error for row in rows if row.error)
    facts = [f"{len(rows) - causes.total():,} of {count(len(rows), 'line')} succeeded"]
    if cached := sum(row.cached for row in rows):
        facts.append(f"({cached:,} from the cache)")
    facts.append(f"in {duration(summary.seconds)}")
    if summary.cost:
        facts.append(f"for about {dollars(summary.cost)}")
    click.echo(" ".join(facts))
    for cause, lines in causes.most_common(CAUSES_SHOWN):
        click.echo(f"  {lines:,} failed: {cause}")
    click.echo(f"Report: {shown(spec.output)}")
