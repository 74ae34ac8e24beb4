"""The built-in planner. It needs no language model, and says nothing that it cannot quote."""

from agents.models import Answer
from agents.runs import Reply, Run
from agents.tools.search import FoundQuotes
from knowledge.search.quotes import Closeness


def answer(run: Run, question: str) -> Reply:
    if not run.scope.readable.numbers:
        return Reply(Answer.Status.NOT_FOUND, "There are no documents to answer from yet. Upload some and ask again.")
    found: FoundQuotes = run.call("find_quotes", question=question)
    if found.match == Closeness.NONE:
        unknown = f" None of them mentions {' or '.join(found.unknown_names[:3])}." if found.unknown_names else ""
        return Reply(Answer.Status.NOT_FOUND, f"I found no answer in the documents that you can read.{unknown}")
    quoted = "\n\n".join(f"“{citation.quote}” {citation.label}" for citation in found.quotes)
    lead = "No direct answer found. The closest passage:\n\n" if found.match == Closeness.LOOSE else ""
    return Reply(Answer.Status.ANSWERED, lead + quoted, found.quotes)
