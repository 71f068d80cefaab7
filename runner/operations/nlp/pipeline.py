"""The models that this process holds, and how shards pass through them."""

import gc
from collections import Counter
from collections.abc import Iterable, Sequence

import torch
from stanza.models.common.doc import Document
from stanza.models.common.foundation_cache import FoundationCache

from runner.operations import implementation
from runner.operations.contract import Failure, Options, Output, Shard
from runner.operations.nlp import notes, sentences
from runner.operations.nlp.catalogue import PROCESSORS, Catalogue
from runner.operations.nlp.models import stanza_version
from runner.operations.nlp.stock import Stage, load_processor, stock_stage


class Pipeline:
    """One model set at one precision. Processors are loaded when first needed."""

    def __init__(self, options: Options) -> None:
        torch.set_num_threads(1)
        self.catalogue = Catalogue(options)
        self._precision = options.precision
        self._shared = FoundationCache(local_files_only=True)
        self._digests = {
            file: self.catalogue.digest(file) for file in self.catalogue.files(["tokenize"])
        }
        self._tokenizer = load_processor(self.catalogue, "tokenize", self._shared)
        self._stages: dict[str, Stage] = {}

    def serves(self, options: Options) -> bool:
        now = Catalogue(options)
        return (now.folder, now.language, now.package, options.precision) == (
            self.catalogue.folder,
            self.catalogue.language,
            self.catalogue.package,
            self._precision,
        )

    def load(self, operations: Iterable[str]) -> None:
        for operation in operations:
            for name in self.catalogue.processors(operation)[1:]:
                if name not in self._stages:
                    self._stages[name] = stock_stage(self.catalogue, name, self._shared)

    def run(self, shards: Sequence[Shard]) -> list[dict[str, Output | Failure]]:
        self.load({operation for shard in shards for operation in shard.operations})
        return self._together(shards)

    def _together(self, shards):
        results = []
        for shard in shards:
            text = sentences.Abridged(shard.data.decode())
            document = self._tokenizer.process(text.text)
            hidden = sentences.hide_long_tokens(document, text)
            if "mwt" in self._stages:
                self._stages["mwt"].annotate([document])
            document, split = sentences.split_long_sentences(document)
            wanted = {n for o in shard.operations for n in self.catalogue.processors(o)}
            for name in list(PROCESSORS)[2:]:
                if name in wanted and document.sentences:
                    self._stages[name].annotate([document])
            sentences.restore_long_tokens(document, hidden)
            result = {}
            for operation in shard.operations:
                module = implementation(operation)
                counts = Counter({notes.Note.SPLIT: split})
                data = "".join(module.write(s, counts) for s in document.sentences).encode()
                method = f"Stanza {stanza_version()}, exact"
                result[operation] = Output(
                    data, module.SUFFIX, notes.describe(counts), method, document.num_words
                )
            results.append(result)
        return results


_loaded: list[Pipeline] = []


def pipeline_for(options: Options) -> Pipeline:
    if not (_loaded and _loaded[0].serves(options)):
        _loaded.clear()
        gc.collect()
        _loaded.append(Pipeline(options))
    return _loaded[0]
