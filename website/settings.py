"""Settings. Everything an operator may change comes from the environment: see docs/operating.md."""

from importlib.resources import files
from pathlib import Path

import environ
import platformdirs
from csp.constants import NONE, SELF

from website import data_folder, services
from website.security import *  # noqa: F403

env = environ.Env()

DATA_DIR = data_folder.prepare(
    Path(env.str("CALIBRANT_DATA_DIR", "") or platformdirs.user_data_dir("calibrant"))
)
SECRET_KEY = env.str("CALIBRANT_SECRET_KEY", "") or data_folder.secret_key(DATA_DIR)
DEBUG = env.bool("CALIBRANT_DEBUG", False)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.list("CALIBRANT_HOSTS", default=[])]

INSTALLED_APPS = [
    "website",
    "vault",
    "accounts",
    "jobs",
    "registry",
    "cohorts",
    "validation",
    "updating",
    "evidence",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "django_htmx",
    "ninja",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
]
MIDDLEWARE = [
    "website.logs.log_requests",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "website.middleware.never_store_private_pages",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "website.trouble.Limits",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
]
ROOT_URLCONF = "website.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "accounts.context.signup",
            ]
        },
    }
]
FORM_RENDERER = "website.forms.Renderer"
LANGUAGE_CODE = "en-gb"
TIME_ZONE = env.str("CALIBRANT_TIME_ZONE", "UTC")

# Storage

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATABASES = {"default": services.database(DATA_DIR)}
CACHES = {"default": DATABASE_CACHE, "requests": services.cache("requests")}  # noqa: F405
STORAGES = {
    "cohorts": services.cohort_storage(DATA_DIR),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
MAX_UPLOAD_BYTES = 2 * 1024**3
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000
FILE_UPLOAD_PERMISSIONS = 0o600

STATIC_URL = "/static/"
STATICFILES_DIRS = [("report", str(files("calibrant") / "reports" / "assets"))]
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 0 if DEBUG else 300

# E-mail, for invitations, lost passwords and reviews. Without a server, it goes to a folder.

SITE_URL = env.str("CALIBRANT_URL", "").rstrip("/")  # If empty, `serve` fills in its own address.
DEFAULT_FROM_EMAIL = env.str("CALIBRANT_FROM_EMAIL", "calibrant@localhost")
EMAIL_BACKEND = "django.core.mail.backends.filebased.EmailBackend"
EMAIL_FILE_PATH = DATA_DIR / "mail"
EMAIL_TIMEOUT = 10
if env.str("EMAIL_URL", ""):
    vars().update(env.email_url("EMAIL_URL"))

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [NONE],
        "base-uri": [NONE],
        "connect-src": [SELF],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
        "img-src": [SELF, "data:"],
        "script-src": [SELF],
        "style-src": [SELF],
    }
}

NINJA_PAGINATION_CLASS = "website.pagination.Pagination"

# Jobs

JOB_ATTEMPTS = 3
JOB_HEARTBEAT_SECONDS = 1.0
JOB_PAUSE_SECONDS = 2.0  # Before another try at a database or store that is away.
JOB_LOST_AFTER_SECONDS = services.number("JOB_LOST_AFTER", 60, least=3)
JOB_SECONDS = services.number("JOB_SECONDS", 2 * 3600)
SHORT_JOB_SECONDS = min(services.number("SHORT_JOB_SECONDS", 60), JOB_SECONDS)
JOB_MEMORY_BYTES = services.number("JOB_MEMORY_MB", services.memory_mb() * 3 // 4) * 2**20
WORKERS = services.number("WORKERS", 2, least=0)
vars().update(services.celery(DATA_DIR))

# Operations

MAX_JOBS = services.number("MAX_JOBS", 200)
MAX_STORED_BYTES = services.number("MAX_STORED_MB", 100 * 1024) * 2**20
REQUESTS_PER_MINUTE = services.number("REQUESTS_PER_MINUTE", 3000)
PROXY = env.str("CALIBRANT_PROXY", "") or "127.0.0.1"
METRICS_TOKEN = env.str("CALIBRANT_METRICS_TOKEN", "")
LOGGING = services.logging()
