"""Writing a job into the store, or finding that it is there already."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from msgspec.structs import replace

from runner.addressing import digest
from runner.backends.protocols import Conflict, Store
from runner.client.draft import Draft, LocalFile
from runner.client.observer import Observer
from runner.errors import RunnerError
from runner.protocol import SCRATCH, SCRATCH_DAYS, Job, JobState, Source, Status, encode
from runner.records import THREADS, Records

FRESH_SECONDS = SCRATCH_DAYS * 86_400 / 2
WORTH_A_LISTING = 20


def upload(store: Store, draft: Draft, observer: Observer) -> None:
    """Each file goes once, and again only when it is near expiry."""
    keys = list(draft.uploads)
    if len(keys) < WORTH_A_LISTING:
        stored = [entry for key in keys if (entry := store.stat(key))]
    else:
        folders = {key.rpartition("/")[0] + "/" for key in keys}
        stored = [entry for folder in folders for entry in store.list(folder)]
    oldest = time.time() - FRESH_SECONDS
    fresh = {one.key for one in stored if one.modified > oldest or not one.key.startswith(SCRATCH)}
    missing = {key: file for key, file in draft.uploads.items() if key not in fresh}

    def send(key: str, file: LocalFile) -> int:
        try:
            data = file.path.read_bytes()
        except OSError as error:
            raise RunnerError(f"cannot read {file.path}: {error.strerror}") from error
        if digest(data) != file.digest:
            raise RunnerError(f"{file.path} changed while it was being read; apply again")
        store.put(key, data)
        return file.size

    done, total = 0, sum(file.size for file in missing.values())
    with ThreadPoolExecutor(THREADS // 2) as pool:
        for size in pool.map(send, missing, missing.values(), buffersize=THREADS):
            observer.transfer("local files", done := done + size, total)


def next_run(records: Records, name: str, now: float) -> tuple[str, bool]:
    """The id to use, and whether that run is under way or has results that nobody collected."""
    keys = records.keys
    ids = [job for prefix in (keys.job, keys.status) for job in records.names(prefix, f"{name}-")]
    last = max((int(job.rpartition("-")[2]) for job in ids), default=0)
    job_id = f"{name}-{last}"
    if last and (job := records.job(job_id)):
        status = records.status(job_id)[0] or Status(job.lines)
        is_collectable = status.state == "done" and now - job.submitted < FRESH_SECONDS
        let_go = keys.collected + job_id if status.is_over else keys.open + job_id + keys.CANCEL
        if (is_collectable or not status.is_over) and not records.store.stat(let_go):
            return job_id, True
    return f"{name}-{last + 1}", False


def write_job(records: Records, job_id: str, job: Job, sources: list[Source], now: float) -> None:
    records.store.put(records.keys.sources + job_id, encode(sources))
    with suppress(Conflict):  # Another client has the very same job; they share it.
        records.store.swap(records.keys.job + job_id, encode(replace(job, submitted=now)), None)


def open_job(records: Records, job_id: str) -> None:
    """Written last, so that a manager never finds half a job."""
    records.store.put(records.keys.open + job_id, b"")


def ask_to_cancel(records: Records, job_id: str) -> None:
    records.store.put(records.keys.open + job_id + records.keys.CANCEL, b"")


def end_job(records: Records, job_id: str, state: JobState, message: str) -> None:
    """For when there is no manager to do it. What the journal holds is kept."""
    while job := records.job(job_id):
        status, version = records.status(job_id)
        status = status or Status(job.lines)
        if status.is_over:
            break
        status.state, status.message = state, message
        status.segments = records.segments(job_id)
        with suppress(Conflict):
            records.swap_status(job_id, status, version)
    records.close(job_id)
