"""What a server is like with the settings of docs/running/install.md."""

import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from django.test import Client

from companymind import environment
from scripts.stack import Stack

PUBLIC_URL = "https://mind.example.com"
EMULATOR = {"FIREBASE_AUTH_EMULATOR_HOST": "127.0.0.1:9099"}


def configured(monkeypatch, **variables):
    for name, value in variables.items():
        monkeypatch.setenv(f"COMPANYMIND_{name}", value)
    return runpy.run_path(str(Path(environment.__file__).with_name("settings.py")))


@pytest.mark.drill
def test_the_deployment_check_is_clean(tmp_path):
    result = Stack(tmp_path, PUBLIC_URL=PUBLIC_URL).run("manage", "check", "--deploy", "--fail-level", "DEBUG")
    assert (result.stdout, result.stderr) == ("System check identified no issues (0 silenced).\n", "")


def test_pages_are_served_only_through_tls_while_probes_and_local_clients_still_work(db, settings, monkeypatch):
    for name, value in configured(monkeypatch, PUBLIC_URL=PUBLIC_URL).items():
        if name.startswith(("SECURE_", "CSRF_")):
            setattr(settings, name, value)
    assert Client().get("/sign-in")["Location"] == f"{PUBLIC_URL}/sign-in"
    page = Client().get("/sign-in", headers={"X-Forwarded-Proto": "https"})
    assert "max-age=15552000" in page["Strict-Transport-Security"] and page.cookies["csrftoken"]["secure"]
    assert [Client().get(path).status_code for path in ("/healthz", "/api/v1/me")] == [200, 401]


@pytest.mark.parametrize(
    "command",
    [
        "companymind.cli up",
        "uvicorn companymind.asgi:application --port 0",
        pytest.param("celery --app companymind.celery worker", marks=pytest.mark.drill),
        pytest.param("celery --app companymind.celery beat", marks=pytest.mark.drill),
    ],
)
def test_no_process_starts_with_the_firebase_emulator_set(tmp_path, command):
    variables = Stack(tmp_path).environment | EMULATOR
    result = subprocess.run([sys.executable, "-m", *command.split()], env=variables, capture_output=True, timeout=60)
    assert result.returncode and b"FIREBASE_AUTH_EMULATOR_HOST is set" in result.stderr


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PUBLIC_URL", "mind.example.com"),
        ("REQUESTS_PER_MINUTE", "-1"),
        ("SIGN_UP", "of"),
        ("LLM_TOTAL_MONTHLY_BUDGET", "nan"),
        ("LLM_INPUT_PRICE", "-1"),
        ("EMAIL_URL", "smtp+starttls://key:secret@host"),
        ("EMAIL_URL", "smtp://key:secret@host?tls=True"),
        ("EMAIL_URL", "smtps://key:secret/more@host"),
        ("EMAIL_URL", "mail.example.com"),
        ("BROKER_URL", "redis+tls://key:secret@host"),
        ("BROKER_URL", "redis://key:secret@host?ssl_cert_reqs=required"),
        ("BROKER_URL", "rediss://key:secret@host?ssl_cert_reqs=CERT_NONE"),
        ("FALKORDB_URL", "rediss://one rediss://two?ssl_check_hostname=false"),
        ("FILES_URL", "s3://bucket"),
        ("FILES_URL", "s3://key:secret@bucket?endpont=http://127.0.0.1:1"),
        ("FILES_URL", "{not json"),
    ],
)
def test_a_wrong_setting_is_named(monkeypatch, name, value):
    with pytest.raises(ValueError, match=f"COMPANYMIND_{name} must be") as refusal:
        configured(monkeypatch, **{name: value})
    assert "secret" not in str(refusal.value).replace("s3://key:secret@bucket/prefix", "")


def test_any_django_storage_can_keep_the_files(owner, settings):
    memory = environment.storage('{"BACKEND": "django.core.files.storage.InMemoryStorage"}', settings.MEDIA_ROOT)
    settings.STORAGES = settings.STORAGES | {"default": memory}
    document = owner.upload("office.md", "The office opens at eight." + "\n" * 70_000)
    assert owner.text(document) == "The office opens at eight."
    assert not (settings.MEDIA_ROOT / owner.scope.tenant).exists()
