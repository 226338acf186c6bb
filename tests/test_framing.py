from hypothesis import given
from hypothesis import strategies as st

from camop.ptz.pico.framing import NUMBERS, seal, unseal

numbers = st.integers(0, NUMBERS - 1)
words = st.lists(st.from_regex(r"[A-Z]{1,5}|-?[0-9]{1,7}", fullmatch=True), min_size=1, max_size=7)


@given(numbers, words)
def test_a_line_comes_back_as_it_was_sent(number, words):
    line = seal(number, " ".join(words))
    assert unseal(line[:-1]) == (number, words)
    assert all(32 <= byte < 127 for byte in line[:-1])  # above all no 0x03, which would stop a Pico


@given(numbers, words, st.data())
def test_any_changed_byte_or_cut_is_noticed(number, words, data):
    line = bytearray(seal(number, " ".join(words))[:-1])
    place = data.draw(st.integers(0, len(line) - 1))
    assert unseal(bytes(line[:place])) is None
    line[place] ^= data.draw(st.integers(1, 255))
    assert unseal(bytes(line)) is None
