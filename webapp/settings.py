"""Django's settings. A site changes them through the environment: see docs/administering.md."""

import os
from importlib.resources import files
from pathlib import Path
from zoneinfo import ZoneInfo

import django_stubs_ext
from tzlocal import get_localzone_name

from ml.images import MAX_BYTES
from webapp.site import SiteError, open_site

django_stubs_ext.monkeypatch()

SITE = open_site()
FRONTEND = Path(str(files("frontend")))

MAX_SAMPLES = 10
# One request may carry several full-size images, and the form around them.
MAX_REQUEST_BYTES = 4 * MAX_BYTES
TASK_WAIT_SECONDS = 10.0
PROBE_RETENTION_DAYS = 30
WORKER_THREADS = 2

DEBUG = False
SECRET_KEY = SITE.key_for("django").hex()
# `carpus serve` sets this to the certificate that it serves, if any.
CERTIFICATE = os.environ.get("CARPUS_SERVED_CERTIFICATE")
# The list guards plain loopback against DNS rebinding. Under TLS the certificate does that.
ALLOWED_HOSTS = ["*"] if CERTIFICATE else ["localhost", "127.0.0.1", "[::1]"]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = bool(CERTIFICATE)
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
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "django_htmx",
    "rest_framework",
    "drf_spectacular",
    "webapp.accounts",
    "webapp.people",
    "webapp.stations",
    "webapp.matching",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "webapp.core.middleware.private_pages",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "webapp.accounts.access.SignInRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
]

DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": SITE.folder / "carpus.sqlite3",
        "OPTIONS": {
            # A deferred transaction that starts to write fails at once if another has written.
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON",
        },
    }
}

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
# Django's one-time tokens back the sign-in link.
PASSWORD_RESET_TIMEOUT = 24 * 3600
SESSION_COOKIE_AGE = 12 * 3600
# Cookies ignore the port, so a demo would otherwise sign its user out of a site on the same host.
SESSION_COOKIE_NAME = f"carpus-{SITE.id}"
CSRF_COOKIE_NAME = f"carpus-{SITE.id}-csrf"
CSRF_COOKIE_HTTPONLY = True

# An upload is a biometric image, so it never goes to a temporary file.
FILE_UPLOAD_HANDLERS = ["django.core.files.uploadhandler.MemoryFileUploadHandler"]
FILE_UPLOAD_MAX_MEMORY_SIZE = MAX_REQUEST_BYTES

CHANNEL_LAYERS = {"default": {"BACKEND": "channels.layers.InMemoryChannelLayer"}}

CELERY_BROKER_URL = "memory://localhost/"
# The default polling would add up to a second to every decision.
CELERY_BROKER_TRANSPORT_OPTIONS = {"polling_interval": 0.005}
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_BEAT_SCHEDULE = {"tidy": {"task": "webapp.matching.tasks.tidy", "schedule": 60}}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["webapp.accounts.api.ApiKeyAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["webapp.accounts.api.HasRight"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "rest_framework.pagination.PageNumberPagination",
    "PAGE_SIZE": 50,
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "webapp.core.api.handle_error",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Carpus",
    "DESCRIPTION": "Wrist-vein recognition. Only the decision `match` means: let them in.",
    "VERSION": "1",
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_PERMISSIONS": ["rest_framework.permissions.IsAuthenticated"],
    "SERVE_AUTHENTICATION": [
        "webapp.accounts.api.ApiKeyAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    # Django warns of every 4xx, and such a path may be a one-time link.
    "loggers": {"django": {"handlers": [], "level": "ERROR"}},
}
