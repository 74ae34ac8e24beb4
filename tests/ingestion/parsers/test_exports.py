"""Files that other programs write: Slack's exports, archives from other countries, drawings, YAML with tabs."""

import json

import pytest

from tests.ingestion.parsers.reading import parse, refusal
from tests.ingestion.parsers.test_markings import zipped


def message(user, ts, text, **more):
    return {"type": "message", "user": user, "ts": f"{1790000000 + ts}.000100", "text": text, **more}


def test_a_slack_export_reads_as_threads_with_names():
    root = message("U1", 0, "<@U2>, is the freeze ~Monday~ *Friday*? See <https://a.example|the plan> &amp; <#C1|ops>")
    days = {
        "team/2026-09-21.json": [root, message("U2", 5, "joined", subtype="channel_join"), message("U2", 9, "Lunch?")],
        "team/2026-09-22.json": [message("U2", 90_000, "Yes.", thread_ts=root["ts"])],
        "users.json": [{"id": "U1", "real_name": "Ada Test"}, {"id": "U2", "profile": {"real_name": "Bo Test"}}],
        "channels.json": [{"id": "C9", "name": "team"}],
    }
    read = parse(zipped({name: json.dumps(content) for name, content in days.items()}), "export.zip")
    assert read.lines[2:6] == [
        "Ada Test: Bo Test, is the freeze Friday? See the plan & #ops",
        "Bo Test: Yes.",
        "In the channel",
        "Bo Test: Lunch?",
    ]
    assert "2026-09-22" not in read.text and not read.reading.warnings


def test_a_day_of_slack_without_its_people_says_so():
    read = parse(json.dumps([message("U1", 0, "Ask <@U2>.")]), "team/2026-09-21.json")
    assert read.lines == ["Someone: Ask Someone."] and "users.json" in read.reading.warnings[0]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("员工手册.txt", "gbk"),
        ("就業規則について.txt", "cp932"),
        ("출장 규정.txt", "cp949"),
        ("Übersicht für Gäste.txt", "cp850"),
        ("Réunion.txt", "utf-8"),
    ],
)
def test_names_in_an_archive_are_read_in_the_encoding_of_its_computer(name, encoding):
    stand_in = "x" * len(raw := name.encode(encoding))
    assert parse(zipped({stand_in: "Hello"}).replace(stand_in.encode(), raw), "a.zip").lines[0] == name


def test_a_drawing_gives_its_labels_and_a_logo_nothing():
    drawing = '<?xml version="1.0"?>\n<svg xmlns="http://www.w3.org/2000/svg"><path d="M0 0h9"/>{}</svg>'.format
    assert parse(drawing("<text>Order <tspan>queue</tspan></text>"), "a.svg").lines == ["Order queue"]
    assert refusal(drawing(""), "logo.svg").code == "no_text"


@pytest.mark.parametrize(
    "text",
    [
        "services:\n\t- name: a\n\t\towner: X\n",
        "services:\n\t-\tname: a\n\t\towner: X\n",
        "services:\n    - name: a\n\t  owner: X\n",
    ],
)
def test_yaml_indented_with_tabs_reads_like_any_other(text):
    read = parse(text, "a.yaml")
    assert read.lines == ["services", "name: a | owner: X"] and not read.reading.warnings
