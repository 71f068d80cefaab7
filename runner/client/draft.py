"""A spec and its lines, made into the job that a fleet sees. Changes nothing."""

import hashlib
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from runner import limits
from runner.addressing import name_of
from runner.backends.protocols import Needs
from runner.errors import UsageError
from runner.operations import family_of
from runner.operations.contract import Options
from runner.paths import published_models
from runner.protocol import INPUTS, MODELS, FetchRules, Job, Source
from runner.spec import InvalidInput, Line, Spec
from runner.urls import host_of, is_url, promised_type


class LocalFile(NamedTuple):
    path: Path
    size: int
    digest: str


class Draft:
    def __init__(self, spec: Spec, lines: list[Line]) -> None:
        self.spec, self.lines = spec, lines
        self.uploads: dict[str, LocalFile] = {}
        """By store key."""
        self.analyses = sorted(
            name for name in {line.operation for line in lines} if family_of(name) == "nlp"
        )
        self.options = Options(
            language=spec.nlp.language,
            models=str(spec.model_folder or published_models()),
            package="default" if spec.model_folder else spec.nlp.models,
            precision=spec.nlp.precision,
            pages=spec.pdf.pages,
            dpi=spec.pdf.dpi,
        )
        self._group_lines()
        self.job = self._job()
        self.name = name_of(self.job, self.sources)[:16]

    def _group_lines(self) -> None:
        places: dict[str, int] = {}
        self.first_lines: list[Line] = []
        self.source_of: list[int] = []
        """For each line, the index of its source."""
        operations: list[list[str]] = []
        for line in self.lines:
            place = line.location.partition("#")[0] if line.location[0] == "h" else line.location
            index = places.setdefault(place, len(places))
            if index == len(operations):
                self.first_lines.append(line)
                operations.append([])
            operations[index].append(line.operation)
            self.source_of.append(index)
        files = described([place for place in places if not is_url(place)], limits.DOWNLOAD_BYTES)
        mirrors = sorted(self.spec.fetch.mirrors.items(), reverse=True)
        self.sources = []
        for place, named in zip(places, operations, strict=True):
            source = Source("", tuple(named), promised_type(place))
            match files.get(place):
                case None:
                    source = replace(source, url=mirrored(place, mirrors))
                case LocalFile() as file:
                    self.uploads[INPUTS + file.digest] = file
                    source = replace(source, digest=file.digest, size=file.size)
                case cause:
                    source = replace(source, refusal=cause)
            self.sources.append(source)

    def _job(self) -> Job:
        spec, fetch = self.spec, self.spec.fetch
        is_local = spec.fleet.provider == "local"
        rules = FetchRules(
            per_host=fetch.per_host,
            timeout=fetch.timeout,
            allow_private=is_local if fetch.allow_private is None else fetch.allow_private,
            mirror_hosts=tuple(sorted(map(host_of, fetch.mirrors.values()))),
        )
        return Job(
            lines=len(self.lines),
            n=spec.n,
            terminate=spec.terminate,
            options=replace(self.options, models=""),
            model_files=self._model_files(),
            time_limits={"nlp": spec.nlp.timeout, "pdf": spec.pdf.timeout},
            fetch=rules,
            deadline=spec.fleet.deadline,
            max_cost=spec.fleet.max_cost,
        )

    def _model_files(self) -> dict[str, str]:
        if not (self.analyses and (folder := self.spec.model_folder)):
            return {}
        from runner.operations.nlp.models import needed_files

        try:
            names = needed_files(self.options, self.analyses)
            files = described([str(folder / name) for name in names], limits.MODEL_BYTES)
            digests = {}
            for name, (path, file) in zip(names, files.items(), strict=True):
                if isinstance(file, str):
                    raise UsageError(f"{path}: {file}")
                self.uploads[MODELS + file.digest], digests[name] = file, file.digest
        except UsageError as error:
            raise InvalidInput.at(self.spec.places["nlp.models"], str(error)) from error
        return digests

    @property
    def needs(self) -> Needs:
        is_published = self.analyses and not self.spec.model_folder
        return Needs(
            fleet=self.spec.fleet.name,
            lines=len(self.lines),
            language=self.options.language,
            package=self.options.package if is_published else None,
            analyses=frozenset(self.analyses),
            buckets=frozenset(host_of(one.url) for one in self.sources if one.url[:3] == "s3:"),
            bake_command=self.spec.command("bake"),
        )


def mirrored(url: str, mirrors: list[tuple[str, str]]) -> str:
    for prefix, replacement in mirrors:
        if url.startswith(prefix):
            return replacement + url.removeprefix(prefix)
    return url


def described(paths: list[str], limit: int) -> dict[str, LocalFile | str]:
    """Each file's size and digest, or why it cannot be used."""

    def describe(path: str) -> LocalFile | str:
        try:
            with Path(path).open("rb") as file:
                if (size := os.fstat(file.fileno()).st_size) > limit:
                    return f"larger than the limit of {limit // 10**6:,} MB"
                return LocalFile(Path(path), size, hashlib.file_digest(file, "sha256").hexdigest())
        except OSError as error:
            return f"cannot read the file: {error.strerror}"

    with ThreadPoolExecutor(os.process_cpu_count()) as pool:
        return dict(zip(paths, pool.map(describe, paths, buffersize=256), strict=True))
