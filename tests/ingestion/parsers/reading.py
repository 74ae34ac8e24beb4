from dataclasses import dataclass

import pytest

from ingestion.blocks import text_of
from ingestion.chunking import chunk
from ingestion.parsers.reading import Reading, Unreadable
from ingestion.parsers.registry import read


@dataclass
class Read:
    blocks: list
    reading: Reading

    @property
    def text(self):
        return text_of(self.blocks)

    @property
    def lines(self):
        return [block.text for block in self.blocks]

    def at(self, phrase):
        """The location of the block that holds this phrase."""
        return next(block.location for block in self.blocks if phrase in block.text)


def parse(content, name="file"):
    reading = Reading(name, read)
    return Read(list(read(content if isinstance(content, bytes) else content.encode(), reading)), reading)


def statements(content, name="file"):
    return [statement for one in chunk(parse(content, name).blocks, "") for statement in one.statements]


def refusal(content, name="file"):
    with pytest.raises(Unreadable) as caught:
        parse(content, name)
    return caught.value
