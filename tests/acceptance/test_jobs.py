"""Whole jobs on the local fleet, through the real command."""

import random
import re
import shutil
from urllib.parse import unquote

import nltk
import pytest
from bs4 import BeautifulSoup

import runner
from tests.support.user import (
    ANALYSES,
    MODELS,
    PDF,
    ROOT,
    STORY,
    Job,
    book,
    distinct_pdf,
    eventually,
)


def test_the_sample_writes_a_report_whose_links_all_open(user):
    job = Job(user.folder / "sample.yaml")
    user.run("apply", ROOT / "jobspecs/sample.yaml", f"--set=output={job.report}")
    assert len({row["operation"] for row in job.rows}) == 6
    assert list(job.rows[0]) == [
        "line",
        "operation",
        "source",
        "status",
        "output",
        "error",
        "cached",
        "note",
    ]
    page = BeautifulSoup(job.report.read_text(), "html.parser")
    links = [link["href"] for link in page("a") if not link["href"].startswith("#")]
    assert len(links) >= 2 * len(job.rows)
    assert all((job.report.parent / unquote(link)).is_file() for link in links)
    assert not user.processes()


def test_gutenberg_from_a_mirror_then_again_computing_nothing(user, web):
    for number, chapters in ((1659, 1), (1660, 2), (1661, 30)):
        web.serve(
            f"/files/{number}/{number}-0.txt",
            book(chapters).replace("\n", "\r\n").encode("utf-8-sig"),
        )
    job = Job(user.folder / "g.yaml")
    command = [
        "apply",
        ROOT / "jobspecs/gutenberg.yaml",
        f"--set=output={job.report}",
        f"--set=nlp.models={MODELS}",
    ]
    command.append(f"--set=fetch.mirrors.https://www.gutenberg.org={web.url}")
    user.run(*command)
    assert [(row["status"], row["cached"]) for row in job.rows] == [("ok", False)] * 9
    assert job.rows[0]["source"] == "https://www.gutenberg.org/files/1659/1659-0.txt"
    assert web.statuses == [200] * 3
    assert not user.processes()
    tags, trees, arcs = (result.decode() for result in job.results[6:])
    sentences = len(tags.splitlines())
    assert re.findall(r"# sent_id = (\d+)", arcs) == [str(at + 1) for at in range(sentences)]
    assert len(list(map(nltk.Tree.fromstring, trees.splitlines()))) == sentences
    assert "".join(re.sub(r"/[^/ ]+(?= |$)", "", tags, flags=re.MULTILINE).split()) == "".join(
        book(30).split()
    )

    before = job.results
    stored = set(user.home.glob("local/store/**/work/*"))
    user.run(*command)
    assert all(row["cached"] for row in job.rows)
    assert job.results == before
    assert web.statuses[3:] == [304] * 3
    assert set(user.home.glob("local/store/**/work/*")) == stored


def test_2500_lines_of_100_links_84_dead_take_100_requests(user, web):
    urls = [f"{web.url}/{at}/passover.pdf" for at in range(100)]
    for at in range(16):
        web.serve(f"/{at}/passover.pdf", distinct_pdf(at))
    choose = random.Random(0).choice
    lines = [(choose(["ToText", "ToHTML", "ToImage"]), url) for url in urls * 25]
    told = user.run("apply", job := user.job(lines, n=100), status=3)
    assert [(row["line"], row["operation"], row["source"]) for row in job.rows] == [
        (number, *line) for number, line in enumerate(lines, 1)
    ]
    assert [row["error"] for row in job.rows] == ([None] * 16 + ["HTTP 404 Not Found"] * 84) * 25
    assert len(web.requests) == 100
    assert len({row["output"] for row in job.rows if row["output"]}) == 16 * 3
    assert "2,100 failed: HTTP 404 Not Found" in told


def test_each_bad_line_gets_its_cause_and_spoils_no_other(user, web):
    tries = []

    def flaky(handler):
        tries.append(1)
        handler.reply(*((503, b"") if len(tries) < 2 else (200, PDF)), Retry_After=1)

    secret = web.serve("/private.pdf", PDF).replace("//", "//me:hunter2@")
    lines = [
        ("ToText", web.serve("/captcha.pdf", b"<!doctype html><html><p>Are you a robot?")),
        ("ToText", user.file("notes.txt", STORY)),
        ("POS", "notes.txt"),
        ("ToText", web.serve("/flaky.pdf", flaky)),
        ("ToText", web.serve("/down.pdf", lambda handler: handler.reply(500))),
        ("ToText", secret),
        ("ToText", web.serve("/really-a-pdf.txt", PDF)),
        ("ToText", user.file("<b>$(x)'.pdf", PDF)),
        ("ToText", "huge.pdf"),
    ]
    with (user.folder / "huge.pdf").open("wb") as huge:
        huge.truncate(10**9)
    told = user.run("apply", job := user.job(lines), status=3)
    causes = [row["error"] for row in job.rows]
    assert "web page" in causes[0]
    assert "where a PDF was expected" in causes[1]
    assert causes[2:] == [
        None,
        None,
        "HTTP 500 Internal Server Error",
        None,
        None,
        None,
        "larger than the limit of 250 MB",
    ]
    assert web.requests.count("/down.pdf") == 3
    page = job.report.read_text()
    assert "<b>$(x)" not in page
    assert "hunter2" not in told + page + str(job.rows) + user.run("logs") + user.run("status")


def test_a_host_that_hangs_holds_up_no_other(user, web):
    stuck = [("ToText", web.gate(f"/{at}.pdf", PDF)[0]) for at in range(60)]
    live = [("ToText", web.serve("/live.pdf", PDF).replace("127.0.0.1", "localhost"))]
    user.run("apply", job := user.job(stuck + live, n=100), "--detach")
    eventually(lambda: user.status()["jobs"][0]["done"] == 1, seconds=25)
    assert len(web.requests) <= 25
    assert "cancelled" in user.run("cancel", job)


def test_changed_sources_are_redone_and_only_our_stale_files_go(user, web):
    job = user.job(
        [("POS", user.file("a.txt", "One cat.")), ("POS", web.serve("/b", b"Two dogs."))]
    )
    user.run("apply", job)
    (mine := job.report.parent / "job_files/notes.txt").write_text("mine")
    user.file("a.txt", "One hen.")
    web.serve("/b", b"Two cows.")
    user.run("apply", job)
    assert [b"hen/" in job.results[0], b"cows/" in job.results[1]] == [True, True]
    kept = {job.report.parent / row["output"] for row in job.rows} | {mine}
    assert set(mine.parent.glob("[!.]*")) == kept


def test_changed_models_are_never_served_from_the_cache(user):
    models = shutil.copytree(MODELS, user.folder / "models")
    job = user.job(
        [("POS", user.file("a.txt", "A cat."))], nlp={"models": "models", "precision": "exact"}
    )
    user.run("apply", job)
    (models / "en/pos/small.pt").write_bytes(b"damaged")
    user.run("apply", job, status=3)
    assert not job.rows[0]["cached"]


def test_the_bytes_do_not_depend_on_the_fleets_size_or_the_other_lines(new_user):
    results = []
    for workers, operations in ((1, ["DEPENDENCY"]), (3, ["DEPENDENCY", *ANALYSES])):
        user = new_user()
        lines = [(name, user.file("book.txt", book(30))) for name in operations]
        user.run("apply", job := user.job(lines, n=0.1, fleet={"max_workers": workers}))
        results.append(job.results[0])
    assert results[0] == results[1]


def test_clients_share_one_fleet_and_a_warm_one_stops_when_idle(user, web):
    gates = [web.gate(f"/{at}.pdf", distinct_pdf(at)) for at in range(4)]
    warm = {"terminate": False, "fleet": {"idle_timeout": "4s"}}
    jobs = [user.job([("ToText", url)], f"job{at}", **warm) for at, (url, _) in enumerate(gates)]
    clients = [user.start("apply", job) for job in jobs]
    eventually(lambda: len(web.requests) == 4)
    assert len(user.nodes("manager")) == 1
    for client, job, (url, opened) in zip(clients, jobs, gates, strict=True):
        opened.set()
        assert "stays warm" in user.finish(client)
        assert [(row["source"], row["status"]) for row in job.rows] == [(url, "ok")]
    assert user.processes()
    eventually(lambda: not user.processes())


def test_the_classic_command_line_and_teardown(user):
    user.file("in.txt", f"ToText\t{user.file('a.pdf', PDF)}\n")
    job = Job(user.folder / "x.yaml")
    user.run("run", "in.txt", "out/x.html", "1")
    assert job.rows[0]["note"] == "page 1 of 3"
    [manager] = user.nodes("manager")
    assert f"manager process {manager}" in user.run("teardown", status=2)
    assert user.nodes("manager") == [manager]
    user.run("teardown", "--yes")
    eventually(lambda: not user.processes(), seconds=5)
    user.run("run", "in.txt", "out/x.html", "1", "TERMINATE")
    assert job.rows[0]["cached"]
    assert not user.processes()
    user.run("teardown", "--yes", "--purge")
    assert user.status() == {"nodes": [], "jobs": [], "store_bytes": {"local": 0}}
    assert "n must be more than 0" in user.run("run", "in.txt", "x.html", "0", status=2)


def test_a_deadline_reports_what_there_is(user, web):
    lines = [("ToText", user.file("a.pdf", PDF)), ("ToText", web.gate("/b.pdf", PDF)[0])]
    told = user.run("apply", job := user.job(lines, fleet={"deadline": "6s"}), status=1)
    assert [row["error"] for row in job.rows] == [None, "not finished: it reached fleet.deadline"]
    assert "1 of 2 lines succeeded" in told
    assert not user.processes()


def test_a_detached_job_is_collected_later_with_no_new_fleet(user):
    user.run("apply", job := user.job([("ToImage", user.file("a.pdf", PDF))]), "--detach")
    eventually(lambda: not user.processes())
    assert [(one["state"], one["lines"], one["done"]) for one in user.status()["jobs"]] == [
        ("done", 1, 1)
    ]
    logs = user.run("logs")
    user.run("apply", job)
    assert job.results[0].startswith(b"\x89PNG")
    assert user.run("logs") == logs


def test_a_bad_list_or_model_folder_starts_nothing(user):
    job = user.job([("ToText", "missing.pdf"), ("Parse", "http://a.org/")])
    assert re.findall(r"job.txt:(\d+):", user.run("apply", job, status=2)) == ["1", "2"]
    job = user.job([("POS", user.file("a.txt", STORY))], nlp={"models": "./nowhere"})
    assert re.match(r".*job.yaml:\d+:\d+: .*nowhere", user.run("apply", job, status=2))
    assert not (user.home / "local").exists()


def test_published_models_that_cannot_be_had_stop_the_job(user, web):
    user.env["STANZA_RESOURCES_URL"] = web.url
    job = user.job([("POS", user.file("a.txt", STORY))], nlp={"models": "default"})
    told = user.run("apply", job, status=1)
    assert "404" in told
    assert "nlp.models" in told
    assert not (user.home / "local").exists()


def test_the_python_api_returns_the_rows(user, monkeypatch):
    monkeypatch.setenv("RUNNER_HOME", str(user.home))
    job = user.job([("ToText", user.file("a.pdf", PDF)), ("ToText", user.file("b.pdf", b"no"))])
    rows = runner.apply(job.spec, {"pdf.pages": 2, "terminate": True})
    assert [(row.status, row.note) for row in rows] == [("ok", "page 2 of 3"), ("error", None)]
    with pytest.raises(runner.UsageError, match="did you mean dpi"):
        runner.apply(job.spec, {"pdf.dip": 2})
