"""Settings for what the site runs on: its database, file store, broker and logs."""

import ssl
from pathlib import Path
from typing import Any

import environ
import psutil
from django.core.exceptions import ImproperlyConfigured

env = environ.Env()
LOOPBACK = ("localhost", "127.0.0.1", "::1")


def number(name: str, default: int, least: int = 1) -> int:
    text = env.str(f"CALIBRANT_{name}", "").strip() or str(default)
    if not text.isdecimal() or not least <= int(text) < 2**31:
        raise ImproperlyConfigured(f"CALIBRANT_{name} must be a whole number, at least {least}.")
    return int(text)


def memory_mb() -> int:
    return psutil.virtual_memory().total // 2**20


def database(data_folder: Path) -> dict[str, Any]:
    common = {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}
    if env.str("DATABASE_URL", ""):
        given = env.db_url("DATABASE_URL")
        if given.get("ENGINE") != "django.db.backends.postgresql":
            raise ImproperlyConfigured("DATABASE_URL must begin with postgres://.")
        patience = {"connect_timeout": 3, "keepalives_idle": 10, "tcp_user_timeout": 30_000}
        return common | given | {"OPTIONS": patience | _tls(given) | given.get("OPTIONS", {})}
    return common | {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": data_folder / "calibrant.sqlite3",
        "OPTIONS": {
            # Without IMMEDIATE, a transaction that reads and then writes fails at once when busy.
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON;",
        },
    }


def _tls(given: dict[str, Any]) -> dict[str, str]:
    """Unless told, libpq trusts any certificate, and falls back to plain text."""
    host = given.get("OPTIONS", {}).get("host") or given.get("HOST") or env.str("PGHOST", "")
    is_local = host in ("", *LOOPBACK) or host.startswith("/")
    return {} if is_local or env.str("PGSSLMODE", "") else {"sslmode": "verify-full"}


def cache(name: str) -> dict[str, Any]:
    if url := env.str("REDIS_URL", ""):
        return {
            "BACKEND": "website.cache.SharedCache",
            "LOCATION": url,
            "KEY_PREFIX": name,
            "OPTIONS": {"socket_connect_timeout": 0.5, "socket_timeout": 0.5},
        }
    backend = "django.core.cache.backends.locmem.LocMemCache"
    return {"BACKEND": backend, "LOCATION": name, "OPTIONS": {"MAX_ENTRIES": 100_000}}


def celery(data_folder: Path) -> dict[str, Any]:
    common = {
        "CELERY_BROKER_CONNECTION_MAX_RETRIES": None,
        "CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP": True,
        "CELERY_TASK_IGNORE_RESULT": True,
        "CELERY_WORKER_ENABLE_REMOTE_CONTROL": False,
        "CELERY_WORKER_HIJACK_ROOT_LOGGER": False,
        # A solo worker reads no message while it works, and a limit would only delay the next.
        "CELERY_WORKER_PREFETCH_MULTIPLIER": 0,
    }
    if url := env.str("REDIS_URL", ""):
        verified = {"ssl_cert_reqs": ssl.CERT_REQUIRED}  # Unless told, kombu trusts anyone.
        return common | {
            "CELERY_BROKER_URL": url,
            "CELERY_BROKER_USE_SSL": verified if url.startswith("rediss:") else False,
            "CELERY_BROKER_TRANSPORT_OPTIONS": {"socket_keepalive": True},
        }
    queue = str(data_folder / "queue")
    return common | {
        "CELERY_BROKER_TRANSPORT": "jobs.transport:Transport",
        "CELERY_BROKER_URL": "localhost",  # Unused by this transport, but kombu warns without one.
        "CELERY_BROKER_TRANSPORT_OPTIONS": {
            "data_folder_in": queue,
            "data_folder_out": queue,
            "polling_interval": 0.02,
        },
    }


def logging() -> dict[str, Any]:
    """Only our own loggers go below WARNING: a library's detail could quote a cell."""
    ours = {"level": "INFO" if env.bool("CALIBRANT_LOG_REQUESTS", False) else "WARNING"}
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"private": {"class": "website.logs.PrivateFormatter"}},
        "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "private"}},
        "root": {"handlers": ["console"], "level": "WARNING"},
        "loggers": {
            "django": {"handlers": [], "level": "WARNING"},
            "django.request": {"level": "ERROR"},
            "waitress.queue": {"level": "ERROR"},
            "jobs": ours,
            "website": ours,
        },
    }


def cohort_storage(data_folder: Path) -> dict[str, Any]:
    if not (bucket := env.str("CALIBRANT_S3_BUCKET", "")):
        if env.str("CALIBRANT_S3_ENDPOINT", ""):
            raise ImproperlyConfigured("CALIBRANT_S3_ENDPOINT needs CALIBRANT_S3_BUCKET as well.")
        options = {"location": data_folder / "cohorts", "allow_overwrite": True}
        return {"BACKEND": "cohorts.store.Folder", "OPTIONS": options}
    from botocore.config import Config

    # All are required. Left to itself, boto would look for keys and a store elsewhere.
    given = {}
    for name in ("ENDPOINT", "ACCESS_KEY", "SECRET_KEY"):
        given[name] = env.str(f"CALIBRANT_S3_{name}", "")
        if not given[name]:
            raise ImproperlyConfigured(f"CALIBRANT_S3_BUCKET needs CALIBRANT_S3_{name} as well.")
    return {
        "BACKEND": "storages.backends.s3.S3Storage",
        "OPTIONS": {
            "bucket_name": bucket,
            "endpoint_url": given["ENDPOINT"],
            "access_key": given["ACCESS_KEY"],
            "secret_key": given["SECRET_KEY"],
            "region_name": env.str("CALIBRANT_S3_REGION", "us-east-1"),
            "location": "cohorts",
            "client_config": Config(
                s3={"addressing_style": "path"},
                connect_timeout=3,
                read_timeout=30,
                retries={"mode": "standard", "total_max_attempts": 3},
            ),
        },
    }
