"""The manager's pure parts."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runner.manager.dispatch import OVERDUE, Dispatch
from runner.manager.ledger import Ledger
from runner.manager.pacing import SILENT_TRIES, Hosts
from runner.manager.scaling import SHRINK_DELAY, Scaler, asked_for
from runner.manager.window import Window
from runner.protocol import FETCH, JOIN, Outcome, Result, Source

DONE = {"POS": Result("name")}


def dispatch(urls, job="j", hosts=None):
    return Dispatch(Ledger(job, [Source(url, ("POS",)) for url in urls]), hosts or Hosts(), 3)


def sent(job, now):
    return list(iter(lambda: job.next_task(now, True, True), None))


@pytest.mark.parametrize(
    ("lines", "n", "workers"), [(10, 3, 4), (1, 0.1, 10), (21, 0.7, 30), (1, 1e9, 1)]
)
def test_the_n_rule(lines, n, workers):
    assert asked_for(lines, n) == workers


def test_workers_rise_at_once_and_fall_only_after_a_delay():
    scaler = Scaler(max_workers=6)
    assert scaler.wanted([("a", 4, 1)], 0) == 4
    assert scaler.wanted([("a", 4, 1)], 1) == 4
    assert scaler.wanted([("a", 4, 1)], 1 + SHRINK_DELAY) == 1
    assert scaler.wanted([("a", 4, 30)], 100) == 4
    assert scaler.wanted([("a", 4, 30), ("b", 9, 9)], 101) == 6
    assert [scaler.wanted([], now) for now in (102, 500)] == [6, 6]


OUTCOMES = st.builds(
    lambda index, part, attempt, kind: Outcome("j", index, part, attempt, **kind),
    st.integers(0, 2),
    st.sampled_from([FETCH, JOIN, 0, 1]),
    st.integers(0, 2),
    st.sampled_from([{"results": DONE}, {"retry": "x"}, {"plan": "p", "shards": 2}, {}]),
)


@given(st.lists(OUTCOMES, max_size=40))
def test_replaying_what_was_accepted_gives_the_same_ledger(outcomes):
    def fresh():
        return Ledger("j", [Source("", ("POS", "POS"))] * 3)

    live, replayed = fresh(), fresh()
    for outcome in [outcome for outcome in outcomes if live.record(outcome) is not None]:
        assert replayed.record(outcome) is not None
    assert vars(replayed) == vars(live)
    assert live.done == 2 * (3 - len(live.unfinished))


def test_a_public_host_is_paced_across_jobs_and_holds_up_no_other():
    hosts = Hosts()
    slow = [f"http://slow.org/{at}" for at in range(9)]
    first, second = (
        dispatch([*slow, "http://quick.org/", ""], "a", hosts),
        dispatch(slow, "b", hosts),
    )
    assert sorted(task.index for task in sent(first, 0)) == [0, 9, 10]
    assert sent(second, 0) == []
    assert sum(len(sent(job, now)) for now in range(1, 9) for job in (first, second)) == 2
    first.hear_of((0, FETCH), is_downloading=False, now=10)
    assert len(sent(second, 10)) == 1


def test_retry_after_pauses_the_whole_host():
    job = dispatch(["http://a.org/1", "http://a.org/2"])
    sent(job, 0)
    job.accept(Outcome("j", 0, FETCH, 0, retry="HTTP 429", retry_after=30), 0)
    assert sent(job, 29) == []
    assert [(task.index, task.attempt) for task in sent(job, 31)] == [(0, 1)]


@pytest.mark.parametrize("answered", [False, True])
def test_only_a_host_that_never_answered_is_given_up(answered):
    job = dispatch([f"http://dead.org/{at}" for at in range(500)])
    for now in range(SILENT_TRIES + 1):
        for task in sent(job, now):
            silence = {"results": {"POS": Result(error="timed out")}, "host_silent": True}
            fields = {"results": DONE} if answered and not now else silence
            job.accept(Outcome("j", task.index, FETCH, 0, **fields), now)
    assert job.ledger.failed == (SILENT_TRIES if answered else 500)


def test_a_task_is_overdue_only_if_the_queue_has_moved_on_and_nobody_holds_it():
    job = dispatch(["", ""])
    sent(job, 0)
    assert job.requeue_overdue(served_until=0) == 0
    job.hear_of((1, FETCH), False, OVERDUE)
    assert job.requeue_overdue(served_until=OVERDUE + 1) == 1
    assert [task.index for task in sent(job, OVERDUE + 1)] == [0]


def test_a_finished_book_is_joined_before_the_next_is_begun():
    job = dispatch(["", ""])
    for task in sent(job, 0):
        job.accept(Outcome("j", task.index, FETCH, 0, plan="p", shards=2), 0)
    for _ in range(2):
        job.accept(Outcome("j", 0, job.next_task(0, True, True).part, 0), 0)
    assert [(task.index, task.part) for task in sent(job, 0)] == [(0, JOIN), (1, 0), (1, 1)]


def test_the_window_is_shallow_and_a_small_job_never_waits_behind_a_big_one():
    window, big, small = Window(lead=1), dispatch([""] * 10_000, "big"), dispatch([""], "small")
    first = window.fill([big], slots=2, now=0)
    assert len(first) == 4
    assert [task.job for task in window.fill([big, small], slots=2, now=0)] == ["small"]
    for task in first:
        big.hear_of((task.index, FETCH), False, 0)
    other = dispatch([""] * 10_000, "other")
    shares = Counter(task.job for task in window.fill([big, other], slots=2, now=0))
    assert shares == {"big": 4, "other": 4}
