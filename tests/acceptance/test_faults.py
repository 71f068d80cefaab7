"""Real processes, killed and frozen in the middle of a job."""

import os
import signal
import subprocess

import psutil
import pytest

from runner.protocol import WORK
from tests.support.user import ANALYSES, PDF, User, book, distinct_pdf, eventually


def long_job(user):
    lines = [(name, user.file("book.txt", book(120))) for name in ANALYSES]
    return user.job([*lines, ("ToImage", user.file("a.pdf", PDF))], fleet={"max_workers": 2})


@pytest.fixture(scope="module")
def calm_results(tmp_path_factory, nlp_cache):
    user = User(tmp_path_factory.mktemp("calm"), nlp_cache)
    user.run("apply", job := long_job(user))
    return job.results


def shard_results(user):
    """When each was written. Shards themselves are plain text, and results are not."""
    files = (user.home / "local/store" / WORK).glob("[!.]*")
    return {file.name: file.stat().st_mtime_ns for file in files if b"suffix" in file.read_bytes()}


def compute_processes(user):
    return [it for it in user.processes() if "spawn_main" in " ".join(it.cmdline())]


def test_results_equal_a_calm_runs_whoever_is_killed(user, calm_results):
    client = user.start("apply", job := long_job(user))
    victims = {
        "compute": lambda: compute_processes(user)[0].pid,
        "manager": lambda: user.nodes("manager")[0],
        "worker": lambda: user.nodes("worker")[0],
        "client": lambda: client.pid,
    }
    finished = eventually(lambda: len(found := shard_results(user)) >= 3 and found)
    for find in victims.values():
        os.kill(find(), signal.SIGKILL)
    user.finish(client, -signal.SIGKILL)
    assert "rejoining" in user.run("apply", job)
    assert job.results == calm_results
    assert finished.items() <= shard_results(user).items()
    assert not user.processes()


def test_a_job_outlives_its_whole_fleet(user, calm_results):
    user.run("apply", job := long_job(user), "--detach")
    finished = eventually(lambda: len(found := shard_results(user)) >= 3 and found)
    while user.processes():
        user.leave()
    user.run("apply", job)
    assert job.results == calm_results
    assert finished.items() <= shard_results(user).items()


def test_a_frozen_workers_task_goes_elsewhere_even_if_it_was_the_only_one(user, web):
    url, opened = web.gate("/a.pdf", PDF)
    client = user.start("apply", job := user.job([("ToText", url)]))
    eventually(lambda: web.requests)
    [frozen] = user.nodes("worker")
    os.kill(frozen, signal.SIGSTOP)
    eventually(lambda: len(web.requests) == 2, seconds=120)
    opened.set()
    user.finish(client)
    assert job.rows[0]["status"] == "ok"
    assert not user.processes()


def test_workers_bring_back_the_manager_of_a_detached_job(user, web):
    url, opened = web.gate("/a.pdf", PDF)
    user.run("apply", user.job([("ToText", url)]), "--detach")
    eventually(lambda: web.requests)
    os.kill(user.nodes("manager")[0], signal.SIGKILL)
    opened.set()
    eventually(lambda: not user.processes())
    assert user.status()["jobs"][0]["state"] == "done"
    assert len(web.requests) == 1


def test_handing_back_costs_no_attempt(user, web):
    url, opened = web.gate("/a.pdf", PDF)
    client = user.start("apply", job := user.job([("ToText", url)]))
    for tries in range(1, 8):
        eventually(lambda tries=tries: len(web.requests) == tries)
        worker = psutil.Process(user.nodes("worker")[0])
        worker.terminate()
    opened.set()
    user.finish(client)
    assert job.rows[0]["status"] == "ok"


def test_a_document_that_hangs_fails_alone_from_one_download(user, web):
    lines = [("POS", web.serve("/a.pdf", PDF)), ("ToText", web.url + "/a.pdf")]
    user.run("apply", job := user.job(lines, nlp={"timeout": "0.1s"}), status=3)
    assert [row["error"] for row in job.rows] == [
        "still running after 0.1 s, so it was stopped",
        None,
    ]
    assert len(web.requests) == 1


def test_ctrl_c_says_what_still_runs_and_leaves_the_old_report(user, web):
    user.run("apply", job := user.job([("ToText", user.file("a.pdf", PDF))]))
    report, results = job.report.read_bytes(), job.results
    client = user.start("apply", user.job([("ToText", web.gate("/b.pdf", PDF)[0])]))
    eventually(lambda: web.requests)
    client.send_signal(signal.SIGINT)
    told = user.finish(client, status=1)
    assert "is still running" in told
    assert f"runner apply {job.spec}" in told
    assert f"runner cancel {job.spec}" in told
    assert (job.report.read_bytes(), job.results) == (report, results)
    assert "cancelled" in user.run("cancel")
    eventually(lambda: not user.processes())


@pytest.fixture
def small_disk(user):
    folder = user.home / "local"
    folder.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=30m", "none", folder], check=False
    ).returncode:
        pytest.skip("mounting a small disk needs root")
    yield folder
    user.leave()
    subprocess.run(["umount", "--lazy", folder], check=True)


def test_a_full_disk_only_pauses_a_job(user, new_user, web, small_disk):
    gates = [web.gate(f"/{at}.pdf", distinct_pdf(at)) for at in range(6)]
    lines = [(name, url) for url, _ in gates for name in ("ToText", "ToImage")]
    client = user.start("apply", job := user.job(lines))
    eventually(lambda: len(web.requests) == 6)
    with pytest.raises(OSError, match="No space"):
        (small_disk / "filler").write_bytes(bytes(40_000_000))
    for _, opened in gates:
        opened.set()
    eventually(lambda: len(web.requests) > 12)  # Every try at storing a result has failed.
    (small_disk / "filler").unlink()
    user.finish(client)
    calm = new_user()
    calm.run("apply", calm_job := calm.job(lines))
    assert job.results == calm_job.results
