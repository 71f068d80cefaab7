"""Whatever the text, no word is lost and every result reads back."""

import io
import re
import sys
from collections import Counter

import nltk
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stanza.models.common.doc import Document
from stanza.models.constituency.parse_transitions import CloseConstituent
from stanza.models.constituency.parse_tree import Tree
from udtools import Validator

from runner import limits
from runner.operations.nlp import constituency, dependency, pos
from runner.operations.nlp.notes import Note
from runner.operations.nlp.text import clean
from tests.nlp.analysing import EXACT, FAST, STORY, analyse

WORDS = re.findall(r"[a-z]+", STORY)
AWKWARD = {
    "brackets": "She left (quietly) :)",
    "backslashes": "Open C:\\ or \\\\server\\ (see \\) and a/b \\",
    "odd blanks": "New\u00a0York\u2028is\x0cbig.\x00 Very\tbig\x85 indeed\x1b. Cafe\u0301 \u200b !",
    "format marks": "# sent_id = 7\n\n_\n\n#\n\n1-2 | = _ <PAD> <UNK> <ROOT>",
    "other scripts": "Ο Σωκράτης είπε. 你好，世界。 مرحبا 🙂🙂",
    "one mark": ".",
    "comma list": ", ".join((WORDS * 2)[:450]) + ".",
    "long token": f"It said {'Zm9v' * 12_500} and then {'é' * 2_500} twice.",
}


def letters(text):
    return re.sub(r"[\s_]", "", text)


def check_conllu(text):
    messages = io.StringIO()
    state = Validator(lang="ud", level=2, output=messages).validate_file_handle(io.StringIO(text))
    assert state.passed(), messages.getvalue()


def check(text, options):
    outputs = analyse(text, options)
    tagged, trees, conllu = (output.data.decode() for output in outputs.values())
    sentences = [[item.rpartition("/")[0] for item in line.split()] for line in tagged.splitlines()]
    assert all(0 < len(words) <= limits.SENTENCE_WORDS for words in sentences)
    assert {output.words for output in outputs.values()} == {sum(map(len, sentences))}
    assert letters("".join(word for words in sentences for word in words)) == letters(clean(text))
    leaves = [nltk.Tree.fromstring(line).leaves() for line in trees.splitlines()]
    escape = str.maketrans({"(": "-LRB-", ")": "-RRB-"})
    assert leaves == [[word.translate(escape) for word in words] for words in sentences]
    assert letters("".join(re.findall(r"^# text = (.*)", conllu, re.MULTILINE))) == letters(
        clean(text)
    )
    check_conllu(conllu)
    return outputs


@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.parametrize("options", [FAST, EXACT], ids=["fast", "exact"])
def test_awkward_text_reads_back(name, options):
    check(AWKWARD[name], options)


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(
    st.lists(st.sampled_from([*WORDS[:9], "can't", *"  \n\n()[]\\/_#.,?!'\"\t\xa0é"]), max_size=40)
)
def test_any_jumble_reads_back(parts):
    check("Well " + "".join(parts), FAST)


def test_a_huge_token_comes_back_whole():
    for output in analyse(AWKWARD["long token"]).values():
        assert b"Zm9v" * 12_500 in output.data


def test_sentences_that_had_to_be_split_are_noted():
    outputs = check(" ".join((WORDS * 20)[:5_000]), FAST)
    for output in outputs.values():
        assert re.fullmatch(r"\d+ long sentences? (was|were) split", output.note)


def test_a_long_list_is_split_after_a_comma():
    output = analyse(", ".join(["apples", "pears", "don't"] * 150), operations=["POS"])["POS"]
    *parts, _ = output.data.decode().splitlines()
    assert parts
    assert all(part.endswith(",/,") for part in parts)
    assert output.note == "1 long sentence was split"


@pytest.mark.parametrize("data", [b"", b"\xef\xbb\xbf", b" \r\n\r\n"])
def test_an_empty_document_gives_empty_results_and_says_so(data):
    for output in analyse(data).values():
        assert (output.data, output.words, output.note) == (b"", 0, "the document has no words")


def test_line_ends_and_wrapping_change_nothing():
    wrapped = re.sub(r"(.{50,70}) ", "\\1\n", STORY)
    assert analyse(wrapped.replace("\n", "\r\n")) == analyse(wrapped) == analyse(STORY)


def test_sentence_ids_run_through_all_shards():
    conllu = analyse((STORY + "\n") * 12, operations=["DEPENDENCY"])["DEPENDENCY"].data.decode()
    ids = re.findall(r"^# sent_id = (\d+)$", conllu, re.MULTILINE)
    assert ids == [str(number + 1) for number in range(conllu.count("\n\n"))]


@pytest.mark.parametrize("options", [FAST, EXACT], ids=["fast", "exact"])
def test_a_sentence_on_which_the_parser_is_stuck_alone_gets_a_flat_tree(options, monkeypatch):
    text = "We ate. The old dog slept by the fire. They left."
    before = analyse(text, options)["CONSTITUENCY"].data.splitlines()
    is_legal = CloseConstituent.is_legal
    monkeypatch.setattr(
        CloseConstituent,
        "is_legal",
        lambda self, state, model: state.sentence_length < 8 and is_legal(self, state, model),
    )
    output = check(text, options)["CONSTITUENCY"]
    first, flat, last = output.data.splitlines()
    assert [first, last] == before[::2]
    assert flat.startswith(b"(ROOT (X (DT The) ")
    assert output.note == "1 sentence got a flat tree"


def test_a_word_with_a_space_stays_one_word():
    word = {"text": "10 000", "upos": "NUM", "xpos": "CD", "head": 0, "deprel": "root"}
    [sentence] = Document([[word]]).sentences
    sentence.constituency = Tree("ROOT", Tree("CD", Tree("10 000")))
    assert pos.write(sentence, Counter()) == "10_000/CD\n"
    assert constituency.write(sentence, Counter()) == "(ROOT (CD 10_000))\n"
    check_conllu(dependency.write(sentence, Counter()))


def test_a_tree_too_deep_to_read_is_flattened():
    [sentence] = Document([[{"text": "deep", "xpos": "JJ"}]]).sentences
    tree = Tree("JJ", Tree("deep"))
    for _ in range(sys.getrecursionlimit()):
        tree = Tree("ADJP", tree)
    sentence.constituency, notes = tree, Counter()
    assert nltk.Tree.fromstring(constituency.write(sentence, notes)).leaves() == ["deep"]
    assert notes == {Note.FLAT: 1}
