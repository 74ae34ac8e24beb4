import pytest

from infra.models import Job
from knowledge.schema import open_graph
from knowledge.search import keywords, vectors
from operations import rebuilding
from tests.people import settle

DOCUMENTS = {
    "v1.md": "The auth-v1 service issues tokens.",
    "v2.md": "The auth-v2 service issues tokens, unlike v1 of the auth library.",
    "eu.md": "Data stays in the EU.",
    "us.md": "Backups go to the US.",
    "cpp.md": "The engine is written in C++.",
    "c.md": "The driver is written in C.",
    "sharp.md": "The portal is written in C#.",
    "mail.md": "Write to bob@acme.com for access.",
    "bob.md": "Bob joined Acme from a dot com.",
    "school.md": "L'ÉCOLE de Zoë est à Zürich.",
    "chinese.md": "我们的退款政策是三十天内全额退款。",
    "snake.md": "Set\nmax_retry_count in the file.",
}


@pytest.mark.parametrize("embedding_model", ["none", None])
def test_awkward_words_match(owner, settings, embedding_model):
    settings.EMBEDDING_MODEL = embedding_model or settings.EMBEDDING_MODEL
    owner.upload_all(DOCUMENTS)
    expected = {
        "auth-v1": "v1.md",
        "EU": "eu.md",
        '"eu"': "eu.md",
        "what goes to the US?": "us.md",
        "C++": "cpp.md",
        "C#": "sharp.md",
        "bob@acme.com": "mail.md",
        "ecole zoe": "school.md",
        "ZÜRICH": "school.md",
        "退款政策": "chinese.md",
        "退": "chinese.md",
        "retries": "snake.md",
    }
    assert {query: owner.search(query)[0] for query in expected} == expected


def test_query_syntax_is_only_text(owner):
    owner.upload("a.md", "Plain words.")
    for query in ['"', "'", "*", "-", "a|", "(x", "@field:{x}", "50%", "10:30", "\\", "😀", "x" * 4000, "ｶﾞ²½ǅ"]:
        assert owner.request("POST", "tools/search_documents", {"query": query}).status_code == 200


def test_bm25_prefers_many_mentions_in_a_short_text(owner, settings):
    settings.EMBEDDING_MODEL = "none"
    filler = " ".join(f"word{n}" for n in range(100))
    owner.upload_all({"long.md": f"otter {filler}", "many.md": "otter otter otter pond", "one.md": "otter in a pond"})
    assert owner.search("otter") == ["many.md", "one.md", "long.md"]


def test_embeddings_find_a_passage_with_no_word_in_common(owner):
    owner.upload_all({"leave.md": "Staff receive 28 days of paid holiday.", "disk.md": "Servers have two disks."})
    assert owner.search("vacation allowance")[0] == "leave.md"


def test_without_its_model_search_works_by_keyword_says_so_and_catches_up_later(owner, settings, tmp_path):
    working, settings.EMBEDDING_MODEL = settings.EMBEDDING_MODEL, str(tmp_path)
    owner.upload("leave.md", "Staff receive 28 days of paid holiday.")
    status, answer = owner.get("status"), owner.ask("How many days of holiday do staff receive?")
    assert (status["pending"], status["search"]) == (0, "keyword")
    assert "28 days" in answer["text"] and "keyword only" in answer["notices"][0]
    settings.EMBEDDING_MODEL = working
    Job.objects.all().delete()
    rebuilding.check_vectors(owner.scope.tenant)
    settle()
    assert owner.search("vacation allowance") == ["leave.md"]


def test_deleted_vectors_do_not_use_up_the_indexs_results(owner, monkeypatch):
    monkeypatch.setattr(vectors, "_EXACT_UP_TO", 0)
    owner.upload("leave.md", "Staff receive 28 days of paid holiday.")
    owner.delete(owner.upload("old.md", "\n\n".join(f"# Vacation allowance {n}\n\nVacation." for n in range(300))))
    assert owner.search("vacation allowance") == ["leave.md"]


def test_a_reader_who_sees_little_of_a_large_tenant_gets_the_ranking_of_a_tenant_with_only_that(
    owner, teammate, outsider, settings
):
    settings.EMBEDDING_MODEL = "none"
    shared = {
        "a.md": "The otter survey was led by Ada Quill at the weir.",
        "b.md": "In spring Ada Quill lives in Ely.",
        "c.md": "An otter, an otter and a café in 东京.",
    }
    owner.upload("hidden.md", "\n\n".join(f"# {n}\n\nAn otter met Ada Quill." for n in range(80)), visibility="private")
    owner.upload_all(shared)
    outsider.upload_all(shared)
    for query in ("Where does the leader of the otter survey live?", "CAFE", "东京", "walrus"):
        theirs, alone = (
            [(hit["path"], hit["score"]) for hit in person.tool("search_documents", query=query)]
            for person in (teammate, outsider)
        )
        assert theirs == alone and bool(alone) == (query != "walrus")


def test_postings_leave_out_terms_that_are_too_common_or_absent(owner, settings):
    settings.EMBEDDING_MODEL = "none"
    owner.upload_all({f"{n}.md": f"otter heron {'pike' * (n < 2)}" for n in range(5)})
    found = keywords.postings(open_graph(owner.scope), ["otter", "walrus", "pike", "heron", "otter pike"], most=3)
    assert {term: len(chunks) for term, chunks in found.items()} == {"pike": 2, "otter pike": 2}
