"""A real model, however weak. docs/developing/testing.md says how to start one."""

import os

import pytest

from infra.llm import Endpoint
from tests import sample

URL = os.environ.get("COMPANYMIND_TEST_LLM_URL")


@pytest.mark.skipif(not URL, reason="COMPANYMIND_TEST_LLM_URL names no local model server")
def test_a_weak_model_still_gives_a_checked_answer(owner, settings):
    owner.upload_all(sample.files({}))
    settings.LLM_ENDPOINTS = [Endpoint(os.environ.get("COMPANYMIND_TEST_LLM_MODEL", "local"), url=URL)]
    settings.LLM_TIMEOUT = 240
    for question, expected in {"Who owns the document-pipeline?": "Insights", "What do hotels cost?": "160"}.items():
        answer = owner.ask(question)
        assert "model" in [step["type"] for step in answer["trace"]], "The server never completed a turn"
        assert expected in answer["text"] and answer["citations"]
        assert all(one["quote"] in owner.text({"id": one["document_id"]}) for one in answer["citations"])
