"""Hooks for Schemathesis. Random ids name nothing, so most of its requests are given real ones."""

import json
import os
from itertools import count, cycle
from pathlib import Path

import schemathesis

REAL = {name: cycle(values) for name, values in json.loads(os.environ["REAL_VALUES"]).items() if values}
_turn = count()


@schemathesis.hook
def before_call(context, case, kwargs):
    turn = next(_turn)
    if "confirm" in (case.query or ()):  # never the organisation's id, which would delete it
        case.query["confirm"] = "no"
    if turn % 11:
        (case.headers or {}).pop("X-Organization", None)
    if turn % 7 < 2:
        return
    collection = case.path.split("/")[3]
    # What is deleted is no longer there for the other routes.
    if "id" in (case.path_parameters or ()) and collection in REAL and case.method.upper() != "DELETE":
        case.path_parameters["id"] = next(REAL[collection])
    for part in (case.body, case.query):
        for name in list(part) if isinstance(part, dict) else ():
            if name in REAL and isinstance(part[name], str):
                part[name] = next(REAL[name])


@schemathesis.hook
def after_call(context, case, response):
    if case.method.lower() != case.operation.method.lower():  # OPTIONS succeeds anywhere
        return
    with Path("replies").open("a") as replies:
        print(json.dumps([case.operation.label, response.status_code]), file=replies)
