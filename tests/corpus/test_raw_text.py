"""`lowercase` and `tokenize`."""

import copy
import pickle
import re
import sys
import unicodedata
from pathlib import Path

import gensim.utils
import pandas as pd
import pyarrow as pa
import pytest
from checks import assert_same_counts, assert_same_vectors, counted, ctrl_c_after
from gensim.corpora import Dictionary
from hypothesis import example, given
from hypothesis import strategies as st
from reading import documents_of, text_of

from gensim_glove import Glove
from gensim_glove.corpus import blocks

RAW = ["Tea, with MILK!", "", "Milk (2%) with tea."]
TOKENS = [["tea", "with", "milk"], ["milk", "with", "tea"]]


def letters_with_marks(text):
    def is_mark(character):
        is_selector = "\ufe00" <= character <= "\ufe0f" or character >= "\U000e0100"
        return (unicodedata.category(character)[0] == "M" and not is_selector) or character in "\u200c\u200d"

    kept = [" "]
    for character in text:
        is_kept = gensim.utils.PAT_ALPHABETIC.match(character) or (kept[-1] != " " and is_mark(character))
        kept.append(character if is_kept else " ")
    return "".join(kept).split()


def by_python(texts, lowercase, tokenize):
    texts = (text.replace("\ufeff", " ") for text in texts)
    split = letters_with_marks if tokenize else str.split
    return list(filter(None, (list(split(text.lower() if lowercase else text)) for text in texts)))


TRICKY = st.text(
    st.sampled_from("aA ΣΣςİȺẞ'.:_1²Ⅷ\u0301\u0345ʰ\xad\ufeff\xa0\x85\n\r中कि𐐀😀")
    | st.characters(min_codepoint=1, codec="utf-8"),
    max_size=40,
)


@given(TRICKY, st.booleans(), st.booleans(), st.integers(1, 30))
@example("ΟΔΟΣ ΟΔΟΣ'Α Σ Α.Σ\nΣΑ Α\ufeffΣ İSTANBUL İΣ", True, True, 5)
@example("a line that ends in 12 ...\nand one more", False, True, 2)
@example("ΟΔΟΣ\nΑ İSTANBUL ȺȺȺȺ", True, False, 30)
def test_the_built_in_rules_are_pythons_and_gensims(text, lowercase, tokenize, block):
    Path("raw.txt").write_bytes(text.encode())
    rules = {"lowercase": lowercase, "tokenize": tokenize}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "BLOCK_BYTES", block)
        assert documents_of(corpus_file="raw.txt", **rules) == by_python(re.split("[\r\n]", text), **rules)
    assert documents_of({"text": [text, text]}, column="text", **rules) == by_python([text, text], **rules)


@pytest.mark.parametrize(("lowercase", "tokenize"), [(False, False), (False, True), (True, False), (True, True)])
def test_every_code_point(lowercase, tokenize):
    """Alone, and in lower case also on each side of a sigma. Long tokens keep this quick."""
    pattern = "0{0}Σ0A{0}Σ0AΣ{0}0AΣ{0}A" if lowercase and not tokenize else "{0}"
    characters = list(map(chr, range(sys.maxunicode + 1)))
    groups = (characters[start : start + 256] for start in range(0, len(characters), 256))
    pieces = pattern.split("{0}")
    texts = ["".join([character.join(pieces) for character in group]) for group in groups]
    rules = {"lowercase": lowercase, "tokenize": tokenize}
    assert documents_of({"text": texts}, column="text", **rules) == by_python(texts, **rules)


@pytest.mark.parametrize("wrap", [list, iter, pd.Series, pa.array, lambda texts: [None, *texts]])
@pytest.mark.parametrize("tokenize", [True, lambda text: re.findall("[a-z]+", text)])
def test_iterables_of_strings(wrap, tokenize):
    assert documents_of(wrap(RAW), lowercase=True, tokenize=tokenize) == TOKENS


def test_a_function_gets_each_line_whole(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 4)
    Path("raw.txt").write_bytes("\ufeffNew York|\xa0LA\r\n\r\n我爱你".encode())
    assert documents_of(corpus_file="raw.txt", tokenize=lambda line: line.split("|")) == [
        ["New York", "\xa0LA"],
        ["我爱你"],
    ]
    assert documents_of(["1 2", "3"], tokenize=lambda line: map(int, line.split())) == [[1, 2], [3]]
    with pytest.raises(TypeError, match="tokenize must return a list"):
        Glove(RAW, tokenize=str.lower)


def test_token_lists_are_lowered_but_not_split():
    lists, lowered = [["New York", "İ", 7, "new york"], [], ["ΟΔΟΣ"]], [["new york", "i̇", 7, "new york"], [], ["οδος"]]
    assert documents_of(lists, lowercase=True, tokenize=True) == lowered
    found, expected = text_of(iter(lists), lowercase=True), text_of(lowered)
    assert (found.signature, found.tally.counts()) == (expected.signature, expected.tally.counts())
    dictionary = Dictionary(TOKENS)
    bags = list(map(dictionary.doc2bow, TOKENS))
    assert_same_counts(counted(bags, dictionary=dictionary, lowercase=True), counted(bags, dictionary=dictionary))


def saved_and_loaded(model):
    model.save("model")
    return Glove.load("model")


def pickled(model):
    return pickle.loads(pickle.dumps(model))


@pytest.mark.parametrize(
    ("function", "keep_it", "lose_it"),
    [
        (lambda text: text.split(), [copy.deepcopy, copy.copy], [saved_and_loaded]),
        (str.split, [copy.deepcopy, copy.copy, pickled], [saved_and_loaded]),
    ],
)
def test_a_copy_has_the_function_or_refuses_text(function, keep_it, lose_it):
    model = Glove(RAW, tokenize=function, min_count=1, vector_size=4, epochs=1)
    assert all(duplicate(model).tokenize is function for duplicate in keep_it)
    for duplicate in lose_it:
        other = pickled(duplicate(duplicate(model)))
        with pytest.raises(RuntimeError, match=r"(lambda>|split), which is not saved.*model.tokenize"):
            other.train(RAW)
        other.train([RAW[0].split()])
        other.tokenize = function
        other.train(RAW)
    assert model.tokenize is function


def test_a_checkpoint_knows_a_function_by_its_tokens(topics):
    texts, settings = list(map(" ".join, topics)), {"vector_size": 4, "epochs": 2, "checkpoint_dir": "run"}
    with pytest.raises(KeyboardInterrupt):
        Glove(texts, tokenize=lambda text: text.split(), callbacks=[ctrl_c_after(1)], **settings)
    with pytest.raises(ValueError, match="different corpus"):
        Glove(texts, tokenize=lambda text: text.split()[1:], **settings)
    resumed = Glove(texts, tokenize=lambda text: text.split(" "), **settings)
    assert_same_vectors(resumed, Glove(topics, vector_size=4, epochs=2))


@pytest.mark.parametrize(
    "text", ["बिल्ली दूध", "İstanbul İzmir", "cafe\u0301 thé", "می\u200cروم خانه", "שָׁלוֹם עוֹלָם", "𑀅𑀸 a"]
)
def test_marks_and_joiners_stay_inside_words(text):
    assert documents_of([f"{text}! \u0301 ❤\ufe0f 1\u20e3"], lowercase=True, tokenize=True) == [text.lower().split()]


@pytest.mark.parametrize("line", ["{}, tea with milk", "我们今天去公园散步然后回家吃饭{}", "{},jam,figs"])
def test_text_that_was_never_split_is_named_as_the_cause(line):
    with pytest.raises(ValueError, match="never split"):
        Glove([[line.format(n)] for n in range(50)])
