"""The engine behind POS, CONSTITUENCY and DEPENDENCY. Only `run` loads Stanza."""

from collections.abc import Sequence

from runner.operations import implementation
from runner.operations.contract import Document, Failure, Options, Output, Shard
from runner.operations.nlp import notes, text
from runner.operations.nlp.models import fingerprint

__all__ = ["cut", "fingerprint", "join", "memory", "run", "weight"]

MEMORY_BYTES = {"fast": 1_200_000_000, "exact": 2_000_000_000}


def memory(options: Options) -> int:
    return MEMORY_BYTES[options.precision]


def weight(size: int) -> float:
    return size / text.SHARD_CHARACTERS


def cut(document: Document, operations: Sequence[str], options: Options) -> list[Shard]:
    from runner.operations.documents import text_of

    return [
        Shard(tuple(operations), piece.encode(), weight(len(piece)))
        for piece in text.pieces(text.clean(text_of(document)))
    ]


def run(shards: Sequence[Shard], options: Options) -> list[dict[str, Output | Failure]]:
    from runner.operations.nlp.pipeline import pipeline_for

    return pipeline_for(options).run(shards)


def join(operation: str, parts: Sequence[Output]) -> Output:
    module = implementation(operation)
    words = sum(part.words for part in parts)
    return Output(
        module.join([part.data for part in parts]),
        module.SUFFIX,
        note=notes.total(part.note for part in parts) if words else "the document has no words",
        method=" / ".join(sorted({part.method for part in parts})),
        words=words,
    )
