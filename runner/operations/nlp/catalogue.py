"""Which files serve a language and package, by Stanza's rules but without importing it."""

import hashlib
import json
import os
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from runner.errors import UsageError
from runner.operations import implementation
from runner.operations.contract import Options
from runner.paths import home, replacing

CATALOGUE = "resources.json"
PROCESSORS = {
    "tokenize": "tokenizer",
    "mwt": "multi-word token",
    "pos": "part-of-speech",
    "lemma": "lemma",
    "depparse": "dependency",
    "constituency": "constituency",
}
"""In the order in which they run, each with its name in plain words."""


class ModelFile(NamedTuple):
    language: str
    kind: str
    name: str
    checksums: tuple[str, ...]
    """The MD5s that the catalogue accepts, the current one first."""

    @property
    def path(self) -> str:
        return f"{self.language}/{self.kind}/{self.name}.pt"


class Catalogue:
    """One language and package of a folder's resources.json."""

    def __init__(self, options: Options) -> None:
        self.folder = Path(options.models)
        self.resources = _resources(self.folder)
        self.package = options.package.strip().lower()
        language = options.language.strip().lower()
        if not isinstance(self.resources.get(language), dict):
            raise UsageError(f"the models in {self.folder} have no language {language!r}")
        self.language: str = self.resources[language].get("alias", language)
        self._entries: dict[str, Any] = self.resources[self.language]
        if self._model("tokenize") is None:
            known = ", ".join(sorted(self._entries.get("packages", ()))) or "none"
            raise UsageError(
                f"there is no package {self.package!r} for language {self.language!r};"
                f" its packages are: {known}"
            )

    def lacks(self, operation: str) -> list[str]:
        return [name for name in implementation(operation).PROCESSORS if not self._model(name)]

    def processors(self, operation: str) -> list[str]:
        """What must run for the operation, in order."""
        if lacking := self.lacks(operation):
            raise UsageError(
                f"{operation} needs a {PROCESSORS[lacking[0]]} model, and package"
                f" {self.package!r} has none for language {self.language!r}"
            )
        wanted = {"tokenize", "mwt", *implementation(operation).PROCESSORS}
        return [name for name in PROCESSORS if name in wanted and self._model(name)]

    def files(self, processors: Iterable[str]) -> list[ModelFile]:
        """The processors' models, with the word vectors and character models that they read."""
        wanted: list[tuple[str, str]] = []
        for kind in processors:
            name = self._model(kind)
            if name and (kind, name) != ("lemma", "identity"):
                dependencies = self._entry(kind, name).get("dependencies", ())
                wanted += [(kind, name), *((on["model"], on["package"]) for on in dependencies)]
        return [self._file(kind, name) for kind, name in dict.fromkeys(wanted)]

    def digest(self, file: ModelFile) -> str:
        """The file's MD5, or the one that it will have once downloaded."""
        path = self.folder / file.path
        if path.exists():
            status = path.stat()
            return _md5(path.resolve(), status.st_size, status.st_mtime_ns)
        if not file.checksums:
            raise UsageError(f"the model file {path} is missing")
        return file.checksums[0]

    def _entry(self, kind: str, name: str) -> dict[str, Any]:
        return dict(self._entries.get(kind, {}).get(name, {}))

    def _file(self, kind: str, name: str) -> ModelFile:
        entry = self._entry(kind, name)
        checksums = tuple(entry[key] for key in ("md5", "alternate_md5") if key in entry)
        return ModelFile(self.language, kind, name, checksums)

    def _model(self, processor: str) -> str | None:
        if self.package in self._entries.get(processor, {}):
            return self.package
        package = self._entries.get("packages", {}).get(self.package, {})
        name: str | None = package.get(processor) or package.get("optional", {}).get(processor)
        if name is None and processor == "mwt":
            plain = self.package.removesuffix("_nocharlm").removesuffix("_charlm")
            return plain if plain in self._entries.get("mwt", {}) else None
        return name


def _resources(folder: Path) -> dict[str, Any]:
    path = folder / CATALOGUE
    try:
        return _parse(path, path.stat().st_mtime_ns)
    except OSError as error:
        raise UsageError(
            f"{folder} is not laid out like stanza_resources: cannot read its {CATALOGUE}"
            f" ({error.strerror})"
        ) from error
    except (TypeError, ValueError) as error:
        raise UsageError(f"{path} is not a Stanza catalogue: {error}") from error


@lru_cache(maxsize=4)
def _parse(path: Path, _modified: int) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes()))


@lru_cache(maxsize=256)
def _md5(path: Path, size: int, modified: int) -> str:
    """Remembered on disk too, since a model set takes a second to read."""
    key = hashlib.sha256(os.fsencode(f"{path} {size} {modified}")).hexdigest()
    memo = home() / "nlp" / "digests" / key
    if not memo.exists():
        with path.open("rb") as file, replacing(memo) as scratch:
            scratch.write_text(hashlib.file_digest(file, "md5").hexdigest())
    return memo.read_text()
