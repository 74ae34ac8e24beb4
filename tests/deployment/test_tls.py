"""Passwords reach the mail and Redis servers only through TLS, and only if the certificate is right."""

from contextlib import suppress
from dataclasses import replace

import pytest
import redis
from aiosmtpd.smtp import AuthResult
from django.conf import settings as django_settings
from django.core.mail import send_mail
from kombu.exceptions import OperationalError

from companymind.celery import app
from infra import broker, falkor, servers, shared
from infra.supervisor import Supervisor
from scripts.stack import free_port
from tests.deployment.test_production import configured
from tests.deployment.tls import certificate, relay
from tests.standins.smtp import mail_server

pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data")  # aiosmtpd uses what it has deprecated

RIGHT, WRONG = "IP:127.0.0.1", "DNS:other.example"
CERTIFICATES = pytest.mark.parametrize(
    ("name", "is_trusted", "is_accepted"),
    [(RIGHT, True, True), (RIGHT, False, False), (WRONG, True, False)],
    ids=["right", "unknown authority", "another host's"],
)


@pytest.fixture
def passwords_sent(settings, monkeypatch):
    """Sends a mail, and gives each password that the server got, with whether it came encrypted."""

    def send(scheme, **options):
        port, logins = free_port(), []
        for name, value in configured(monkeypatch, EMAIL_URL=f"{scheme}://me:p%40ss@127.0.0.1:{port}").items():
            if name.startswith("EMAIL_"):
                setattr(settings, name, value)
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"

        def log_in(server, session, envelope, mechanism, login):
            logins.append((login.password, bool(server.transport.get_extra_info("ssl_object"))))
            return AuthResult(success=True)

        with mail_server(port, authenticator=log_in, auth_require_tls=False, **options), suppress(OSError):
            send_mail("Subject", "Body", None, ["you@acme.example"])
        return logins

    return send


@CERTIFICATES
@pytest.mark.parametrize("scheme", ["smtp+tls", "submission", "smtps", "smtp+ssl"])
def test_the_mail_password_needs_the_right_certificate(
    passwords_sent, monkeypatch, tmp_path, scheme, name, is_trusted, is_accepted
):
    context, signed = certificate(tmp_path, name)
    if is_trusted:
        monkeypatch.setenv("SSL_CERT_FILE", str(signed))
    option = "ssl_context" if scheme in ("smtps", "smtp+ssl") else "tls_context"
    assert passwords_sent(scheme, **{option: context}) == ([(b"p@ss", True)] if is_accepted else [])


def test_a_mail_server_without_starttls_gets_a_password_only_by_plain_smtp_on_loopback(passwords_sent):
    assert passwords_sent("smtp+tls") == []
    assert passwords_sent("smtp") == [(b"p@ss", False)]


@pytest.mark.parametrize(
    ("url", "is_encrypted"),
    [
        ("smtp://me:pass@mail.example", True),
        ("smtp://me:pass@localhost.example", True),
        ("smtp://me:pass@[::1]", False),
        ("smtp://mail.example", False),
    ],
)
def test_plain_smtp_with_a_password_insists_on_starttls_beyond_loopback(monkeypatch, url, is_encrypted):
    assert configured(monkeypatch, EMAIL_URL=url)["EMAIL_USE_TLS"] == is_encrypted


@pytest.fixture(scope="module")
def redis_socket(tmp_path_factory):
    path = servers.socket_folder(django_settings.DATA_DIR) / "behind-tls.sock"
    with Supervisor(tmp_path_factory.mktemp("redis")) as supervisor:
        supervisor.start(servers.broker(path))
        yield path


def celery_connects():
    with suppress(OperationalError), app.connection_for_write(django_settings.BROKER_URL) as connection:
        return bool(connection.ensure_connection(max_retries=0))
    return False


def counters_answer():
    return shared.transact(lambda pipeline: pipeline.ping()) is not None


@CERTIFICATES
@pytest.mark.parametrize("answers", [celery_connects, broker.ping, counters_answer, falkor.ping])
def test_every_redis_client_needs_the_right_certificate(
    redis_socket, settings, monkeypatch, tmp_path, answers, name, is_trusted, is_accepted
):
    context, signed = certificate(tmp_path, name)
    with relay(context, redis_socket) as (port, received):
        url = f"rediss://127.0.0.1:{port}" + (f"?ssl_ca_certs={signed}" if is_trusted else "")
        chosen = configured(monkeypatch, BROKER_URL=url, FALKORDB_URL=url)
        settings.BROKER_URL, settings.FALKORDB_URL = chosen["BROKER_URL"], chosen["FALKORDB_URL"]
        assert (answers(), bool(received)) == (is_accepted, is_accepted)


@pytest.mark.parametrize(("name", "is_accepted"), [(RIGHT, True), (WRONG, False)])
def test_a_shard_that_a_cluster_announces_needs_the_right_certificate_too(
    settings, monkeypatch, tmp_path_factory, name, is_accepted
):
    folder, path = tmp_path_factory.mktemp("cluster"), servers.socket_folder(settings.DATA_DIR) / "shard.sock"
    first, first_signed = certificate(tmp_path_factory.mktemp("first"), RIGHT)
    second, second_signed = certificate(tmp_path_factory.mktemp("second"), name)
    (trusted := folder / "trusted.pem").write_text(first_signed.read_text() + second_signed.read_text())
    with (
        relay(first, path) as (listed, _),
        relay(second, path) as (announced, received),
        Supervisor(folder) as supervisor,
    ):
        service = servers.broker(path)
        cluster = f"--cluster-enabled yes --bind 127.0.0.1 --port {free_port()} --cluster-port {free_port()}"
        cluster += f" --cluster-announce-ip 127.0.0.1 --cluster-announce-port {announced}"
        supervisor.start(replace(service, command=[*service.command, *cluster.split(), "--dir", str(folder)]))
        with redis.Redis.from_url(f"unix://{path}") as shard:
            shard.execute_command("CLUSTER ADDSLOTSRANGE", 0, 16383)
        url = f"rediss://127.0.0.1:{listed}?ssl_ca_certs={trusted}"
        settings.FALKORDB_URL = configured(monkeypatch, FALKORDB_URL=url)["FALKORDB_URL"]
        assert (falkor.ping(), bool(received)) == (is_accepted, is_accepted)
