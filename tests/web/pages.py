"""Using the pages without a browser."""

from html import unescape

from django.core.files.uploadedfile import SimpleUploadedFile
from lxml import html

PARTIAL = {"HX-Request": "true"}


def parsed(response):
    assert response.status_code == 200, response.content
    return html.fromstring(response.text)


def words(response):
    return " ".join(parsed(response).text_content().split())


def submit(browser, path, origin="/settings", /, **fields):
    """What the page says after the form was sent."""
    return unescape(browser.post(path, fields, follow=True, headers={"Referer": origin}).text)


def file(name, content):
    return SimpleUploadedFile(name, content.encode())
