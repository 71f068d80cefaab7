"""Stanza's constituency parser in int8. Stanza's own transitions build the trees."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from stanza.models.common.doc import Sentence
from stanza.models.common.vocab import UNK_ID
from stanza.models.constituency.base_model import BaseModel
from stanza.models.constituency.lstm_model import (
    ConstituencyComposition,
    LSTMModel,
    SentenceBoundary,
)
from stanza.models.constituency.parse_tree import Tree
from stanza.models.constituency.tree_stack import TreeStack

from runner.operations.nlp.fast.inputs import Foundations, WordProjection
from runner.operations.nlp.fast.kernels import Floats
from runner.operations.nlp.fast.linear import (
    FloatLinear,
    Linear,
    Unsupported,
    floats,
    quantize,
    relu,
)
from runner.operations.nlp.fast.lstm import StackLSTM, plain_encoder

TRANSITIONS_PER_WORD = 20
"""Where Stanza gives a sentence up."""


class _Word(NamedTuple):
    tagged: Tree | None
    vector: Floats
    score_share: Floats
    """Its part of the first scoring layer, made once instead of at every transition."""


class _Constituent(NamedTuple):
    tree: Any
    vector: Floats


class _Node(NamedTuple):
    item: Any
    state: Floats


class ConstituencyParser(BaseModel):  # type: ignore[misc]
    def __init__(self, processor: Any) -> None:
        model = processor.trainer.model
        _require_known(model)
        super().__init__(
            model.transition_scheme, model.unary_limit, model.reverse_sentence, model.root_labels
        )
        self._tag_field = "xpos" if model.uses_xpos() else "upos"
        self._transitions, self._transition_ids = model.transitions, model.transition_map
        self._transition_table = floats(model.transition_embedding.weight)
        self._open_ids, self._open_table = (
            model.constituent_open_map,
            floats(model.dummy_embedding.weight),
        )
        self._words = _WordEncoder(model)
        self._history = StackLSTM(model.transition_stack)
        self._stack = StackLSTM(model.constituent_stack)
        self._reduce = Linear(model.reduce_linear.weight, model.reduce_linear.bias)
        first, *middle, last = model.output_layers
        word, stacks = first.weight.tensor_split([model.hidden_size], dim=1)
        self._word_share, self._stacks_share = Linear(word, first.bias), Linear(stacks)
        self._middle = [Linear(layer.weight, layer.bias) for layer in middle]
        self._scores = FloatLinear.of(last)

    def annotate(self, sentences: Sequence[Sentence], foundations: Foundations) -> None:
        """A sentence on which the parser is stuck is left without a tree."""
        tagged = [
            [Tree(getattr(word, self._tag_field), Tree(word.text)) for word in sentence.words]
            for sentence in sentences
        ]
        vectors = self._words(tagged, foundations)
        rows = zip(vectors, self._word_share(quantize(vectors)), strict=True)
        queues = [[_Word(word, *next(rows)) for word in (None, *words, None)] for words in tagged]
        states = self.initial_state_from_preterminals(queues, None, None)
        while states:
            moves = [
                (sentence, state, transition)
                for sentence, state, transition in zip(
                    sentences, states, self._choose(states), strict=True
                )
                if transition
                and state.num_transitions < TRANSITIONS_PER_WORD * len(state.word_queue)
            ]
            moved = self.bulk_apply([move[1] for move in moves], [move[2] for move in moves])
            sentences, states = [], []
            for (sentence, _, _), state in zip(moves, moved, strict=True):
                if state.finished(self):
                    tree = state.get_tree(self)
                    sentence.constituency = tree.reverse() if self.reverse_sentence else tree
                else:
                    sentences.append(sentence)
                    states.append(state)

    def _choose(self, states: Sequence[Any]) -> list[Any]:
        """The best legal transition of each state, or None."""
        hidden = np.array([state.get_word(state.word_position).score_share for state in states])
        history = np.array([state.transitions.value.state[-1, 0] for state in states])
        stack = np.array([state.constituents.value.state[-1, 0] for state in states])
        self._stacks_share.add(quantize(relu(np.hstack([history, stack]))), hidden)
        for layer in self._middle:
            hidden = layer(quantize(relu(hidden)))
        ranked = np.argsort(-self._scores(relu(hidden)), axis=1, kind="stable").tolist()
        options = (map(self._transitions.__getitem__, ranks) for ranks in ranked)
        return [
            next((transition for transition in each if transition.is_legal(state, self)), None)
            for state, each in zip(states, options, strict=True)
        ]

    # The rest is the interface that Stanza's transitions call.

    def initial_word_queues(self, queues: list[list[_Word]]) -> list[list[_Word]]:
        return [queue[::-1] for queue in queues] if self.reverse_sentence else queues

    def initial_transitions(self) -> TreeStack:
        return TreeStack(_Node(None, self._history.start), None, 1)

    def initial_constituents(self) -> TreeStack:
        return TreeStack(_Node(_Constituent(None, self._open_table[0]), self._stack.start), None, 1)

    def get_word(self, word: _Word) -> Tree | None:
        return word.tagged

    def get_top_constituent(self, stack: TreeStack) -> Any:
        return stack.value.item.tree

    def get_top_transition(self, stack: TreeStack) -> Any:
        return stack.value.item

    def transform_word_to_constituent(self, state: Any) -> _Constituent:
        word = state.get_word(state.word_position)
        return _Constituent(word.tagged, word.vector)

    def dummy_constituents(self, dummies: Sequence[Any]) -> list[_Constituent]:
        return [
            _Constituent(each, self._open_table[self._open_ids[each.label]]) for each in dummies
        ]

    def build_constituents(
        self, labels: Sequence[Sequence[str]], families: Sequence[Sequence[_Node]]
    ) -> list[_Constituent]:
        vectors = np.array([child.item.vector for children in families for child in children])
        starts = np.cumsum([0, *map(len, families[:-1])])
        reduced = relu(self._reduce(quantize(np.maximum.reduceat(vectors, starts))))
        built = []
        for chain, children, vector in zip(labels, families, reduced, strict=True):
            tree: Any = [child.item.tree for child in children]
            for label in reversed(chain):
                tree = Tree(label, tree)
            built.append(_Constituent(tree, vector))
        return built

    def push_constituents(self, stacks: list[TreeStack], items: list[Any]) -> list[TreeStack]:
        return _push(self._stack, stacks, items, np.array([item.vector for item in items]))

    def push_transitions(self, stacks: list[TreeStack], items: list[Any]) -> list[TreeStack]:
        inputs = self._transition_table[[self._transition_ids[item] for item in items]]
        return _push(self._history, stacks, items, inputs)


class _WordEncoder:
    """A vector for each word, between those of its sentence's start and end."""

    def __init__(self, model: Any) -> None:
        self._word_ids, self._word_table = (
            model.delta_word_map,
            floats(model.delta_embedding.weight),
        )
        self._tag_ids, self._tag_table = model.tag_map, floats(model.tag_embedding.weight)
        self._encoder, weight, bias = plain_encoder(model.word_lstm)
        characters = model.forward_charlm.hidden_dim(), model.backward_charlm.hidden_dim()
        widths = [weight.shape[1] - sum(characters), *characters]
        embedded, forward, backward = torch.split(weight, widths, dim=1)
        self._projection = WordProjection(embedded, forward, backward, bias)
        boundaries = torch.stack([model.word_start_embedding, model.word_end_embedding])
        self._boundaries = floats(boundaries @ weight.T + bias)
        self._output = Linear(model.word_to_constituent.weight, model.word_to_constituent.bias)

    def __call__(self, sentences: Sequence[Sequence[Tree]], foundations: Foundations) -> Floats:
        texts = [tuple(word.children[0].label for word in words) for words in sentences]
        forms = [form for text in texts for form in text]
        known = foundations.pretrain.vocab
        ids = [known.unit2id(form if form in known else form.lower()) for form in forms]
        tags = [self._tag_ids.get(word.label, UNK_ID) for words in sentences for word in words]
        embeddings = (
            foundations.vectors(ids),
            self._word_table[[self._word_ids.get(form, UNK_ID) for form in forms]],
            self._tag_table[tags],
        )
        projected = self._projection(embeddings, texts, foundations, boundaries=self._boundaries)
        encoded = self._encoder(projected, [len(text) + 2 for text in texts])
        return relu(self._output(quantize(encoded)))


def _push(
    lstm: StackLSTM, stacks: list[TreeStack], items: list[Any], inputs: Floats
) -> list[TreeStack]:
    states = lstm(np.array([stack.value.state for stack in stacks]), inputs)
    # Copies, so that a node deep in one stack does not keep its whole batch in memory.
    nodes = (_Node(item, state.copy()) for item, state in zip(items, states, strict=True))
    return [stack.push(node) for stack, node in zip(stacks, nodes, strict=True)]


def _require_known(model: Any) -> None:
    if type(model) is not LSTMModel:
        raise Unsupported("it is an ensemble")
    if model.bert_model is not None:
        raise Unsupported("it uses a transformer")
    stacks = model.transition_stack, model.constituent_stack
    attention = model.partitioned_transformer_module, model.rel_attn_forward, model.rel_attn_reverse
    if any(layer is not None for layer in attention) or not all(hasattr(s, "lstm") for s in stacks):
        raise Unsupported("it uses attention")
    if model.forward_charlm is None or model.backward_charlm is None or not model.tag_embedding_dim:
        raise Unsupported("it lacks the usual character models or embeddings")
    if (
        model.constituency_composition is not ConstituencyComposition.MAX
        or model.sentence_boundary_vectors is SentenceBoundary.NONE
        or type(model.nonlinearity) is not torch.nn.ReLU
        or model.maxout_k
        or model.num_tree_lstm_layers != 1
        or len(model.output_layers) < 2
    ):
        raise Unsupported("its layers are of an unknown kind")
