import pytest
from ansible_collections.gfxfleet.rocm.plugins.module_utils._service.engines.whisper_words import error_rate, words
from hypothesis import given
from hypothesis import strategies as st


@pytest.mark.parametrize(
    ("said", "heard", "rate"),
    [
        ("The quick, brown fox.", " the quick brown FOX!", 0),
        ("the fox jumps high", "the fox jump high", 0.25),
        ("one two three four", "one four", 0.5),
        ("one two", "one and two and and", 1.5),
        ("one two", "", 1),
        ("don\u2019t re-run it", "Don't re run it", 0),
        ("très tôt", "tre\u0300s to\u0302t", 0),
        ("très tôt", "tres tôt", 0.5),
        ("今天很好。", "今天不好", 0.25),
    ],
)
def test_error_rate(said, heard, rate):
    assert error_rate(said, heard) == rate


def test_vowel_signs_do_not_split_a_word():
    assert words("नमस्ते दुनिया।") == ["नमस्ते", "दुनिया"]


@given(st.lists(st.sampled_from(["a", "b", "c"]), min_size=1), st.data())
def test_a_transcript_that_is_cut_short_loses_exactly_the_missing_share(said, data):
    kept = data.draw(st.integers(0, len(said)))
    assert error_rate(" ".join(said), " ".join(said[:kept])) == (len(said) - kept) / len(said)
