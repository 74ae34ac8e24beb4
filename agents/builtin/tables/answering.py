"""Choosing the table that a question fits best, and saying what was computed and how."""

from agents.builtin import showing
from agents.builtin.tables import operations, understanding
from agents.builtin.tables.understanding import Understood
from agents.builtin.wording import Draft, listing
from agents.models import Answer
from agents.runs import Reply, Run
from agents.tools.tables import ComputedOut, TableOut
from infra.text import shorten
from knowledge.tables.reading import tables_of

REGISTER = 15  # rows. A shorter table is mostly one of rates, whose rows are looked up and not added.
_CLEARLY_BETTER = 0.8
_ON_TOPIC = 0.22
_MAX_UNUSED = 2  # words
_MAX_QUESTION = 300  # characters


def attempt(run: Run, question: str) -> Understood | None:
    """The best reading of the question over any table that it has to do with. Only today's tables are computed."""
    if run.as_of or len(question) > _MAX_QUESTION or not operations.may_be_computed(question):
        return None
    found: list[TableOut] = run.call("find_tables", query=question)
    readings = {
        (reading := understanding.understand(question, table, run.scope.tenant)): reading.fit - 3 * bool(shown.outdated)
        for shown in found
        for table in tables_of(run.view, shown.source)[shown.table - 1 : shown.table]
    }
    ranked = sorted(readings, key=lambda reading: -readings[reading])
    # The answer does not become as private as the tables that were passed over, nor go when they do.
    drawn_on = run.calls[-1].result.sources
    drawn_on -= {shown.source for shown in found}
    if not ranked or not _is_about_its_table(best := ranked[0], question):
        return None
    drawn_on.add(best.table.source.number)
    if ranked[1:] and ranked[1].query and readings[ranked[1]] > readings[best] - _CLEARLY_BETTER:
        best.doubts.append(f"{ranked[1].table.name} may be meant instead.")
        drawn_on.add(ranked[1].table.source.number)
    return best


def _is_about_its_table(reading: Understood, question: str) -> bool:
    query, is_register = reading.query, len(reading.table.rows) >= REGISTER
    if not is_register and query and query.operation == "sum" and not operations.says_total(question):
        return False
    is_suited = reading.topic >= _ON_TOPIC or (not reading.unused and bool(reading.ties or (query and query.filters)))
    return reading.ties >= 1 or (is_register and is_suited)


def is_certain(reading: Understood) -> bool:
    """It accounts for every word, so no passage can answer better."""
    return reading.query is not None and not reading.unused and reading.ties >= 1


def can_be_computed(reading: Understood) -> bool:
    has_unknown_name = any(word.is_name for word in reading.unused)
    return reading.query is not None and len(reading.unused) <= _MAX_UNUSED and not has_unknown_name


def answer(run: Run, reading: Understood, question: str) -> Reply | None:
    """None where the question only looks up one row, which a quote shows better."""
    assert reading.query
    query, table = reading.query, reading.table
    arguments = query.model_dump(mode="json", exclude_defaults=True)
    computed: ComputedOut = run.call("query_table", document=table.source.id, table=table.number, **arguments)
    evidence = run.calls[-1].result.evidence
    if not operations.asks_for_a_figure(question) and computed.matching == 1:
        return None
    doubts = [*reading.doubts, *computed.doubts]
    if reading.unused:
        doubts.insert(0, f"I could not match {_words(reading)} to a column, and left that out.")
    if computed.table.outdated:
        doubts.append(f"This table may be out of date: {computed.table.outdated}.")
    draft = Draft()
    is_a_list = query.operation == "list" and not query.rank
    count = f"{computed.matching:,} row{'s' * (computed.matching != 1)}: " if is_a_list and computed.matching else ""
    draft.say(f"{count}{computed.result[0].upper()}{computed.result[1:]}.", evidence[:1])
    if doubts:
        draft.say(" ".join(["Not sure.", *doubts]))
    counted = f"{computed.matching:,} of the {computed.table.rows:,} rows" if query.filters else "all the rows"
    method = f"I looked for {computed.understood}. That covers {counted} in {table.name}."
    draft.say(" ".join([method, *computed.remarks]))
    draft.set_aside()
    if len(computed.figures) > 1:
        figures = [[figure.group, figure.written] for figure in computed.figures]
        draft.exhibit(showing.table(computed, [query.group_by or "", query.measure], figures, len(figures)))
    elif computed.rows:
        columns = [column.name for column in computed.table.columns]
        draft.exhibit(showing.table(computed, columns, computed.rows, computed.counted), evidence)
        if not is_a_list:
            draft.set_aside()
    reply = draft.reply()
    reply.is_loose = bool(doubts)
    return reply


def refusal(reading: Understood) -> Reply:
    columns = shorten(listing(column.name for column in reading.table.columns), 400)
    what = f"match {_words(reading)} to anything in" if reading.unused else "tell what to compute from"
    text = f"I could not {what} {reading.table.name}, so I computed nothing. Its columns are {columns}."
    return Reply(Answer.Status.NOT_FOUND, text)


def _words(reading: Understood) -> str:
    return listing(f"“{word.text}”" for word in reading.unused[:5])
