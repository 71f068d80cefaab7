"""The models that this process holds, and how shards pass through them."""

import gc
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import torch
from stanza.models.common.doc import Document
from stanza.models.common.foundation_cache import FoundationCache

from runner.operations import implementation
from runner.operations.contract import Failure, Options, Output, Shard
from runner.operations.nlp import notes, sentences
from runner.operations.nlp.catalogue import PROCESSORS, Catalogue, ModelFile
from runner.operations.nlp.models import stanza_version
from runner.operations.nlp.stock import Stage, load_processors, stock_stage

if TYPE_CHECKING:
    from runner.operations.nlp.fast.stages import FastStages

type Results = dict[str, Output | Failure]

SEGMENTERS = ("tokenize", "mwt")


class _Text(NamedTuple):
    """A shard in words and sentences."""

    document: Document
    long_tokens: dict[int, str]
    split_sentences: int


class Pipeline:
    """One model set at one precision. Processors are loaded when first needed."""

    def __init__(self, options: Options) -> None:
        torch.set_num_threads(1)
        # oneDNN takes longer to set up the small products left to torch than to do them.
        torch.backends.mkldnn.enabled = options.precision == "exact"  # type: ignore[assignment]
        self._options = options
        self._catalogue = Catalogue(options)
        self._shared = FoundationCache(local_files_only=True)
        self._digests: dict[ModelFile, str] = {}
        self._stages: dict[str, Stage] = {}
        self._verdicts: dict[str, str] = {}
        self._fast: FastStages | None = None
        self._remember_files(*SEGMENTERS)
        segmenters = load_processors(self._catalogue, "tokenize", self._shared)
        self._tokenizer, self._expander = segmenters["tokenize"], segmenters.get("mwt")
        if options.precision == "fast":
            from runner.operations.nlp.fast import stages, tokenizer

            tokenizer.speed_up(self._tokenizer)
            self._fast = stages.FastStages(self._catalogue, self._shared)

    def serves(self, options: Options) -> bool:
        """False too if a loaded file has since changed, or results would be cached as its."""
        now, loaded = Catalogue(options), self._catalogue
        return (
            options.precision == self._options.precision
            and (now.folder, now.language) == (loaded.folder, loaded.language)
            and now.package == loaded.package
            and now.files(PROCESSORS) == loaded.files(PROCESSORS)
            and all(now.digest(file) == digest for file, digest in self._digests.items())
        )

    def load(self, operations: Iterable[str]) -> None:
        for operation in operations:
            before: dict[str, Stage] = {}
            for name in self._catalogue.processors(operation):
                if name in SEGMENTERS:
                    continue
                if name not in self._stages:
                    self._remember_files(name)
                    self._stages[name] = self._stage(name, before)
                before[name] = self._stages[name]

    def annotate(self, work: Sequence[tuple[Document, Sequence[str]]]) -> None:
        """Give each document, already in words, what its operations need."""
        needs = [
            {name for operation in operations for name in self._catalogue.processors(operation)}
            for _, operations in work
        ]
        try:
            for name in PROCESSORS:
                documents = [
                    document
                    for (document, _), names in zip(work, needs, strict=True)
                    if name in names and document.sentences
                ]
                if documents and name not in SEGMENTERS:
                    self._stages[name].annotate(documents)
        finally:
            if self._fast:
                self._fast.forget()

    def run(self, shards: Sequence[Shard]) -> list[Results]:
        self.load(sorted({operation for shard in shards for operation in shard.operations}))
        try:
            return self._together(shards)
        except Exception:
            return [
                {name: self._alone(shard, name) for name in shard.operations} for shard in shards
            ]

    def method(self, operation: str) -> str:
        names = self._catalogue.processors(operation)
        parts = [f"{PROCESSORS[n]} {self._verdicts[n]}" for n in names if n in self._verdicts]
        return f"Stanza {stanza_version()}, {', '.join(parts) or 'exact'}"

    def _alone(self, shard: Shard, operation: str) -> Output | Failure:
        try:
            return self._together([Shard((operation,), shard.data, shard.weight)])[0][operation]
        except Exception as error:
            cause = f"{type(error).__name__}: {error}".splitlines()[0][:200]
            return Failure(f"Stanza could not analyse the text ({cause})")

    def _together(self, shards: Sequence[Shard]) -> list[Results]:
        texts = [(self._segment(shard.data.decode()), shard.operations) for shard in shards]
        self.annotate([(text.document, operations) for text, operations in texts])
        for text, _ in texts:
            sentences.restore_long_tokens(text.document, text.long_tokens)
        return [{name: self._write(text, name) for name in names} for text, names in texts]

    def _segment(self, original: str) -> _Text:
        text = sentences.Abridged(original)
        document = self._tokenizer.process(text.text)
        long_tokens = sentences.hide_long_tokens(document, text)
        if self._expander and document.sentences:
            self._expander.process(document)
        document, split = sentences.split_long_sentences(document)
        return _Text(document, long_tokens, split)

    def _write(self, text: _Text, operation: str) -> Output:
        module = implementation(operation)
        counts = Counter({notes.Note.SPLIT: text.split_sentences})
        data = "".join(module.write(sentence, counts) for sentence in text.document.sentences)
        note, words = notes.describe(counts), text.document.num_words
        return Output(data.encode(), module.SUFFIX, note, self.method(operation), words)

    def _stage(self, name: str, before: dict[str, Stage]) -> Stage:
        if self._fast and self._fast.covers(name):
            stage = self._fast.load(name, before)
            if not isinstance(stage, str):
                self._verdicts[name] = "int8"
                return stage
            self._verdicts[name] = f"exact ({stage})"
        return stock_stage(self._catalogue, name, self._shared)

    def _remember_files(self, *processors: str) -> None:
        for file in self._catalogue.files(processors):
            self._digests[file] = self._catalogue.digest(file)


_loaded: list[Pipeline] = []


def pipeline_for(options: Options) -> Pipeline:
    """The process's one pipeline, replaced when other models are asked for."""
    if _loaded and not _loaded[0].serves(options):
        _loaded.clear()
        gc.collect()
    if not _loaded:
        _loaded.append(Pipeline(options))
    return _loaded[0]
