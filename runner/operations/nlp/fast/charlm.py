"""The character language models, which are half of the work, shared by all three analyses."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from stanza.models.common.char_model import CHARLM_END, CHARLM_START

from runner.operations.nlp.fast.linear import Quantized, Unsupported, floats, quantize
from runner.operations.nlp.fast.lstm import Recurrence, Weights

type Words = tuple[str, ...]

ROOT_WORD = "\n"
"""What Stanza's dependency parser puts before each sentence."""
OPENING_WORDS = 4
ROUNDING_NOISE = 0.04
"""How far apart int8 alone leaves two passes' states, relative to their length."""


class CharacterModel:
    """Gives each word the model's state after it. States are kept until `forget`."""

    def __init__(self, model: Any) -> None:
        if model.args["char_num_layers"] != 1:
            raise Unsupported("its character model has several layers")
        weights = Weights.of(model.charlstm.lstm)
        self._vocab = model.char_vocab()
        self._forward = model.is_forward_lm
        self._projected = floats(model.char_emb.weight @ weights.input.T + weights.bias)
        self._recurrence = Recurrence(weights, (model.charlstm_h_init[0], model.charlstm_c_init[0]))
        self._states: dict[Words, Quantized] = {}

    def read(self, sentences: Sequence[Words], *, rooted: bool = False) -> Quantized:
        """A row for each word; with `rooted`, one more before each sentence."""
        if not self._forward:
            # Read backwards, the root comes last and changes no other state: one pass serves both.
            states = self._remembered([(ROOT_WORD, *words) for words in sentences])
            return _concatenate(each.take(slice(0 if rooted else 1, None)) for each in states)
        return _concatenate(self._after_root(sentences) if rooted else self._remembered(sentences))

    def forget(self) -> None:
        self._states.clear()

    def _remembered(self, texts: Sequence[Words]) -> list[Quantized]:
        if unread := [text for text in texts if text not in self._states]:
            self._states.update(zip(unread, self._run(unread), strict=True))
        return [self._states[text] for text in texts]

    def _after_root(self, sentences: Sequence[Words]) -> list[Quantized]:
        """Where the model has forgotten the root within a few words, reuse the pass without it."""
        plain = self._remembered(sentences)
        openings = self._remembered([(ROOT_WORD, *words[:OPENING_WORDS]) for words in sentences])
        last, rest = slice(OPENING_WORDS - 1, OPENING_WORDS), slice(OPENING_WORDS, None)
        joined = {
            words: _concatenate([opening, without.take(rest)])
            for words, opening, without in zip(sentences, openings, plain, strict=True)
            if len(words) <= OPENING_WORDS
            or _alike(opening.take(slice(-1, None)), without.take(last))
        }
        others = [words for words in sentences if words not in joined]
        in_full = self._remembered([(ROOT_WORD, *words) for words in others])
        joined.update(zip(others, in_full, strict=True))
        return [joined[words] for words in sentences]

    def _run(self, texts: Sequence[Words]) -> list[Quantized]:
        trie = _Trie()
        for words in texts:
            trie.add(words if self._forward else [word[::-1] for word in reversed(words)])
        levels = np.empty((trie.words, self._recurrence.width), np.uint8)
        scales = np.empty(trie.words, np.float32)
        hidden, cells = quantize(self._recurrence.first_hidden), self._recurrence.first_cell
        for nodes, word_ends in zip(trie.levels, trie.word_ends, strict=True):
            parents, characters = zip(*nodes, strict=True)
            ids = np.array(self._vocab.map(characters))
            state, cells = self._recurrence.step(
                hidden, cells, np.array(parents), self._projected, ids
            )
            hidden = quantize(state)
            if word_ends:
                rows, ending = np.array(word_ends).T
                levels[rows], scales[rows] = hidden.take(ending)
        cuts = np.cumsum([len(words) for words in texts])[:-1]
        in_order = slice(None, None, 1 if self._forward else -1)
        parts = zip(np.split(levels, cuts), np.split(scales, cuts), strict=True)
        return [Quantized(*part).take(in_order) for part in parts]


class _Trie:
    """Sentences by character, so that those which start alike share their first steps."""

    def __init__(self) -> None:
        self.levels: list[dict[tuple[int, str], int]] = []
        """For each depth: (parent node, character) -> node."""
        self.word_ends: list[list[tuple[int, int]]] = []
        """For each depth: (word, the node that ends it)."""
        self.words = 0

    def add(self, words: Sequence[str]) -> None:
        text = CHARLM_START + CHARLM_END.join(words) + CHARLM_END
        for _ in range(len(self.levels), len(text)):
            self.levels.append({})
            self.word_ends.append([])
        node, path = 0, []
        for level, character in zip(self.levels, text, strict=False):
            node = level.setdefault((node, character), len(level))
            path.append(node)
        depth = 0
        for word in words:
            depth += len(word) + 1
            self.word_ends[depth].append((self.words, path[depth]))
            self.words += 1


def _alike(first: Quantized, second: Quantized) -> bool:
    one, other = first.restore(), second.restore()
    return bool(np.square(one - other).sum() < ROUNDING_NOISE**2 * np.square(other).sum())


def _concatenate(parts: Iterable[Quantized]) -> Quantized:
    levels, scales = zip(*parts, strict=True)
    return Quantized(np.concatenate(levels), np.concatenate(scales))
