"""Documents that grow by repeating one part. Each takes the number of repetitions, and returns a path and a text."""

import json

_CONTRACT = '# Services Agreement\n\nBetween Acme Bank plc ("Customer") and Maker Ltd ("Supplier").\n\n'
_RECORD = "# ADR 7: Use a queue\n\nStatus: Accepted\n\n## Decision\n\n"
_NOTES = "# Weekly notes\n\nAttendees: Ada Ng, Bo Li\n\n"


def each(part: str, times: int) -> str:
    """The part again and again, with its number in place of `#`."""
    return "".join(part.replace("#", str(1000 + number)) for number in range(times))


DOCUMENTS = {
    "dots": lambda n: ("a.txt", "Wait" + "." * 50 * n),
    "versions": lambda n: ("a.md", each("v#, ", 5 * n) + "are retired."),
    "adverbs": lambda n: ("a.md", "a-1 is " + "only " * 5 * n + "used."),
    "number words": lambda n: ("a.md", _CONTRACT + "Give notice of " + "one hundred and " * n + "days."),
    "sentences": lambda n: ("a.md", each("Alpha# is down. It uses db-#. ", n)),
    "links": lambda n: ("a.md", each("[app-#](#.md) uses the queue. ", n)),
    "lines of links": lambda n: ("a.md", each("Page #: [page #](#.md)\n", n)),
    "lead-ins": lambda n: ("a.md", each("It uses these: 1 app-# uses: ", n) + "\n\n" + each("- db-# is fast, ", n)),
    "a long first line": lambda n: ("a.txt", "a" * 20 * n + "\n" + "and so it goes on\n" * n),
    "a long heading": lambda n: ("a.md", f"# {'Long ' * 10 * n}\n\n" + each("It uses db-#.\n\n", n)),
    "fields": lambda n: ("a.md", "# billing-api\n\n" + each("Owner: Team #\nStatus: s#\nAlias: a-#\n", n)),
    "leads": lambda n: ("a.md", "# billing-api\n\n" + each("Owner: Team #\nLead: no\n", n)),
    "a wide record": lambda n: (
        "a.json",
        json.dumps([{"number": 1, "title": "Fix", "state": "open"} | dict.fromkeys(each("k# ", 3 * n).split(), "v")]),
    ),
    "a long cell": lambda n: ("a.csv", f'Service,Depends on\na-1,"{each("db-#, ", 2 * n)}"\nb-1,c-1'),
    "notice clauses": lambda n: ("a.md", _CONTRACT + each("The Supplier gives # days notice. ", n)),
    "schedules": lambda n: (
        "a.md",
        _CONTRACT + each("Data is stored as in Schedule #.\n\n", n) + "## Schedule 1\n\n" + "- Ireland\n" * n,
    ),
    "supersessions": lambda n: ("adr-7.md", _RECORD + each("It supersedes [#. Old](#.md), ADR #. ", n)),
    "minutes": lambda n: ("a.md", _NOTES + "Decision: retire " + each("[app-#](#.html), ", 2 * n)),
    "a list in minutes": lambda n: ("a.md", _NOTES + "Decision: retire " + each("app-#, ", 2 * n)),
}

QUESTIONS = ["who owns Atlas and ", "Which team is ", "what depends on Atlas? ", "v1, ", "only ", "Why, ", ". "]
