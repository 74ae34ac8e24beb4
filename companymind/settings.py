"""The defaults run on one machine with no configuration; docs/reference/settings.md lists the variables."""

import os
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
from django.core.exceptions import ImproperlyConfigured

from companymind import environment as env
from companymind import server_urls
from infra import logs
from infra.llm import Endpoint
from infra.servers import socket_folder

PACKAGE_DIR = Path(__file__).resolve().parent
DATA_DIR = env.data_dir()

DEBUG = env.flag("DEBUG")
SECRET_KEY = env.text("SECRET_KEY") or env.generated_secret(DATA_DIR / "secret_key")

PUBLIC_URL = env.text("PUBLIC_URL").rstrip("/")
_public = urlsplit(PUBLIC_URL)
if PUBLIC_URL and not (_public.scheme in ("http", "https") and _public.hostname and not _public.path):
    raise ValueError("COMPANYMIND_PUBLIC_URL must be a scheme and a host, such as https://mind.example.com")
_names = [*env.words("ALLOWED_HOSTS"), *filter(None, [_public.hostname])]
IS_PUBLIC = bool(_names)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *_names]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
_hsts_seconds = env.count("HSTS_SECONDS", 180 * 24 * 3600)
if _public.scheme == "https":
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_HOST = _public.netloc
    # Probes and local clients reach the server without the proxy, and a key that was sent is past protecting.
    SECURE_REDIRECT_EXEMPT = [r"^(healthz|readyz|metrics)$", r"^api/v1/"]
    SECURE_HSTS_SECONDS = _hsts_seconds
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
# Cookies ignore ports, so two instances on one machine need different names. `up` sets this.
_instance = env.text("INSTANCE")
SESSION_COOKIE_NAME = f"sessionid{_instance and '_'}{_instance}"

INSTALLED_APPS = [
    "companymind.apps.CompanyMindConfig",
    "agents",
    "impact",
    "sources",
    "ingestion",
    "knowledge",
    "tenants",
    "infra",
    "companymind.apps.AdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "companymind.throttling.ThrottlingMiddleware",
    "companymind.web.errors.ErrorPageMiddleware",
]
ROOT_URLCONF = "companymind.urls"
ASGI_APPLICATION = "companymind.asgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # Inside the package in a wheel, and beside it in a checkout.
        "DIRS": [next(p for p in (PACKAGE_DIR / "templates", PACKAGE_DIR.parent / "templates") if p.is_dir())],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True  # served from the installed packages, so there is no collectstatic step
MEDIA_ROOT = DATA_DIR / "files"
STORAGES = {
    "default": env.storage(env.text("FILES_URL"), MEDIA_ROOT),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
FILE_UPLOAD_PERMISSIONS = 0o600
TIME_ZONE = "UTC"
LANGUAGE_CODE = "en-gb"

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATABASES: dict[str, Any] = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": DATA_DIR / "companymind.sqlite3",
        "OPTIONS": {
            # Take the write lock at the start: a transaction that asks for it midway fails instead of waiting.
            "transaction_mode": "IMMEDIATE",
            "timeout": 60,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON",
        },
    }
}
if _database_url := env.text("DATABASE_URL"):
    DATABASES["default"] = dj_database_url.parse(_database_url)
    if "postgresql" in DATABASES["default"]["ENGINE"]:
        DATABASES["default"].setdefault("OPTIONS", {}).setdefault("connect_timeout", 5)
DATABASE_CONNECTIONS = env.count("DATABASE_CONNECTIONS", 20)
# For `companymind up`, which always starts one. A core is left for the worker and FalkorDB.
WEB_PROCESSES = env.count("WEB_PROCESSES", min((os.cpu_count() or 1) - 1, 4))

EMBEDDED_SOCKETS: dict[str, Path] = {}  # the servers that `companymind up` must start itself


def _server_url(name: str) -> str:
    if url := server_urls.redis_servers(f"{name.upper()}_URL"):
        return url
    EMBEDDED_SOCKETS[name] = socket_folder(DATA_DIR) / f"{name}.sock"
    return f"unix://{EMBEDDED_SOCKETS[name]}"


FALKORDB_URL = _server_url("falkordb")
FALKORDB_MODULE = env.text("FALKORDB_MODULE")
BROKER_URL = _server_url("broker")

EMBEDDING_MODEL = env.text("EMBEDDING_MODEL", "Xenova/all-MiniLM-L6-v2")
READING_MODEL = env.text("READING_MODEL", "cross-encoder/nli-deberta-v3-xsmall")
RERANKING_MODEL = env.text("RERANKING_MODEL", "cross-encoder/ms-marco-MiniLM-L6-v2")
ANSWERING_MODEL = env.text("ANSWERING_MODEL", "deepset/tinyroberta-squad2")
EMBEDDING_FILE = env.text("EMBEDDING_FILE", "onnx/model_quantized.onnx")


def _endpoints() -> Iterator[Endpoint]:
    """LLM_MODEL and its companions, then LLM_2_MODEL and so on."""
    for at in count(1):
        prefix = "LLM_" if at == 1 else f"LLM_{at}_"
        model, api, url, key = (env.text(prefix + name) for name in ("MODEL", "API", "URL", "KEY"))
        prices = env.number(prefix + "INPUT_PRICE", 5), env.number(prefix + "OUTPUT_PRICE", 25)
        api = api or ("anthropic" if model.startswith("claude") and not url else "openai")
        # A server of one's own refuses a limit that is larger than its context.
        max_output = int(env.number(prefix + "MAX_OUTPUT", 4000 if url and api == "openai" else 16_000))
        if not model:
            return
        yield Endpoint(model, api, url, key, *prices, max_output)


LLM_ENDPOINTS = list(_endpoints())
LLM_MODE = env.text("LLM_MODE", "plan")
if LLM_MODE not in ("plan", "word"):
    raise ImproperlyConfigured(f"COMPANYMIND_LLM_MODE is plan or word, not {LLM_MODE!r}.")
LLM_TIMEOUT = env.number("LLM_TIMEOUT", 120)
LLM_RUN_STEPS = int(env.number("LLM_RUN_STEPS", 16))
LLM_RUN_TOKENS = int(env.number("LLM_RUN_TOKENS", 150_000))
LLM_MONTHLY_BUDGET = env.number("LLM_MONTHLY_BUDGET", 50)
LLM_TOTAL_MONTHLY_BUDGET = env.number("LLM_TOTAL_MONTHLY_BUDGET", 200)
LLM_EXTRACTION = env.flag("LLM_EXTRACTION", default=True)

COMPOSIO_KEY = env.text("COMPOSIO_KEY")
COMPOSIO_URL = env.text("COMPOSIO_URL", "https://backend.composio.dev").rstrip("/")
COMPOSIO_TIMEOUT = env.number("COMPOSIO_TIMEOUT", 60)

SOURCE_HOSTS = env.words("SOURCE_HOSTS")
PERMISSION_MINUTES = env.number("PERMISSION_MINUTES", 10) or 10
# Each stands in for all the hosts of its vendor.
GOOGLE_URL = env.text("GOOGLE_URL").rstrip("/")
MICROSOFT_URL = env.text("MICROSOFT_URL").rstrip("/")
NOTION_URL = env.text("NOTION_URL", "https://api.notion.com").rstrip("/")
SLACK_URL = env.text("SLACK_URL", "https://slack.com").rstrip("/")

AUTH_USER_MODEL = "tenants.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.NumericPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"
FIREBASE_PROJECT_ID = env.text("FIREBASE_PROJECT_ID")
FIREBASE_API_KEY = env.text("FIREBASE_API_KEY")
FIREBASE_URL = env.text("FIREBASE_URL", "https://identitytoolkit.googleapis.com").rstrip("/")
if os.environ.get("FIREBASE_AUTH_EMULATOR_HOST") and not DEBUG:
    raise ValueError("FIREBASE_AUTH_EMULATOR_HOST is set, which makes Firebase accept unsigned tokens: unset it")
SIGN_UP = env.flag("SIGN_UP", default=True)

REQUESTS_PER_MINUTE = env.count("REQUESTS_PER_MINUTE", 6_000)
ORG_REQUESTS_PER_MINUTE = env.count("ORG_REQUESTS_PER_MINUTE", 30_000)
SIGN_IN_ATTEMPTS = env.count("SIGN_IN_ATTEMPTS", 5)
QUOTA_DOCUMENTS = env.count("QUOTA_DOCUMENTS", 250_000)
QUOTA_MEGABYTES = env.count("QUOTA_MEGABYTES", 50_000)

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "data:"],
        "object-src": ["'none'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}

_smtp = server_urls.mail_server("EMAIL_URL")
EMAIL_HOST, EMAIL_PORT = _smtp.host, _smtp.port  # without a host, no e-mail is sent
EMAIL_USE_SSL, EMAIL_USE_TLS = _smtp.uses_tls, _smtp.uses_starttls
EMAIL_HOST_USER, EMAIL_HOST_PASSWORD = _smtp.user, _smtp.password
EMAIL_TIMEOUT = 20
DEFAULT_FROM_EMAIL = env.text("EMAIL_FROM", "companymind@localhost")

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "companymind.api.authentication.BearerAuthentication",
        "companymind.api.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["companymind.api.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "companymind.api.schema.AutoSchema",
    "EXCEPTION_HANDLER": "companymind.api.errors.handle",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "CompanyMind",
    "DESCRIPTION": "Upload documents, ask questions and get cited answers.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
    "POSTPROCESSING_HOOKS": ["companymind.api.schema.add_tools"],
}

METRICS_TOKEN = env.text("METRICS_TOKEN")
LOG_DETAILS = env.flag("LOG_DETAILS", default=DEBUG)
_secrets = [SECRET_KEY, METRICS_TOKEN, COMPOSIO_KEY, EMAIL_HOST_PASSWORD, *(endpoint.key for endpoint in LLM_ENDPOINTS)]
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"safe": {"()": lambda: logs.Formatter(_secrets, details=LOG_DETAILS)}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "safe"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        **{package: {"level": env.text("LOG_LEVEL", "INFO").upper()} for package in logs.OURS},
        "django": {"handlers": [], "level": "ERROR"},
        "django.request": {"filters": [logs.adds_something]},
        "uvicorn": {"handlers": [], "propagate": True},
        "uvicorn.access": {"handlers": [], "propagate": False},  # it logs paths, which hold tokens
    },
}
