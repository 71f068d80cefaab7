from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runner.operations.nlp import notes, text
from runner.operations.nlp.notes import Note

seeded = settings(derandomize=True, database=None, deadline=None)
prose = st.lists(st.sampled_from(["word", "End.", " ", " ", "\n", "\n\n", "。", "é"]), max_size=400)


@seeded
@given(prose.map("".join), st.integers(8, 200))
def test_pieces_make_up_the_text(whole, size):
    pieces = list(text.pieces(whole, size))
    assert "".join(pieces) == whole
    assert all(pieces) or pieces == [""]
    assert all(piece[-1] in " \n。" for piece in pieces[:-1])


@seeded
@given(st.text())
def test_clean_text_has_only_plain_blanks_and_stays_clean(raw):
    cleaned = text.clean(raw)
    assert {character for character in cleaned if character.isspace()} <= {" ", "\n"}
    assert text.clean(cleaned) == cleaned


def test_a_book_is_cut_evenly_at_blank_lines():
    pieces = list(text.pieces(("A sentence goes here. " * 20 + "\n\n") * 300))
    assert all(piece.endswith("\n\n") for piece in pieces)
    assert max(map(len, pieces)) < 1.1 * min(map(len, pieces))


def test_ten_megabytes_with_no_blank_line_are_cut_between_sentences():
    pieces = list(text.pieces("Then Mr. Smith came in from the garden. " * 250_000))
    assert all(piece.endswith("garden. ") for piece in pieces)
    assert max(map(len, pieces)) <= 1.25 * text.SHARD_CHARACTERS


@pytest.mark.parametrize(("length", "whole"), [(50_000, True), (3_000_000, False)])
def test_an_unbroken_run_stays_whole_up_to_a_limit(length, whole):
    pieces = list(text.pieces(f"Before {'x' * length} after."))
    assert any("x" * length in piece for piece in pieces) == whole
    assert max(map(len, pieces)) <= text.UNBROKEN_CHARACTERS + text.SHARD_CHARACTERS


@seeded
@given(st.lists(st.dictionaries(st.sampled_from(Note), st.integers(0, 3)).map(Counter)))
def test_notes_add_up(counts):
    assert notes.total(map(notes.describe, counts)) == notes.describe(sum(counts, Counter()))
