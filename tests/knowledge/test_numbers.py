"""Numbers written in words."""

import pytest

from knowledge.language.numbers import in_digits


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("five days", "5 days"),
        ("twenty-one (21) days", "21 days"),
        ("21 (twenty-one) days", "21 days"),
        ("one hundred twenty days", "120 days"),
        ("One Hundred and Eighty (180) Days", "180 Days"),
        ("one thousand (1,000) seats", "1000 seats"),
        ("thirty (60) days", "30 (60) days"),
        ("a thirty-day notice, a twenty-four-hour watch", "a 30-day notice, a 24-hour watch"),
        ("a thirty-second timeout", "a 30-second timeout"),
        ("a hundred days", "100 days"),
        ("two million, or 2.5 million", "2000000, or 2500000"),
        ("between one hundred and two hundred", "between 100 and 200"),
        ("twenty and five", "20 and 5"),
        ("one two three, zero five", "1 2 3, 0 5"),
        ("forty\nfive", "45"),
        ("İ é ten", "İ é 10"),
    ],
)
def test_number_words_become_digits(written, expected):
    assert in_digits(written) == expected


@pytest.mark.parametrize(
    "text",
    ["a third party, the first time", "hundreds of tens", "someone often, one's own", "1,000.50 (1,000.50) o 007"],
)
def test_other_text_stays_as_written(text):
    assert in_digits(text) == text


def test_a_lone_one_can_be_kept():
    assert in_digits("no one has twenty-one, or one (1)", keep_one=True) == "no one has 21, or 1"
