"""Check, download and identify the models that a job needs. Nothing here loads one."""

import hashlib
import json
import os
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from runner.errors import RunnerError, UsageError
from runner.operations import OPERATIONS, family_of
from runner.operations.contract import Options
from runner.operations.nlp.catalogue import CATALOGUE, Catalogue, ModelFile
from runner.paths import home, replacing

ENGINE_VERSION = 2
"""Raise it whenever the same text and models could give other bytes."""
RESOURCES_VERSION = "1.15.0"
RESOURCES_URL = "https://raw.githubusercontent.com/stanfordnlp/stanza-resources/main"
STANFORD_URL = "https://nlp.stanford.edu/software/stanza/stanza-resources"
SILENCE_SECONDS = 60

type Progress = Callable[[str, int, int], None]


def needed_files(options: Options, operations: Sequence[str]) -> list[str]:
    """Paths under `options.models`, all of which exist."""
    if missing := _missing(options, operations):
        raise UsageError(f"the model file {Path(options.models, missing[0].path)} is missing")
    return [CATALOGUE, *(file.path for file in _files(Catalogue(options), operations))]


def available_operations(options: Options) -> list[str]:
    catalogue = Catalogue(options)
    return [name for name in OPERATIONS if family_of(name) == "nlp" and not catalogue.lacks(name)]


def fingerprint(operation: str, options: Options) -> str:
    catalogue = Catalogue(options)
    digests = [catalogue.digest(file) for file in _files(catalogue, [operation])]
    models = hashlib.sha256(" ".join(digests).encode()).hexdigest()[:32]
    return f"nlp-{ENGINE_VERSION} stanza-{stanza_version()} {options.precision} {models}"


def prepared_folder() -> Path:
    """Where the fast path keeps its weights, verdicts and compiled kernels."""
    return home() / "nlp" / "prepared"


@cache
def stanza_version() -> str:
    from importlib.metadata import version

    return version("stanza")


def download(options: Options, operations: Sequence[str], progress: Progress) -> None:
    """Fetch whatever the operations need and the folder lacks from Stanza's hub."""
    if _complete(options, operations):
        return
    from filelock import FileLock

    folder = Path(options.models)
    version = os.environ.get("STANZA_RESOURCES_VERSION", RESOURCES_VERSION)
    with FileLock(folder / ".download.lock"):
        if _complete(options, operations):
            return
        # Checksums change when Stanza republishes a model, so an old catalogue will not do.
        base = os.environ.get("STANZA_RESOURCES_URL", RESOURCES_URL)
        base = STANFORD_URL if base.lower() in ("stanford", "stanfordnlp") else base
        _fetch(f"{base}/resources_{version}.json", folder, CATALOGUE, (), progress)
        pattern = os.environ.get("STANZA_MODEL_URL", "default")
        if pattern.lower() == "default":
            pattern = Catalogue(options).resources["url"]
        for file in _missing(options, operations):
            filename = f"{file.kind}/{file.name}.pt"
            url = pattern.format(resources_version=version, lang=file.language, filename=filename)
            _fetch(url, folder, file.path, file.checksums, progress)


def _files(catalogue: Catalogue, operations: Sequence[str]) -> list[ModelFile]:
    return catalogue.files(name for each in operations for name in catalogue.processors(each))


def _missing(options: Options, operations: Sequence[str]) -> list[ModelFile]:
    catalogue = Catalogue(options)
    files = _files(catalogue, operations)
    return [file for file in files if not (catalogue.folder / file.path).is_file()]


def _complete(options: Options, operations: Sequence[str]) -> bool:
    return Path(options.models, CATALOGUE).exists() and not _missing(options, operations)


def _fetch(url: str, folder: Path, name: str, checksums: Sequence[str], progress: Progress) -> None:
    from http.client import HTTPException
    from urllib.request import urlopen

    try:
        with replacing(folder / name) as scratch:
            digest = hashlib.md5(usedforsecurity=False)
            with urlopen(url, timeout=SILENCE_SECONDS) as response, scratch.open("wb") as file:
                total = int(response.headers.get("Content-Length", 0))
                while chunk := response.read(1 << 20):
                    file.write(chunk)
                    digest.update(chunk)
                    progress(name, file.tell(), total or file.tell())
            if checksums and digest.hexdigest() not in checksums:
                raise ValueError("the file is damaged: its MD5 is not the catalogue's")
            if name == CATALOGUE:
                json.loads(scratch.read_bytes())  # A proxy's error page must not be kept.
    except (OSError, HTTPException, ValueError) as error:
        raise RunnerError(
            f"could not download Stanza's {name} from {url}: {error}. To use models that you"
            " already have, set nlp.models to a folder laid out like stanza_resources."
        ) from error
