"""Stanza's tagger in int8."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from stanza.models.common.doc import Sentence
from stanza.models.common.vocab import CompositeVocab
from stanza.models.pos.tag_columns import TAG_LINK_EMB

from runner.operations.nlp.fast.inputs import (
    Foundations,
    WordProjection,
    require_usual_inputs,
    simplified,
)
from runner.operations.nlp.fast.kernels import Floats, Indices
from runner.operations.nlp.fast.linear import (
    FloatLinear,
    Linear,
    Unsupported,
    floats,
    quantize,
    relu,
)
from runner.operations.nlp.fast.lstm import highway_encoder

COLUMNS = ("xpos", "feats")


class Tagger:
    def __init__(self, processor: Any) -> None:
        model = processor.trainer.model
        require_usual_inputs(model.args)
        written = [column.name for column in model.tag_columns if column.output]
        parents = {model.column_parents.get(name) for name in COLUMNS}
        usual = written == ["upos", *COLUMNS] and parents == {("upos",)}
        if not usual or model.share_hid or model.link_mode != TAG_LINK_EMB:
            raise Unsupported("its tag classifiers are linked in an unknown way")

        self._words, self._upos = model.vocab["word"], model.vocab["upos"]
        self._word_table = floats(model.word_emb.weight)
        self._encoder, weight, bias = highway_encoder(
            model.taggerlstm, model.taggerlstm_h_init, model.taggerlstm_c_init
        )
        widths = [model.args["word_emb_dim"], model.args["transformed_dim"]]
        word, vector, characters = torch.split(weight, [*widths, weight.shape[1] - sum(widths)], 1)
        if model.charmodel_forward_transform is None:
            forward, backward = characters.tensor_split([model.charmodel_forward.hidden_dim()], 1)
        else:
            forward, backward = characters.chunk(2, dim=1)
            forward = forward @ model.charmodel_forward_transform.weight
            backward = backward @ model.charmodel_backward_transform.weight
        embedded = torch.cat([word, vector @ model.trans_pretrained.weight], dim=1)
        self._projection = WordProjection(embedded, forward, backward, bias)
        self._upos_hidden = Linear(model.upos_hid.weight, model.upos_hid.bias)
        self._upos_scores = FloatLinear.of(model.upos_clf)
        self._columns = {name: _Column(model, name) for name in COLUMNS}

    def annotate(self, sentences: Sequence[Sentence], foundations: Foundations) -> None:
        texts = simplified(sentences)
        forms = [form for text in texts for form in text]
        embeddings = (
            self._word_table[self._words.map(forms)],
            foundations.vectors(foundations.pretrain.vocab.map(map(str.lower, forms))),
        )
        projected = self._projection(embeddings, texts, foundations)
        encoded = quantize(self._encoder(projected, [len(text) for text in texts]))
        upos = self._upos_scores(relu(self._upos_hidden(encoded))).argmax(axis=1)
        tags = [
            column.tags(relu(column.hidden(encoded)), upos) for column in self._columns.values()
        ]
        words = (word for sentence in sentences for word in sentence.words)
        for word, *values in zip(words, self._upos.unmap(upos.tolist()), *tags, strict=True):
            word.upos, word.xpos, word.feats = values


class _Column:
    """A biaffine classifier of the word and its UPOS, as one plain layer for each UPOS."""

    def __init__(self, model: Any, name: str) -> None:
        self._vocab = model.vocab[name]
        self._composite = isinstance(self._vocab, CompositeVocab)
        self.hidden = Linear(model.tag_hid[name].weight, model.tag_hid[name].bias)
        scorers = model.tag_clf[name] if self._composite else [model.tag_clf[name]]
        upos = torch.nn.functional.pad(model.upos_emb.weight, (0, 1), value=1)
        weight = torch.cat([scorer.W_bilin.weight for scorer in scorers])
        bias = torch.cat([scorer.W_bilin.bias for scorer in scorers])
        by_upos = torch.einsum("ohe,ue->uoh", weight, upos)
        self._scores = FloatLinear(by_upos[..., :-1], by_upos[..., -1] + bias)
        self._cuts = np.cumsum([scorer.W_bilin.out_features for scorer in scorers])[:-1]

    def tags(self, hidden: Floats, upos: Indices) -> list[str]:
        parts = np.split(self._scores(hidden, upos), self._cuts, axis=1)
        ids = list(zip(*(part.argmax(axis=1).tolist() for part in parts), strict=True))
        names = {key: self._vocab.id2unit(key if self._composite else key[0]) for key in set(ids)}
        return [names[key] for key in ids]
