"""Settings for signing in, TLS and the master key: see docs/data-protection.md."""

from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

from website.services import LOOPBACK

env = environ.Env()

SIGNUP_OPEN = env.bool("CALIBRANT_SIGNUP_OPEN", False)
MASTER_KEY = env.str("CALIBRANT_MASTER_KEY", "")
KEY_FILE = env.str("CALIBRANT_KEY_FILE", "")
if MASTER_KEY and KEY_FILE:
    raise ImproperlyConfigured("Set CALIBRANT_MASTER_KEY or CALIBRANT_KEY_FILE, not both.")
FILE_UPLOAD_HANDLERS = [
    "django.core.files.uploadhandler.MemoryFileUploadHandler",
    "vault.uploads.NamelessFileHandler",
]

# The web server, not Django, decides which proxy to believe about the scheme and the client.
BEHIND_TLS = env.bool("CALIBRANT_BEHIND_TLS", False)
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = BEHIND_TLS
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = BEHIND_TLS
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if BEHIND_TLS else 0
SECURE_REDIRECT_EXEMPT = [r"^health/$", r"^ready/$", r"^metrics$"]

AUTH_USER_MODEL = "accounts.User"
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
PASSWORD_RESET_TIMEOUT = 3600
SESSION_COOKIE_AGE = 12 * 3600

# Failed sign-ins are counted here, so the count is shared and outlasts any restart.
DATABASE_CACHE: dict[str, Any] = {
    "BACKEND": "django.core.cache.backends.db.DatabaseCache",
    "LOCATION": "cache",
    "OPTIONS": {"MAX_ENTRIES": 100_000},
}

ACCOUNT_ADAPTER = "accounts.adapter.Adapter"
ACCOUNT_EMAIL_SUBJECT_PREFIX = "[Calibrant] "
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_LOGIN_METHODS = {"email"}
# A whole hospital may share one IP address, so the tight limit is the one on each account.
ACCOUNT_RATE_LIMITS = {
    "login": "300/m/ip",
    "login_failed": "60/m/ip,5/5m/key",
    "reset_password": "20/m/ip,5/h/key",
    "invite": "200/h/user",
}
ACCOUNT_REAUTHENTICATION_REQUIRED = True
ACCOUNT_SESSION_REMEMBER = False
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*", "password2*"]
ACCOUNT_SIGNUP_FORM_CLASS = "accounts.forms.SignupForm"
ACCOUNT_USER_MODEL_USERNAME_FIELD = None

MFA_ADAPTER = "accounts.adapter.SecondFactorAdapter"
MFA_ALLOW_UNVERIFIED_EMAIL = True
MFA_RECOVERY_CODES_SHOW_ONCE = True
MFA_TOTP_ISSUER = "Calibrant"
MFA_TOTP_TOLERANCE = 1


def _identity_provider() -> list[dict[str, Any]]:
    given = {n: env.str(f"CALIBRANT_OIDC_{n}", "") for n in ("ISSUER", "CLIENT_ID", "SECRET")}
    name = env.str("CALIBRANT_OIDC_NAME", "")
    if not (name or any(given.values())):
        return []
    if missing := [f"CALIBRANT_OIDC_{n}" for n, value in given.items() if not value]:
        raise ImproperlyConfigured(f"OpenID Connect needs {' and '.join(missing)} as well.")
    issuer = urlsplit(given["ISSUER"])
    if issuer.scheme != "https" and issuer.hostname not in LOOPBACK:
        raise ImproperlyConfigured("CALIBRANT_OIDC_ISSUER must start with https://.")
    return [
        {
            "provider_id": "sso",
            "name": name or "your work account",
            "client_id": given["CLIENT_ID"],
            "secret": given["SECRET"],
            "settings": {"server_url": given["ISSUER"].rstrip("/"), "oauth_pkce_enabled": True},
        }
    ]


SOCIALACCOUNT_ADAPTER = "accounts.single_sign_on.Adapter"
SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": _identity_provider()}}
