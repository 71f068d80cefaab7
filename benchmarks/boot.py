"""Seconds from a worker's user data to its first finished task, in a container. Needs root.

python -m benchmarks.boot [--models FOLDER] [--runs N]
"""

import json
import os
import platform
import tempfile
from datetime import UTC
from pathlib import Path
from statistics import median

import click

from runner.protocol import RESULTS
from tests.image import debian, sources
from tests.image.baked import Baked, bake
from tests.image.cloud import Cloud
from tests.image.commands import finish
from tests.image.jobs import apply


def measure(baked: Baked, folder: Path) -> dict[str, float]:
    """One POS line on a new fleet, whose task is waiting by the time that the worker boots."""
    folder.mkdir()
    with Cloud(folder, debian.base_tree()) as cloud:
        baked.add_to(cloud)
        finish(apply(cloud, folder, "--set", "terminate=false"))
        worker = cloud.node("worker")
        # The user data's first act writes the one, and the playbook's last words the other.
        times = worker.run("stat --format %.3Y /run/runner-node.json /var/log/runner-boot.log")
        began, started = map(float, times.split())
        done = min(result.last_modified for result in cloud.stored(RESULTS))
    return {
        "bootstrap": started - began,
        "first_task": done.replace(tzinfo=UTC).timestamp() - began,
    }


@click.command(help=__doc__)
@click.option(
    "--models",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    default=sources.MODELS,
    help="English models laid out like stanza_resources. Default: the tests' small ones.",
)
@click.option("--runs", default=3, type=click.IntRange(1))
def main(models: Path, runs: int) -> None:
    if reason := debian.obstacle():
        raise click.ClickException(reason)
    with tempfile.TemporaryDirectory() as scratch:
        baked = bake(Path(scratch, "bake"), runner_models_source=str(models))
        results = [measure(baked, Path(scratch, str(run))) for run in range(runs)]
    summary = {
        f"{step}_seconds": {
            "median": round(median(result[step] for result in results), 1),
            "runs": [round(result[step], 1) for result in results],
        }
        for step in results[0]
    }
    machine = f"{platform.machine()}, {os.process_cpu_count()} cores"
    print(json.dumps({"machine": machine, "models": models.name, **summary}, indent=2))


if __name__ == "__main__":
    main()
