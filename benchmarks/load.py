"""Many clients, long lists and large texts, on the local fleet. Linux only.

uv run python -m benchmarks.load
"""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import click

from benchmarks import crowd
from benchmarks.measuring import (
    ROOT,
    RUNNER,
    forget_results,
    print_head,
    print_row,
    timed,
    write_job,
)
from tests.aws.harness import Harness
from tests.support.aws_server import DUMMY_CREDENTIALS, REGION, AwsServer
from tools.make_sample_pdf import build_pdf, text

STORY = (ROOT / "jobspecs/sample/lighthouse.txt").read_text()


def pdf_saying(folder: Path, words: str) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    (path := folder / f"{words}.pdf").write_bytes(build_pdf([text(72, 700, words)]))
    return path


def results_of(spec: Path) -> list[str]:
    rows = map(json.loads, (spec.parent / "out/report.jsonl").read_text().splitlines())
    return [(spec.parent / "out" / row["output"]).read_text().strip() for row in rows]


def clients(work: Path) -> None:
    names = [f"client{number}" for number in range(100)]
    specs = [write_job(work / name, [("ToText", pdf_saying(work, name))]) for name in names]
    began = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    running = [subprocess.Popen([*RUNNER, "apply", spec], **quiet) for spec in specs]
    statuses = [client.wait() for client in running]
    seconds = time.perf_counter() - began
    right = sum(
        not status and results_of(spec) == [name]
        for status, spec, name in zip(statuses, specs, names, strict=True)
    )
    print_row("100 clients at once", f"{right} right reports, in {seconds:.0f} s")


def overtaking(work: Path) -> None:
    def small(name: str) -> float:
        return timed(
            *RUNNER, "apply", write_job(work / name, [("ToText", pdf_saying(work, name))])
        ).seconds

    alone = small("alone")
    lines = [("ToImage", pdf_saying(work / "many", f"page{number}")) for number in range(100_000)]
    timed(*RUNNER, "apply", big := write_job(work / "big", lines), "--detach")
    time.sleep(10)
    behind = small("behind")
    status = json.loads(subprocess.check_output([*RUNNER, "status", big, "--json"]))
    assert status["jobs"][-1]["state"] == "running"
    timed(*RUNNER, "teardown", "--yes")
    print_row("One line behind a 100,000-line job", f"{behind:.1f} s; {alone:.1f} s alone")


def lists(work: Path) -> None:
    for size in (100_000, 1_000_000):
        got = crowd.run(work / str(size), size)
        print_row(
            f"{size:,} lines, {crowd.WORKERS:,} simulated workers",
            f"manager: {got.results_a_second:,.0f} results/s on one core,"
            f" {got.manager_bytes / 1e6:,.0f} MB, recovery in {got.recovery:.1f} s;"
            f" client: {got.client_seconds:.1f} s, {got.client_bytes / 1e6:,.0f} MB",
        )


def texts(work: Path) -> None:
    for size in (10_000, 1_000_000, 10_000_000):
        chapters = (f"Chapter {at}.\n\n{STORY}\n\n" for at in range(size // len(STORY)))
        (file := work / f"{size}.txt").write_text("".join(chapters))
        spec = write_job(
            work / str(size), [("POS", file)], f"nlp:\n  models: {ROOT}/tests/models\n"
        )
        forget_results()
        run = timed(*RUNNER, "apply", spec)
        memory = ", ".join(
            f"{kind} {peak / 1e6:.0f} MB" for kind, peak in sorted(run.peaks.items())
        )
        if size >= 1_000_000:  # The first only prepares the models.
            print_row(
                f"POS of a {size // 10**6} MB text, small models", f"{run.seconds:.0f} s; {memory}"
            )


def requests(work: Path) -> None:
    lines = [("ToText", pdf_saying(work, f"page{number}")) for number in range(1000)]
    spec = write_job(work, lines, "n: 500\nfleet:\n  provider: aws\n")
    with AwsServer() as server, Harness(server, work / "instances", work):
        server.bake()
        os.environ |= DUMMY_CREDENTIALS | {"AWS_ENDPOINT_URL": server.url, "AWS_REGION": REGION}
        timed(*RUNNER, "apply", spec)
    billed = sum(call.action.startswith(("s3:", "sqs:")) for call in server.calls)
    print_row(
        "1,000 small local PDFs on moto", f"{billed / len(lines):.2f} S3 and SQS requests a line"
    )


PARTS = {part.__name__: part for part in (clients, overtaking, lists, texts, requests)}


@click.command(help=__doc__)
@click.option("--only", type=click.Choice(list(PARTS)), multiple=True)
def main(only: tuple[str, ...]) -> None:
    print_head("Load", "Result")
    for name in only or PARTS:
        with tempfile.TemporaryDirectory() as work:
            os.environ["RUNNER_HOME"] = f"{work}/home"
            PARTS[name](Path(work))


if __name__ == "__main__":
    main()
