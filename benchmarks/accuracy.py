"""UPOS, LAS and bracket F1 of the fast path and of stock Stanza, on the treebanks' own words.

    python -m benchmarks.accuracy MODELS TREEBANKS

TREEBANKS holds *-dev.conllu.xz and *-dev.mrg.xz (see the credits in tests/models/README.md).
"""

import lzma
import sys
from collections.abc import Iterator
from itertools import batched
from pathlib import Path
from statistics import fmean

from stanza.models.common.doc import Document, Sentence
from stanza.models.constituency.tree_reader import read_trees
from stanza.utils.conll import CoNLL

from benchmarks.scoring import bracket_f1
from runner.operations.contract import Options
from runner.operations.nlp.pipeline import Pipeline

SENTENCES_A_CALL = 200


def analyse(pipeline: Pipeline, operation: str, sentences: list[list[str]]) -> Iterator[Sentence]:
    pipeline.load([operation])
    for batch in batched(sentences, SENTENCES_A_CALL, strict=False):
        document = Document([[{"text": word} for word in words] for words in batch])
        pipeline.annotate([(document, [operation])])
        yield from document.sentences


def score_words(pipeline: Pipeline, conllu: str) -> dict[str, float]:
    gold = CoNLL.conll2doc(input_str=conllu)
    sentences = [[word.text for word in sentence.words] for sentence in gold.sentences]
    found = (word for each in analyse(pipeline, "DEPENDENCY", sentences) for word in each.words)
    pairs = list(zip(gold.iter_words(), found, strict=True))

    def arc(word) -> tuple[int, str]:
        return word.head, word.deprel.partition(":")[0]  # As in the CoNLL 2018 shared task.

    return {
        "UPOS": fmean(wanted.upos == word.upos for wanted, word in pairs),
        "LAS": fmean(arc(wanted) == arc(word) for wanted, word in pairs),
    }


def score_trees(pipeline: Pipeline, penn: str) -> dict[str, float]:
    gold = [tree.prune_none().simplify_labels() for tree in read_trees(penn)]
    sentences = [tree.leaf_labels() for tree in gold]
    found = (sentence.constituency for sentence in analyse(pipeline, "CONSTITUENCY", sentences))
    return {"bracket F1": bracket_f1(zip(gold, found, strict=True))}


def scores(options: Options, treebanks: Path) -> dict[tuple[str, str], float]:
    pipeline = Pipeline(options)
    return {
        (path.name.partition(".")[0], measure): 100 * value
        for kind, score in (("conllu", score_words), ("mrg", score_trees))
        for path in sorted(treebanks.glob(f"*-dev.{kind}.xz"))
        for measure, value in score(pipeline, lzma.decompress(path.read_bytes()).decode()).items()
    }


def main(models: str, treebanks: Path) -> None:
    stock = scores(Options(models=models, precision="exact"), treebanks)
    fast = scores(Options(models=models, precision="fast"), treebanks)
    print("| Treebank | Measure | Stock | Fast | Difference |\n|---|---|---|---|---|")
    for key, theirs in stock.items():
        print(f"| {' | '.join(key)} | {theirs:.2f} | {fast[key]:.2f} | {fast[key] - theirs:+.2f} |")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
