"""Stanza's own processors, loaded one at a time around shared word vectors and character models."""

import inspect
import logging
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from typing import Any, Protocol
from unittest.mock import patch

import stanza
from stanza.models.common.doc import Document
from stanza.models.common.foundation_cache import FoundationCache
from torch.optim import Optimizer

from runner.errors import RunnerError
from runner.operations.nlp.catalogue import PROCESSORS, Catalogue


class Stage(Protocol):
    """One processor, exact or fast. What it adds to a document depends on that document alone."""

    def annotate(self, documents: Sequence[Document]) -> None: ...


def load_processors(catalogue: Catalogue, name: str, shared: FoundationCache) -> dict[str, Any]:
    """The processor and any that Stanza adds to it: a tokenizer may bring its "mwt"."""
    logging.getLogger("stanza").setLevel(logging.CRITICAL)
    # A remembered lemma would make a result depend on the shards before it.
    settings = {f"{name}_check_requirements": False, "lemma_store_results": False}
    try:
        with _without_compiler():
            pipeline = stanza.Pipeline(
                catalogue.language,
                dir=str(catalogue.folder),
                package=catalogue.package,
                processors=name,
                download_method=None,
                foundation_cache=shared,
                device="cpu",
                **settings,
            )
    except Exception as error:
        raise RunnerError(
            f"Stanza could not load the {PROCESSORS[name]} model in {catalogue.folder}: {error}"
        ) from error
    return dict(pipeline.processors)


def _without_compiler() -> AbstractContextManager[object]:
    """Stanza builds an optimiser for every model, whose decorator would import torch's compiler:
    seconds and 150 MB in each process, for something that never runs."""
    undecorated = inspect.unwrap(Optimizer.add_param_group)
    return patch.object(Optimizer, "add_param_group", undecorated)


class StockStage:
    def __init__(self, processor: Any) -> None:
        self.processor = processor

    def annotate(self, documents: Sequence[Document]) -> None:
        for document in documents:
            self.processor.process(document)


class StockConstituency(StockStage):
    """Stanza fails a whole document when its parser is stuck on one sentence."""

    def annotate(self, documents: Sequence[Document]) -> None:
        stuck = (AssertionError, TypeError, ValueError)
        for document in documents:
            try:
                self.processor.process(document)
            except stuck:
                for sentence in document.sentences:
                    alone = Document([])
                    alone.sentences = [sentence]
                    with suppress(*stuck):
                        self.processor.process(alone)


def stock_stage(catalogue: Catalogue, name: str, shared: FoundationCache) -> StockStage:
    kind = StockConstituency if name == "constituency" else StockStage
    return kind(load_processors(catalogue, name, shared)[name])
