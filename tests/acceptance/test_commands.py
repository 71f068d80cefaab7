"""The commands around a job."""

import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

from runner.cli.progress import Speedometer
from runner.protocol import Status
from runner.version import VERSION
from tests.support.user import PDF, STORY, Job, eventually


def test_init_writes_a_job_that_runs_and_overwrites_nothing(user):
    user.run("init", "new")
    user.run("apply", "new/job.yaml")
    assert [row["status"] for row in Job(user.folder / "new/report.yaml").rows] == ["ok"] * 3
    assert "would overwrite" in user.run("init", "new", status=2)


def test_validate_speaks_to_people_github_and_programs(user):
    good, bad = (
        user.job([("POS", "http://a.org/")], "good"),
        user.job([("P%S", "http://a.org/")], "b,d"),
    )
    assert user.run("validate", good).endswith("good.yaml: ok\n")
    assert user.run("validate", good, bad, status=2).startswith("b,d.txt:1:1: unknown operation")
    annotation = user.run("validate", "--format=github", bad, status=2)
    assert annotation.startswith("::error file=b%2Cd.txt,line=1,col=1::unknown operation 'P%25S'")
    [problem] = json.loads(user.run("validate", "--format=json", good, bad, status=2))
    assert list(problem) == ["file", "line", "column", "message"]
    assert "cannot read" in user.run("validate", "nothing.yaml", status=2)


def test_input_past_a_limit_is_refused_under_a_memory_cap(user):
    with (user.folder / "huge.txt").open("wb") as huge:
        huge.truncate(10**10)
    user.file("many.txt", "POS http://a.org/\n" * 2_000_001)
    bomb = "".join(f"k{at + 1}: &k{at + 1} [{f'*k{at},' * 99}]\n" for at in range(200))
    specs = [user.file("bomb.yaml", "k0: &k0 x\n" + bomb)]
    specs += [
        user.file(f"{it}.yaml", f"{{input: {it}.txt, output: r.html}}") for it in ("huge", "many")
    ]
    done = subprocess.run(
        [
            "sh",
            "-c",
            'ulimit -v 400000; exec "$@"',
            "sh",
            sys.executable,
            "-m",
            "runner",
            "validate",
            *specs,
        ],
        cwd=user.folder,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 2
    assert ["limit" in line for line in done.stderr.splitlines()] == [True] * 3


def test_light_commands_load_no_heavy_library(user):
    job = user.job([("POS", user.file("a.txt", STORY))])
    user.run("apply", job)
    user.env["PYTHONPROFILEIMPORTTIME"] = "1"
    imported = user.run("validate", job) + user.run("apply", job)
    assert job.rows[0]["cached"]
    assert " jsonschema\n" in imported
    assert not any(f" {name}\n" in imported for name in ("torch", "stanza", "boto3", "numpy"))


def test_plan_counts_what_is_cached_and_changes_nothing(user, web):
    lines = [("ToText", user.file("a.pdf", PDF)), ("ToImage", web.serve("/b.pdf", PDF))] * 2
    job = user.job(lines)
    assert "Cached  0 lines" in user.run("plan", job)
    assert not (user.home / "local").exists()
    assert not web.requests
    user.run("apply", job)
    planned = user.run("plan", user.job([*lines, ("ToHTML", "a.pdf")], n=5))
    assert "5, from 2 distinct sources" in planned
    assert "Cached  4 lines" in planned
    assert "1 worker," in planned


def test_doctor_checks_a_local_job(user):
    job = user.job([("CONSTITUENCY", user.file("a.txt", STORY))])
    assert "can do CONSTITUENCY" in user.run("doctor", job)
    user.env["RUNNER_HOME"] = "/proc/nowhere/home"
    assert "set RUNNER_HOME" in user.run("doctor", job, status=1)


def test_logs_follow_a_running_fleet(user):
    follower = user.start("logs", "--follow")
    user.run("apply", user.job([("ToText", user.file("a.pdf", PDF))]))
    assert eventually(lambda: "job closed" in follower.stdout.readline())


def test_version_and_completion(user):
    assert user.run("--version") == f"runner, version {VERSION}\n"
    asked = {"_RUNNER_COMPLETE": "bash_complete", "COMP_WORDS": "runner ap", "COMP_CWORD": "1"}
    command = os.path.join(os.path.dirname(sys.executable), "runner")  # noqa: PTH118, PTH120
    assert subprocess.check_output([command], env=os.environ | asked) == b"plain,apply\n"


def test_a_terminal_gets_a_live_bar(user):
    job = user.job([("ToText", user.file("a.pdf", PDF))])
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "runner", "apply", job]
    with subprocess.Popen(
        command, stdout=theirs, stderr=theirs, env=os.environ | user.env | {"TERM": "xterm"}
    ):
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert "━".encode() in shown
    assert b"1 of 1 line succeeded" in shown


def test_progress_moves_within_one_book():
    meter = Speedometer()
    meter.describe(Status(3, "running", updated=1.0))
    meter.describe(Status(3, "running", partly_done=0.25, words=3000, updated=100.0))
    told = meter.describe(
        Status(3, "running", partly_done=0.75, words=9000, workers=2, cost=0.02, updated=110.0)
    )
    assert told == "0/3 lines (25%), 600 words/s, 2 workers, 45 s left, $0.02 so far"
