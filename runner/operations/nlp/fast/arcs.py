"""Stanza's graph-based dependency parser in int8. Stanza's decoder turns scores into trees."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from stanza.models.common.chuliu_edmonds import chuliu_edmonds, chuliu_edmonds_one_root
from stanza.models.common.doc import Sentence
from stanza.models.common.vocab import ROOT_ID, VOCAB_PREFIX_SIZE, CompositeVocab
from stanza.models.depparse.head_constraints import (
    find_head_constraint_violations,
    resolve_head_constraint_violations,
)
from stanza.models.depparse.model import GraphParser

from runner.operations.nlp.fast.inputs import (
    Foundations,
    WordProjection,
    groups,
    require_usual_inputs,
    simplified,
)
from runner.operations.nlp.fast.kernels import Floats, Indices
from runner.operations.nlp.fast.linear import (
    Linear,
    Quantized,
    Unsupported,
    floats,
    quantize,
    relu,
)
from runner.operations.nlp.fast.lstm import highway_encoder

SCORED_TOGETHER = 128
"""Words. Each has 80 KB of label scores until its sentence is decoded."""


class DependencyParser:
    def __init__(self, processor: Any) -> None:
        model = processor.trainer.model
        args = model.args
        if type(model) is not GraphParser or args.get("use_arc_embedding") or args.get("reversed"):
            raise Unsupported("it is not the usual graph parser")
        require_usual_inputs(args)
        if not (args.get("use_upos", True) and args.get("use_xpos", True)):
            raise Unsupported("it does not read the usual tags")

        self._vocab = model.vocab
        self._resolves_constraints = processor.config.get("resolve_head_constraints", True)
        self._word, self._lemma = floats(model.word_emb.weight), floats(model.lemma_emb.weight)
        self._upos = floats(model.upos_emb.weight)
        composite = isinstance(model.vocab["xpos"], CompositeVocab)
        self._xpos = [floats(e.weight) for e in (model.xpos_emb if composite else [model.xpos_emb])]
        self._encoder, weight, bias = highway_encoder(
            model.parserlstm, model.parserlstm_h_init, model.parserlstm_c_init
        )
        # Where its features were meant to go, Stanza feeds the parser the tags a second time.
        tag_widths = [args["tag_emb_dim"]] * (2 if args.get("use_ufeats", True) else 1)
        characters = model.charmodel_forward.hidden_dim(), model.charmodel_backward.hidden_dim()
        widths = [args["transformed_dim"], 2 * args["word_emb_dim"], *tag_widths, *characters]
        vector, words, *tags, forward, backward = torch.split(weight, widths, dim=1)
        vector = vector @ model.trans_pretrained.weight
        embedded = torch.cat([vector, words, torch.stack(tags).sum(dim=0)], dim=1)
        self._projection = WordProjection(embedded, forward, backward, bias)
        optional = [name for name in ("linearization", "distance") if args[name]]
        names = ("unlabeled", "deprel", *optional)
        self._scorers = {name: _Biaffine(getattr(model, name)) for name in names}

    def annotate(self, sentences: Sequence[Sentence], foundations: Foundations) -> None:
        encoded = self._encode(sentences, foundations)
        start = 0
        for group in groups(sentences, SCORED_TOGETHER):
            ends = list(accumulate(len(sentence.words) + 1 for sentence in group))
            rows = encoded.take(slice(start, start + ends[-1]))
            start += ends[-1]
            scores = {name: scorer(rows, ends) for name, scorer in self._scorers.items()}
            for index, sentence in enumerate(group):
                self._decode(sentence, {name: each[index] for name, each in scores.items()})

    def _encode(self, sentences: Sequence[Sentence], foundations: Foundations) -> Quantized:
        def ids(vocab: Any, rows: Iterable[Iterable[str]], root: Any = ROOT_ID) -> list[Any]:
            return [each for row in rows for each in (root, *vocab.map(row))]

        def column(field: str) -> list[list[str]]:
            return [[getattr(word, field) or "_" for word in each.words] for each in sentences]

        texts = simplified(sentences)
        lowered = (map(str.lower, text) for text in texts)
        composite = isinstance(self._vocab["xpos"], CompositeVocab)
        root = [ROOT_ID] * len(self._xpos) if composite else ROOT_ID
        xpos = np.reshape(ids(self._vocab["xpos"], column("xpos"), root), (-1, len(self._xpos)))
        tags = self._upos[ids(self._vocab["upos"], column("upos"))]
        for table, part in zip(self._xpos, xpos.T, strict=True):
            tags += table[part]
        embeddings = (
            foundations.vectors(ids(foundations.pretrain.vocab, lowered)),
            self._word[ids(self._vocab["word"], texts)],
            self._lemma[ids(self._vocab["lemma"], column("lemma"))],
            tags,
        )
        lengths = [len(text) + 1 for text in texts]
        return quantize(
            self._encoder(self._projection(embeddings, texts, foundations, rooted=True), lengths)
        )

    def _decode(self, sentence: Sentence, scores: dict[str, _Pairs]) -> None:
        heads = _head_scores(scores)
        tree = _best_tree(heads)
        relations = self._vocab["deprel"]
        labels = scores["deprel"].at(tree).argmax(axis=1)[1:]
        names = relations.unmap(labels + VOCAB_PREFIX_SIZE)
        if self._resolves_constraints and find_head_constraint_violations(tree, names):
            every_label = _log_softmax(scores["deprel"].all())
            tree, labels = resolve_head_constraint_violations(heads, every_label, tree, relations)
            names = relations.unmap(np.add(labels, VOCAB_PREFIX_SIZE))
        for word, head, name in zip(sentence.words, tree[1:].tolist(), names, strict=True):
            word.head, word.deprel = head, name


class _Pairs(NamedTuple):
    """One sentence's biaffine scores, short of their last product."""

    dependents: Floats
    heads: Floats

    def all(self) -> Floats:
        """[dependent, head, output]"""
        words, width = self.heads.shape
        scores = self.dependents.reshape(-1, width) @ self.heads.T
        return scores.reshape(words, -1, words).transpose(0, 2, 1)

    def at(self, tree: Indices) -> Floats:
        """[dependent, output], for each word's own head."""
        words, width = self.heads.shape
        scores: Floats = np.matvec(self.dependents.reshape(words, -1, width), self.heads[tree])
        return scores


class _Biaffine:
    def __init__(self, deep: Any) -> None:
        self._dependent = Linear(deep.W1.weight, deep.W1.bias)
        self._head = Linear(deep.W2.weight, deep.W2.bias)
        bilinear = deep.scorer.W_bilin
        by_output = bilinear.weight.permute(2, 1, 0).clone()
        by_output[:, -1, -1] += bilinear.bias
        flat = by_output.flatten(0, 1)
        self._bilinear = Linear(flat[:, :-1], flat[:, -1])

    def __call__(self, encoded: Quantized, ends: Sequence[int]) -> list[_Pairs]:
        dependents = self._bilinear(quantize(relu(self._dependent(encoded))))
        hidden = relu(self._head(encoded))
        heads = np.ones((len(hidden), hidden.shape[1] + 1), np.float32)
        heads[:, :-1] = hidden
        # Float products round by their shape, so each sentence gets its own.
        return [_Pairs(dependents[a:b], heads[a:b]) for a, b in pairwise([0, *ends])]


def _head_scores(scores: dict[str, _Pairs]) -> Floats:
    """The log probability of each head for each word, weighed by its side and distance."""
    heads = scores["unlabeled"].all()[..., 0]
    positions = np.arange(len(heads), dtype=np.float32)
    offsets = positions - positions[:, None]
    if "linearization" in scores:
        heads -= np.logaddexp(0, -scores["linearization"].all()[..., 0] * np.sign(offsets))
    if "distance" in scores:
        expected = 1 + np.logaddexp(0, scores["distance"].all()[..., 0])
        heads -= np.log((np.abs(offsets) - expected) ** 2 / 2 + 1)
    np.fill_diagonal(heads, -np.inf)
    return _log_softmax(heads)


def _best_tree(scores: Floats) -> Indices:
    """Forcing a single root makes the search far slower, and the best tree mostly has one."""
    tree: Indices = chuliu_edmonds(scores.astype(np.float64))
    if np.count_nonzero(tree[1:] == 0) > 1:
        tree = chuliu_edmonds_one_root(scores)
    return tree


def _log_softmax(scores: Floats) -> Floats:
    shifted: Floats = scores - scores.max(axis=-1, keepdims=True)
    shifted -= np.log(np.exp(shifted).sum(axis=-1, keepdims=True))
    return shifted
