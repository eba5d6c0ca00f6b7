"""Django's settings. A site changes them through the environment: see docs/deploying.md."""

import os
import secrets
import sys
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import dj_database_url
import django_stubs_ext
from tzlocal import get_localzone_name

from ml.images import MAX_BYTES
from webapp.site import SiteError, database_url, open_site

django_stubs_ext.monkeypatch()

SITE = open_site()
FRONTEND = Path(str(files("frontend")))

MAX_SAMPLES = 10
# One request may carry several full-size images, and the form around them.
MAX_REQUEST_BYTES = 4 * MAX_BYTES
TASK_WAIT_SECONDS = 10.0
# More undecided attempts than this would wait longer than anyone stands at a door.
MAX_BACKLOG = 100
# How long an API call waits at a station for each good frame.
WRIST_WAIT_SECONDS = 30
# An order to unlock is void this long after its frame was taken.
UNLOCK_WITHIN_SECONDS = 5

DEBUG = False
# `carpus demo` sets this for its throwaway site.
IS_DEMO = "CARPUS_DEMO" in os.environ
SECRET_KEY = SITE.key_for("django").hex()
# `carpus serve` sets this to the certificate that it serves, if any.
CERTIFICATE = os.environ.get("CARPUS_CERTIFICATE")
# The address of a proxy or load balancer that ends TLS in front of the site.
PUBLIC_URL = os.environ.get("CARPUS_PUBLIC_URL", "").rstrip("/")
if PUBLIC_URL and not PUBLIC_URL.startswith("https://"):
    raise SiteError("CARPUS_PUBLIC_URL must start with https://.")
# The list guards plain loopback against DNS rebinding. Under TLS the certificate does that.
ALLOWED_HOSTS = ["*"] if CERTIFICATE else ["localhost", "127.0.0.1", "[::1]"]
ALLOWED_HOSTS += filter(None, [urlsplit(PUBLIC_URL).hostname])
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = bool(CERTIFICATE or PUBLIC_URL)
# Under a year, so the browsers' preload lists will not take the name.
SECURE_HSTS_SECONDS = 180 * 24 * 3600
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
ROOT_URLCONF = "webapp.urls"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
LANGUAGE_CODE = "en-gb"
USE_I18N = False
TIME_ZONE = os.environ.get("CARPUS_TIME_ZONE") or get_localzone_name() or "UTC"
try:
    ZoneInfo(TIME_ZONE)
except (KeyError, ValueError, OSError):
    raise SiteError("Set CARPUS_TIME_ZONE to a name such as Europe/Lisbon.") from None

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "django_htmx",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "webapp.core",
    "webapp.audit",
    "webapp.incidents",
    "webapp.accounts",
    "webapp.people",
    "webapp.stations",
    "webapp.enrolments",
    "webapp.access",
    "webapp.attempts",
    "webapp.notifications",
    "webapp.lab",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "webapp.console.middleware.add_security_headers",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "webapp.console.permissions.SignInRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "webapp.console.repeats.RepeatedFormMiddleware",
    "webapp.console.middleware.RefusalMiddleware",
]

EMBEDDED_DATABASE = {
    "ENGINE": "django.db.backends.sqlite3",
    # Without the mode, SQLite would put an empty database in the place of a lost one.
    "NAME": f"{SITE.database.as_uri()}?mode=rw",
    "CONN_MAX_AGE": None,
    "OPTIONS": {
        # A deferred transaction that starts to write fails at once if another has written.
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON",
    },
}
DATABASES: dict[str, Any] = {"default": EMBEDDED_DATABASE}
if database_url():
    if not database_url().startswith(("postgres://", "postgresql://")):
        raise SiteError("DATABASE_URL must look like postgresql://USER@HOST/NAME.")
    DATABASES["default"] = dj_database_url.parse(database_url(), conn_health_checks=True)
    DATABASES["default"].setdefault("OPTIONS", {}).update(
        application_name=f"carpus {secrets.token_hex(4)}",
        connect_timeout=3,
        pool={"min_size": 2, "max_size": 12, "timeout": 5},
    )
    DATABASES["embedded"] = EMBEDDED_DATABASE

REDIS_URL = os.environ.get("REDIS_URL", "")
CHANNEL_LAYERS: dict[str, Any] = {"default": {"BACKEND": "channels.layers.InMemoryChannelLayer"}}
if REDIS_URL:
    # RedisChannelLayer times out on an idle socket with redis-py 8.
    CHANNEL_LAYERS["default"] = {
        "BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer",
        "CONFIG": {"hosts": [REDIS_URL], "prefix": SITE.id},
    }
    CACHES = {
        "default": {
            "BACKEND": "django.core.cache.backends.redis.RedisCache",
            "LOCATION": REDIS_URL,
            "KEY_PREFIX": SITE.id,
            # The default, pickle, would run whatever someone wrote into Redis.
            "OPTIONS": {"serializer": "django.core.signing.JSONSerializer"},
        }
    }

CELERY_BROKER_URL = REDIS_URL or "memory://localhost/"
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
# A task that cannot be sent is found again in the database.
CELERY_TASK_PUBLISH_RETRY = False
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
# With a limit, a threaded worker sleeps for seconds each time that it reaches it.
CELERY_WORKER_PREFETCH_MULTIPLIER = 0

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [FRONTEND / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "webapp.console.context.site_context",
            ]
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [FRONTEND / "static"]
WHITENOISE_USE_FINDERS = True

AUTH_USER_MODEL = "accounts.Staff"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {
        "NAME": "django.contrib.auth.password_validation.MinimumLengthValidator",
        "OPTIONS": {"min_length": 10},
    },
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "account_login"
ACCOUNT_ADAPTER = "webapp.accounts.adapter.AccountAdapter"
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = False
SOCIALACCOUNT_ADAPTER = "webapp.accounts.openid.CompanyAdapter"
MFA_ADAPTER = "webapp.accounts.adapter.SecondFactorAdapter"
MFA_SUPPORTED_TYPES = ["totp"]
MFA_TOTP_ISSUER = "Carpus"
MFA_TOTP_TOLERANCE = 1
# Django's one-time tokens back the sign-in link.
PASSWORD_RESET_TIMEOUT = 24 * 3600
SESSION_ENGINE = "webapp.accounts.sessions"
SESSION_COOKIE_AGE = 12 * 3600
# Cookies ignore the port, so a demo would otherwise sign its user out of a site on the same host.
SESSION_COOKIE_NAME = f"carpus-{SITE.id}"
CSRF_COOKIE_NAME = f"carpus-{SITE.id}-csrf"
CSRF_COOKIE_HTTPONLY = True

# An upload is a biometric image, so it never goes to a temporary file.
FILE_UPLOAD_HANDLERS = ["django.core.files.uploadhandler.MemoryFileUploadHandler"]
FILE_UPLOAD_MAX_MEMORY_SIZE = MAX_REQUEST_BYTES

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["webapp.api.authentication.ApiKeyAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["webapp.api.authentication.HasRight"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "rest_framework.pagination.PageNumberPagination",
    "PAGE_SIZE": 50,
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "webapp.api.errors.handle_error",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Carpus",
    "DESCRIPTION": "Wrist-vein recognition. Only the decision `match` means: let them in.",
    "VERSION": "1",
    "COMPONENT_SPLIT_REQUEST": True,
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "PATH_CONVERTER_OVERRIDES": {
        "person": {
            "type": "string",
            "description": "A person's `id`, or `external_id:` followed by your own ID for them.",
        }
    },
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_PERMISSIONS": ["rest_framework.permissions.IsAuthenticated"],
    "SERVE_AUTHENTICATION": [
        "webapp.api.authentication.ApiKeyAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "POSTPROCESSING_HOOKS": [
        "webapp.api.schema.add_errors_and_idempotency_key",
        "webapp.api.schema.declare_one_body_format",
        "webapp.api.schema.drop_empty_defaults",
    ],
}

LOG_LEVEL = os.environ.get("CARPUS_LOG_LEVEL", "WARNING").upper()
if LOG_LEVEL not in ("INFO", "WARNING", "ERROR"):
    raise SiteError("CARPUS_LOG_LEVEL must be INFO, WARNING or ERROR.")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "filters": {"secrets": {"()": "webapp.core.logs.SecretsFilter"}},
    "formatters": {
        "plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"},
        "json": {
            "()": "pythonjsonlogger.json.JsonFormatter",
            "fmt": "%(levelname)s %(name)s %(message)s",
            "timestamp": True,
        },
    },
    "handlers": {
        "nowhere": {"class": "logging.NullHandler"},
        "console": {
            "class": "logging.StreamHandler",
            "filters": ["secrets"],
            "formatter": "plain" if sys.stderr.isatty() else "json",
        },
    },
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "webapp": {"level": LOG_LEVEL},
        # These two would quote the addresses of alerts' recipients, which are secret.
        "apprise": {"handlers": ["nowhere"], "propagate": False},
        "urllib3": {"handlers": ["nowhere"], "propagate": False},
        # Django would warn of every 4xx.
        "django": {"handlers": [], "level": "ERROR"},
    },
}
