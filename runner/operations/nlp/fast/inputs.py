"""What all three models read for a word: embeddings and both character models' states."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from stanza.models.common.doc import Sentence
from stanza.models.common.utils import simplify_punct

from runner.operations.nlp.fast.charlm import CharacterModel, Words
from runner.operations.nlp.fast.kernels import Floats
from runner.operations.nlp.fast.linear import Linear, Unsupported, blocks, quantize


class Foundations(NamedTuple):
    """What models share, and so do not keep among their own prepared weights."""

    pretrain: Any
    forward: CharacterModel
    backward: CharacterModel

    def vectors(self, ids: Sequence[int]) -> Floats:
        return np.asarray(self.pretrain.emb.numpy()[ids], np.float32)


class WordProjection:
    """The first layer's input weights. Each kind of input is rounded on its own scale."""

    def __init__(
        self, embedded: torch.Tensor, forward: torch.Tensor, backward: torch.Tensor, bias: Any
    ) -> None:
        self._embedded = Linear(embedded, bias)
        self._forward, self._backward = Linear(forward), Linear(backward)

    def __call__(
        self,
        embeddings: Sequence[Floats],
        sentences: Sequence[Words],
        foundations: Foundations,
        *,
        rooted: bool = False,
        boundaries: Floats | None = None,
    ) -> Floats:
        """`boundaries` are two rows, already projected, to put around each sentence."""
        # Embeddings differ so much in size that rounding them once causes most of int8's errors.
        precise = np.concatenate(embeddings, axis=1)
        embedded = quantize(precise)
        remainder = quantize(precise - embedded.restore())
        forward = foundations.forward.read(sentences, rooted=rooted)
        backward = foundations.backward.read(sentences, rooted=rooted)
        margin = 0 if boundaries is None else 1
        lengths = np.array([len(words) + rooted + 2 * margin for words in sentences])
        out = np.empty((lengths.sum(), len(self._embedded.scales)), np.float32)
        rows = np.arange(len(out))
        if boundaries is not None:
            ends = np.cumsum(lengths)
            out[ends - lengths], out[ends - 1] = boundaries
            rows = np.delete(rows, [ends - lengths, ends - 1])
        for block in blocks(len(rows), out.shape[1]):
            projected = self._embedded(embedded.take(block))
            self._embedded.add(remainder.take(block), projected)
            self._forward.add(forward.take(block), projected)
            self._backward.add(backward.take(block), projected)
            out[rows[block]] = projected
        return out


def groups(sentences: Sequence[Sentence], words: int) -> Iterator[list[Sentence]]:
    """Consecutive sentences, until they pass that many words and sentence boundaries."""
    group, size = [], 0
    for sentence in sentences:
        group.append(sentence)
        size += len(sentence.words) + 2
        if size >= words:
            yield group
            group, size = [], 0
    if group:
        yield group


def simplified(sentences: Sequence[Sentence]) -> list[Words]:
    """The words as Stanza's tagger and dependency parser see them: "?!" becomes "?"."""
    data = simplify_punct([[[word.text] for word in sentence.words] for sentence in sentences])
    return [tuple(text for (text,) in words) for words in data]


def require_usual_inputs(args: dict[str, Any]) -> None:
    """For the tagger and the dependency parser, whose settings have the same names."""
    if args.get("bert_model"):
        raise Unsupported("it uses a transformer")
    needed = ("char", "char_emb_dim", "charlm", "pretrain", "word_emb_dim", "tag_emb_dim")
    if not all(args.get(name) for name in needed):
        raise Unsupported("it lacks the usual character models or embeddings")
