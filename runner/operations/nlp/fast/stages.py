"""Choose fast or exact for each processor, and keep the prepared weights and the verdict."""

import gc
import hashlib
import pickle
import platform
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import psutil
import torch
from filelock import FileLock
from stanza.models.common.doc import Document, Sentence
from stanza.models.common.foundation_cache import FoundationCache

from runner.operations.nlp.catalogue import Catalogue, ModelFile
from runner.operations.nlp.fast import linear, proof
from runner.operations.nlp.fast.arcs import DependencyParser
from runner.operations.nlp.fast.charlm import CharacterModel
from runner.operations.nlp.fast.inputs import Foundations, groups
from runner.operations.nlp.fast.linear import Unsupported
from runner.operations.nlp.fast.tagger import Tagger
from runner.operations.nlp.fast.trees import ConstituencyParser
from runner.operations.nlp.models import ENGINE_VERSION, prepared_folder, stanza_version
from runner.operations.nlp.stock import Stage, stock_stage
from runner.paths import replacing

WORDS_TOGETHER = 5_500
"""A full shard of prose fits. Denser text is taken in turns, which bounds memory."""


class FastModel(Protocol):
    def annotate(self, sentences: Sequence[Sentence], foundations: Foundations) -> None: ...


MODELS: dict[str, Callable[[Any], FastModel]] = {
    "pos": Tagger,
    "depparse": DependencyParser,
    "constituency": ConstituencyParser,
}


class FastStage:
    def __init__(self, model: FastModel, foundations: Foundations) -> None:
        self._model, self._foundations = model, foundations

    def annotate(self, documents: Sequence[Document]) -> None:
        sentences = [sentence for document in documents for sentence in document.sentences]
        for group in groups(sentences, WORDS_TOGETHER):
            psutil.heap_trim()  # Or the holes that one model leaves add to the next one's peak.
            self._model.annotate(group, self._foundations)


class FastStages:
    """The fast stages of one model set."""

    def __init__(self, catalogue: Catalogue, shared: FoundationCache) -> None:
        self._catalogue, self._shared = catalogue, shared
        self._character_models: dict[ModelFile, CharacterModel] = {}

    def covers(self, name: str) -> bool:
        return name in MODELS

    def load(self, name: str, before: dict[str, Stage]) -> FastStage | str:
        """The processor's fast stage, or why it has none. `before` are the stages that feed it."""
        if linear.instructions() is None:
            return "this CPU has no int8 instructions"
        files = self._catalogue.files([name, *before])
        model: FastModel | str = self._prepared(files, partial(self._prove, name, before))
        return model if isinstance(model, str) else FastStage(model, self._foundations(name))

    def forget(self) -> None:
        for model in self._character_models.values():
            model.forget()

    def _prove(self, name: str, before: dict[str, Stage]) -> bytes:
        # With a cache of its own, the character models in floats go when the proof is over.
        shared = FoundationCache(self._shared, local_files_only=True)
        shared.charlms = {}
        exact = stock_stage(self._catalogue, name, shared)
        earlier = [stage.annotate for stage in before.values()]
        try:
            prepared = pickle.dumps(MODELS[name](exact.processor))
            fast = FastStage(pickle.loads(prepared), self._foundations(name))
            fault = proof.disagreement(earlier, exact.annotate, fast.annotate)
        except Unsupported as reason:
            fault = str(reason)
        except (AttributeError, LookupError, RuntimeError, TypeError, ValueError) as error:
            fault = f"its layers did not fit the int8 ones: {type(error).__name__}"
        return pickle.dumps(fault) if fault else prepared

    def _foundations(self, name: str) -> Foundations:
        files = {file.kind: file for file in self._catalogue.files([name])}
        if not files.keys() >= {"pretrain", "forward_charlm", "backward_charlm"}:
            raise Unsupported("the catalogue does not list its character models")
        return Foundations(
            self._shared.load_pretrain(str(self._catalogue.folder / files["pretrain"].path)),
            self._character_model(files["forward_charlm"]),
            self._character_model(files["backward_charlm"]),
        )

    def _character_model(self, file: ModelFile) -> CharacterModel:
        def convert() -> bytes:
            path = str(self._catalogue.folder / file.path)
            return pickle.dumps(CharacterModel(FoundationCache().load_charlm(path)))

        if file not in self._character_models:
            self._character_models[file] = self._prepared([file], convert)
        return self._character_models[file]

    def _prepared(self, files: Sequence[ModelFile], make: Callable[[], bytes]) -> Any:
        """What `make` pickles, made once for these files' contents and this kind of CPU."""
        path = self._path(files)
        if not path.exists():
            with FileLock(path.with_suffix(".lock")), torch.no_grad():
                if not path.exists():
                    with replacing(path) as scratch:
                        scratch.write_bytes(make())
            gc.collect()  # Stanza's processors are cyclic, and hold the weights in floats.
        with path.open("rb") as file:
            return pickle.load(file)

    def _path(self, files: Sequence[ModelFile]) -> Path:
        # The code is part of the key because a pickle is only as good as the classes it names.
        code = sorted(Path(__file__).parent.glob("*.*"))
        key = hashlib.sha256(b"".join(path.read_bytes() for path in code if path.is_file()))
        versions = ENGINE_VERSION, stanza_version(), platform.machine(), linear.instructions()
        key.update(repr((versions, [self._catalogue.digest(file) for file in files])).encode())
        return prepared_folder() / f"{files[0].kind}-{key.hexdigest()[:32]}.pickle"
