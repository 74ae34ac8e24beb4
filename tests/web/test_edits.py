"""The versions of a document show every difference."""

import pytest

from tests.web.pages import parsed, words


def versions(person, before, after):
    person.upload("page.md", f"# Page\n\n{before}")
    document = person.upload("page.md", f"# Page\n\n{after}")
    return person.browser().get(f"/documents/{document['id']}?tab=versions")


@pytest.mark.parametrize(
    ("before", "after", "shown"),
    [
        ("- Trains\n- Taxis", "- Taxis\n- Trains", "Moved · cosmetic Trains"),
        ("7.2 Data stays here.", "8.2 Data stays here.", "Its number was 7.2, and is now 8.2."),
        ("See [the form](a.md).", "See [the form](b.md).", "It links to b.md, in place of a.md."),
        ("See [it](http://a.example).", "See [it](https://a.example).", "cosmetic See it. It links to https://"),
        ("Data stays here.", "- Data stays here.", "Its form changed from paragraph to item."),
        ("Be kind. Be brief.", "Be kind.\n\nBe brief.", "It now starts a paragraph."),
        ("| A | B |\n|-|-|\n| x | 1 |", "| B | A |\n|-|-|\n| 1 | x |", "The columns are in another order."),
        (
            "Data stays here.",
            "Data stays **here**.",
            "The file differs, but the text that was read from it is the same",
        ),
    ],
)
def test_a_difference_that_leaves_the_words_alone_is_shown(owner, before, after, shown):
    assert shown in words(versions(owner, before, after))


@pytest.mark.parametrize(
    ("before", "after", "gone", "came"),
    [
        ("The balance is $500 now.", "The balance is -$500 now.", ["$500"], ["-$500"]),
        ("```\nif a:\n  b\n```", "```\nif a:\nb\n```", ["\n  b"], ["\nb"]),
    ],
)
def test_the_words_that_differ_are_marked(owner, before, after, gone, came):
    page = parsed(versions(owner, before, after))
    assert (page.xpath("//del/text()"), page.xpath("//ins/text()")) == (gone, came)


def test_the_edits_past_the_first_page_can_be_reached(owner):
    first = parsed(versions(owner, "Be kind.", "\n\n".join(f"Rule {n} applies." for n in range(310))))
    [link] = first.xpath("//a[text()='Show the next']/@href")
    assert "Rule 309 applies." in words(owner.browser().get(link))


def test_a_word_that_was_taken_out_stands_apart_from_the_one_before(owner):
    assert "Germany and" in words(versions(owner, "In Germany and Ireland.", "In Germany, Ireland and Spain."))
