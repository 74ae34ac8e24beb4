"""Reading a text four times as long runs about four times as many lines of our code."""

import re
import sys
from pathlib import Path

import pytest

from agents.builtin import questions
from agents.tools.facts import Mentioned
from ingestion.chunking import chunk
from ingestion.extraction import Advice, extract, open_page
from knowledge.search import expectations
from tests.ingestion.parsers.reading import parse
from tests.patterns.long_texts import DOCUMENTS, QUESTIONS, each

_OURS = tuple(str(Path(__file__).parents[2] / package) for package in ("agents", "ingestion", "sources", "knowledge"))
_MOST_GROWTH = 5  # linear work gives 4, and quadratic work nears 16


def lines_run(work, *arguments):
    count = 0

    def on_line(frame, event, argument):
        nonlocal count
        count += 1
        return on_line

    tracer = sys.gettrace()
    sys.settrace(lambda frame, event, argument: on_line if frame.f_code.co_filename.startswith(_OURS) else None)
    try:
        work(*arguments)
    finally:
        sys.settrace(tracer)
    return count


def read_document(path, text):
    blocks = parse(text, path).blocks
    title = blocks[0].text if blocks[0].kind == "heading" else path
    chunks = list(chunk(blocks, title))
    return extract(open_page(path, title, lambda: blocks, chunks, Advice()), chunks)


def read_question(text):
    mentions = [
        Mentioned(start=found.start(), end=found.end(), entities=[], is_ambiguous=False)
        for found in re.finditer("Atlas", text)
    ]
    expectations.names_in(text)
    for part in questions.split(text, mentions):
        questions.hops(part)


@pytest.mark.parametrize("document", DOCUMENTS.values(), ids=DOCUMENTS)
def test_reading_a_document_is_linear(document):
    short, long = (lines_run(read_document, *document(times)) for times in (150, 600))
    assert long < _MOST_GROWTH * short


@pytest.mark.parametrize("part", QUESTIONS)
def test_reading_a_question_is_linear(part):
    short, long = (lines_run(read_question, part * times) for times in (40, 160))
    assert long < _MOST_GROWTH * short


def test_two_long_lists_side_by_side_give_only_so_many_facts_and_say_so():
    text = f'Contract,Customers,Products\nMSA,"{each("Bank #, ", 600)}","{each("Tool #, ", 600)}"\nDPA,Bank,Tool'
    page = read_document("a.csv", text)
    assert 10_000 < len(page.reading.claims) < 10_000 + 2 * len(text)
    assert page.warnings[0].startswith("Only some facts were taken")
