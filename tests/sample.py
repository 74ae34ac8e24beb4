"""The sample company's files, as they are or with every name changed."""

from companymind import demo
from scripts import render

RENAMED = {
    **{"auth-v1": "login-mk1", "auth-v2": "login-mk2", "api-gateway": "edge-router", "mobile-app": "pocket-client"},
    **{
        "web-checkout": "cart-site",
        "billing-ledger": "money-book",
        "accounts-db": "user-vault",
        "archive-store": "cold-safe",
    },
    **{"document-pipeline": "paper-mill", "Nimbus Inference": "Quasar Models", "Tallybird": "Coinwren"},
    **{
        "Ingrid Solvang": "Obafemi Strand",
        "Mateo Quirke": "Yuki Harrow",
        "Hana Vesely": "Dario Plum",
        "Zoë Lindqvist": "Ana Roux",
    },
    **{
        "Priyanka Oduya": "Wen Castro",
        "Kwame Adjei-Brandt": "Edda Moss",
        "Tobias Renner": "Ravi Holt",
        "Noor Castellan": "Pia Okoro",
    },
    **{"Lucia Fenwick": "Tam Birch", "Dov Arkwright": "Ola Finch", "Larkspur": "Foxglove", "larkspur": "foxglove"},
    **{"Identity": "Keys", "Platform": "Bedrock", "Apps": "Handhelds", "Payments": "Tills", "Insights": "Lens"},
    **{"Fjordline Bank": "Tundra Savings", "Marigold Insurance": "Peony Mutual", "Tumbleweed Stores": "Cactus Mart"},
    **{
        "Port Ellery Council": "Bay Harrow Authority",
        "PaperBrief": "SkimIt",
        "ClaimSort": "TriageKit",
        "PocketTill": "TapDesk",
    },
    **{"SealBox": "KeepSafe", "0007": "0031", "0004": "0012"},
}


def rename(text, names):
    for old, new in names.items():
        text = text.replace(old, new)
    return text


def files(names):
    sources = {path.as_posix(): text for path, text in render.sample_sources()}
    result = {}
    for upload in demo.files():
        if upload.path in sources and names:
            content = render.RENDERERS["." + upload.path.rpartition(".")[2]](rename(sources[upload.path], names))
        else:
            content = rename(upload.data.decode(), names) if names else upload.data
        result[rename(upload.path, names)] = content
    return result
