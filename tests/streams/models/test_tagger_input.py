"""Tokens, windows and runs: the exact parts around the tagger's network."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rehear import ModelError
from rehear_streams.models.tagger_output import TaggerOutput
from rehear_streams.models.tagger_windows import FLAGS, windows
from rehear_streams.models.vocabulary import CLS, SEP, WINDOW, Token, base_files, shared_vocabulary

PIECES = [
    "I live",
    " in ",
    "Tromsø",
    "\n\n",
    "東京に住む",
    "[SEP]",
    "ﬁ",
    "👩🏽",
    "x" * 300,
    "\u200b",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=8), max_size=10).map("".join))
def test_tokens_are_in_order_and_within_the_text(text):
    tokens = shared_vocabulary().get().tokens(text)

    edges = [edge for token in tokens for edge in (token.start, token.end)]
    assert edges == sorted(edges)
    assert all(0 <= edge <= len(text) for edge in edges)
    assert {CLS, SEP}.isdisjoint(token.id for token in tokens)


def test_tokens_point_at_their_letters():
    text = "we've  moved, to Leeds."

    tokens = shared_vocabulary().get().tokens(text)

    assert [text[t.start : t.end] for t in tokens] == [
        "we",
        "'",
        "ve",
        "moved",
        ",",
        "to",
        "Leeds",
        ".",
    ]


@given(st.integers(0, 700), st.sampled_from(["user", "tool"]))
def test_windows_own_each_token_once(count, role):
    tokens = [Token(1000 + number, 0, 0) for number in range(count)]

    cut = list(windows(role, tokens, "assistant", tokens[:50]))

    assert [w.ids[n - w.first + w.body] for w in cut for n in w.owns] == [t.id for t in tokens]
    assert all(len(window.ids) <= WINDOW for window in cut)


@pytest.mark.parametrize(
    ("logits", "runs"),
    [
        ([-5, 4, 4, -5], [range(1, 3)]),
        ([4, -1, 4], [range(3)]),
        ([4, -3, 4], [range(1), range(2, 3)]),
        ([-5, 1.5, -5], []),
    ],
)
def test_one_doubtful_token_neither_cuts_a_run_nor_makes_one(logits, runs):
    output = TaggerOutput("", [Token(0, 0, 0)] * len(logits), "")
    output.logits[:, FLAGS.index("lasts")] = np.array(logits)

    assert output.runs("lasts") == runs


@pytest.mark.parametrize("run", [range(1), range(2), range(1, 3), range(2, 3)])
def test_a_span_never_cuts_a_word_at_its_apostrophe(run):
    output = TaggerOutput("Otto's", [Token(0, 0, 4), Token(0, 4, 5), Token(0, 5, 6)], "")

    assert output.characters(run) == (0, 6)


def test_the_base_model_can_come_from_a_folder(tmp_path):
    vocabulary = shared_vocabulary(str(tmp_path))
    with pytest.raises(ModelError, match="REHEAR_BASE_MODEL=/that/folder"):
        vocabulary.get()

    for name, file in zip(("model.safetensors", "tokenizer.json"), base_files(), strict=True):
        (tmp_path / name).symlink_to(file)

    assert vocabulary.get().ids("a test") == shared_vocabulary().get().ids("a test")
