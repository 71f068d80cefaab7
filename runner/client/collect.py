"""From a job's journal to result files, and to one row for every line."""

import os
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import msgspec

from runner.client.draft import Draft
from runner.client.files import ResultFolder, stem_for
from runner.paths import replacing
from runner.protocol import Result, Status
from runner.records import THREADS, Records
from runner.report import write_report
from runner.report.model import Row, Summary
from runner.spec import Line
from runner.urls import is_url, without_password


class Journal:
    """The first result of each source and operation is the one that counts."""

    def __init__(self, records: Records, job: str) -> None:
        self._records, self._job = records, job
        self._segments = 0
        self.results: dict[str, dict[int, Result]] = defaultdict(dict)

    def read_up_to(self, segments: int) -> Iterator[tuple[int, str, Result]]:
        for outcome in self._records.outcomes(self._job, range(self._segments, segments)):
            for operation, result in outcome.results.items():
                if self.results[operation].setdefault(outcome.index, result) is result:
                    yield outcome.index, operation, result
        self._segments = max(self._segments, segments)


class Collector:
    def __init__(self, records: Records, job: str, draft: Draft) -> None:
        self._draft, self._spec = draft, draft.spec
        self._journal = Journal(records, job)
        self._folder = ResultFolder(self._spec.results_folder, records.store)
        self._in_folder = f"{self._spec.results_folder.name}/"
        self._unsaved: dict[str, str] = {}
        self._pool = ThreadPoolExecutor(THREADS)

    def _stem(self, index: int, operation: str, result: Result) -> str:
        return stem_for(self._draft.first_lines[index].location, operation, result.name)

    def collect(self, status: Status) -> None:
        """After a BackendError, calling it again carries on."""
        for index, operation, result in self._journal.read_up_to(status.segments):
            if not result.error:
                self._unsaved[self._stem(index, operation, result)] = result.name
        wanted = {
            stem: name for stem, name in self._unsaved.items() if stem not in self._folder.saved
        }
        for _ in self._pool.map(self._folder.save, wanted, wanted.values(), buffersize=4 * THREADS):
            pass
        self._unsaved.clear()

    def _row(self, line: Line, index: int, unfinished: Result) -> Row:
        result = self._journal.results[line.operation].get(index, unfinished)
        head = line.number, line.operation, without_password(line.written)
        link = self._link(line.location)
        if result.error:
            return Row(*head, "error", None, result.error, False, None, link)
        saved = self._folder.saved[self._stem(index, line.operation, result)]
        output = self._in_folder + saved.name
        return Row(*head, "ok", output, None, result.cached, saved.note or None, link)

    def _link(self, location: str) -> str:
        if location.startswith("s3://"):
            bucket, _, key = location.removeprefix("s3://").partition("/")
            return (
                f"https://s3.console.aws.amazon.com/s3/object/{quote(bucket)}?prefix={quote(key)}"
            )
        if is_url(location):
            return without_password(location).replace(" ", "%20")
        return quote(os.fsencode(os.path.relpath(location, self._spec.output.parent)))

    def methods(self) -> list[str]:
        return sorted({saved.method for saved in self._folder.saved.values()} - {""})

    def write(self, summary: Summary) -> list[Row]:
        self._pool.shutdown()
        unfinished = Result(error=f"not finished: {summary.reason}")
        pairs = zip(self._draft.lines, self._draft.source_of, strict=True)
        rows = [self._row(line, index, unfinished) for line, index in pairs]
        with replacing(self._spec.rows_file) as scratch, scratch.open("wb") as file:
            for row in rows:
                fields = msgspec.structs.asdict(row)
                del fields["link"]
                file.write(msgspec.json.encode(fields) + b"\n")
        saved = self._folder.saved.values()
        thumbnails = {self._in_folder + one.name: one.thumbnail for one in saved if one.thumbnail}
        write_report(self._spec.output, summary, rows, thumbnails)
        if summary.state == "done":
            self._folder.drop_unused()
        return rows
