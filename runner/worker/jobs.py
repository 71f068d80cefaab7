"""A job's settings, and its models, made ready on this machine."""

import threading
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from msgspec.structs import replace

from runner.addressing import name_of
from runner.backends.protocols import Store
from runner.errors import BackendError, DocumentError
from runner.paths import home, published_models
from runner.protocol import MODELS, Job
from runner.records import Records


class Jobs:
    def __init__(self, records: Records) -> None:
        self._records = records
        self._lock = threading.Lock()
        self._cached = lru_cache(maxsize=256)(self._load)

    def __getitem__(self, job_id: str) -> Job:
        with self._lock:
            return self._cached(job_id)

    def _load(self, job_id: str) -> Job:
        if not (job := self._records.job(job_id)):
            raise DocumentError("its job is no longer in the store")
        files = job.model_files
        folder = linked_folder(self._records.store, files) if files else published_models()
        return replace(job, options=replace(job.options, models=str(folder)))


def linked_folder(store: Store, files: dict[str, str]) -> Path:
    """A folder laid out as the user's was, of links to files that can no longer change."""
    folder = home() / "model-sets" / name_of(files)[:32]
    for name, digest in files.items():
        link = folder / name
        if ".." in link.parts or not link.is_relative_to(folder):
            raise DocumentError(f"a model file lies outside its folder: {name}")
        target = store.file(MODELS + digest)
        try:
            link.parent.mkdir(parents=True, exist_ok=True)
            if link.resolve() != target.resolve():
                link.unlink(missing_ok=True)
            with suppress(FileExistsError):
                link.symlink_to(target)
        except OSError as error:
            raise BackendError(f"cannot use {home()}: {error.strerror}") from error
    return folder
