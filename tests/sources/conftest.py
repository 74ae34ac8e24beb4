import pytest

from tests.sources.syncing import Connected
from tests.standins.sources import confluence, google, microsoft, notion, real, slack

STAND_INS = {
    one.kind: one
    for one in (real.Site, google.Drive, notion.Notion, confluence.Confluence, microsoft.SharePoint, slack.SlackHistory)
}


@pytest.fixture
def shelf(request, settings, tmp_path):
    """The source of the kind that the test is parametrised with, or else a web site."""
    kind = getattr(request, "param", "web")
    if kind == "git":
        made = real.Gitea(request.getfixturevalue("gitea"), tmp_path)
    else:
        made = real.SeaweedFS(*request.getfixturevalue("seaweedfs")) if kind == "s3" else STAND_INS[kind]()
    with made:
        settings.SOURCE_HOSTS = [made.url.removeprefix("http://")]
        if made.setting:
            setattr(settings, made.setting, made.url)
        yield made


@pytest.fixture
def source(owner, shelf):
    return Connected(owner, shelf)
