import io

from hypothesis import given
from hypothesis import strategies as st

from ingestion import blocks
from ingestion.blocks import Block, BlockWriter, read_blocks, text_of
from ingestion.chunking import MAX_CHUNK, chunk
from ingestion.parsers.tidying import tidy
from knowledge.locations import Location
from knowledge.statements import Cell, Kind
from tests.ingestion.parsers.reading import parse, statements

pieces = st.sampled_from(
    ["word ", "End. ", "7.2 A", "e.g. ", "\n", "\0", "。", "😀", "x" * 700, "long text " * 60, " | "]
)
texts = st.lists(pieces | st.text(max_size=8), max_size=12).map("".join)
any_block = st.one_of(
    st.builds(Block, st.sampled_from(Kind), texts, st.just(Location(line=1)), st.integers(0, 3)),
    st.lists(st.builds(Cell, texts, texts), min_size=1, max_size=3).map(blocks.row),
)


@given(st.lists(any_block, max_size=12))
def test_chunks_and_statements_are_exact_pieces_of_the_text_and_lose_nothing(raw):
    stored = io.BytesIO()
    writer = BlockWriter(stored)
    tidied = list(tidy(raw))
    for block in tidied:
        writer.write(block)
    writer.close()
    read = list(read_blocks(stored.getvalue()))
    text, end, covered = text_of(read), 0, ""
    assert text == text_of(tidied)
    for one in chunk(read, "Title"):
        assert text[one.start : one.start + len(one.text)] == one.text
        assert one.start >= end and len(one.text) <= MAX_CHUNK
        end = one.start + len(one.text)
        for statement in one.statements:
            assert text[statement.start : statement.end] == statement.text == statement.text.strip()
            covered += statement.text
    words = "".join(block.text[block.marker :] for block in read)
    assert [c for c in covered if c.isalnum()] == [c for c in words if c.isalnum()]


def test_chunks_follow_headings():
    read = parse("# Guide\n\n## Travel\n\nTake the train.\n\n### Abroad\n\nFly.\n\n## Food\n\nEat.", "a.md")
    headings = [one.heading for one in chunk(read.blocks, "Guide")]
    assert headings == ["Guide > Travel", "Guide > Travel > Abroad", "Guide > Food"]


def test_sentences_split_at_full_stops_but_not_at_abbreviations():
    text = "Dr. Lee uses v1.2, e.g. in the U.S. office. auth-v1 is old. 好的。再见。"
    expected = ["Dr. Lee uses v1.2, e.g. in the U.S. office.", "auth-v1 is old.", "好的。", "再见。"]
    assert [statement.text for statement in statements(text, "a.md")] == expected


def test_a_sentence_in_a_wrapped_paragraph_knows_its_own_line():
    found = statements("Intro.\n\nThe first sentence\nruns on.\nThe second starts here.", "a.md")
    assert [statement.location.line for statement in found] == [1, 3, 5]
