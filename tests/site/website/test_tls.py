"""TLS to PostgreSQL and Redis, on loopback, with a certificate made here."""

import ipaddress
import json
import shutil
import urllib.request
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.site.live import Server, wait_until
from tests.site.services import Postgres, Redis

NAME = "database.test"
"""Never looked up: `hostaddr` gives the address."""
DATABASE = """
from django.db import connection
cursor = connection.cursor()
cursor.execute("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()")
print("encrypted:", cursor.fetchone()[0])
"""
BROKER = "from jobs import broker; broker.messages('short')"
COUNTER = "from django.core.cache import caches; caches['requests'].set('probe', 1)"
SUBMIT = """
from accounts.models import User
from calibrant.cohorts import samples
from cohorts.actions.cohorts import add_sample
add_sample(actor=User.objects.get(), sample=samples()[0])
"""
DONE = "from jobs.models import Job; assert Job.objects.filter(state='done').exists()"


def certify(service):
    """A self-signed certificate for 127.0.0.1 and NAME, under the names that PostgreSQL expects."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, NAME)])
    names = [x509.DNSName(NAME), x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]
    span = now - timedelta(days=1), now + timedelta(days=1)
    draft = x509.CertificateBuilder(subject, subject, key.public_key(), 1, *span)
    signed = draft.add_extension(x509.SubjectAlternativeName(names), False).sign(
        key, hashes.SHA256()
    )
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    service.certificate, service.key = service.folder / "server.crt", service.folder / "server.key"
    service.certificate.write_bytes(signed.public_bytes(pem))
    service.key.write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain))
    service.key.chmod(0o600)
    if service.user:
        shutil.chown(service.key, service.user)


class SecurePostgres(Postgres):
    def command(self):
        certify(self)
        files = [f"--ssl_cert_file={self.certificate}", f"--ssl_key_file={self.key}"]
        return [*super().command(), "--ssl=on", *files]

    def named(self, name=NAME):
        return f"{self.url.replace('127.0.0.1', name)}?hostaddr=127.0.0.1"


class SecureRedis(Redis):
    def command(self):
        certify(self)
        command = [*super().command(), "--port", "0", "--tls-port", str(self.port)]
        self.untrusted = f"rediss://127.0.0.1:{self.port}"
        self.url = f"{self.untrusted}?ssl_ca_certs={self.certificate}"
        files = ["--tls-cert-file", self.certificate, "--tls-key-file", self.key]
        return [*command, *files, "--tls-auth-clients", "no"]


@pytest.fixture(scope="module")
def database():
    with SecurePostgres() as server:
        yield server


@pytest.fixture(scope="module")
def broker():
    with SecureRedis() as server:
        yield server


@pytest.fixture
def tried(tmp_path):
    """What a script prints with these variables, or else its error."""

    def run(script, **variables):
        ran = Server(tmp_path, HOME=str(tmp_path), **variables).manage("shell", "-v0", "-c", script)
        return ran.stderr if ran.returncode else ran.stdout

    return run


def test_a_database_on_another_machine_must_prove_its_name(database, tried):
    trust = f"&sslrootcert={database.certificate}"
    assert tried(DATABASE, DATABASE_URL=database.named() + trust) == "encrypted: True\n"
    assert "root certificate file" in tried(DATABASE, DATABASE_URL=database.named())
    assert "does not match" in tried(DATABASE, DATABASE_URL=database.named("other.test") + trust)


def test_a_database_without_tls_is_used_only_on_this_machine_or_when_told(postgres, tried):
    elsewhere = SecurePostgres.named(postgres)
    assert "does not support SSL" in tried(DATABASE, DATABASE_URL=elsewhere)
    assert tried(DATABASE, DATABASE_URL=f"{elsewhere}&sslmode=disable") == "encrypted: False\n"
    assert tried(DATABASE, DATABASE_URL=elsewhere, PGSSLMODE="disable") == "encrypted: False\n"
    assert tried(DATABASE, DATABASE_URL=postgres.url) == "encrypted: False\n"


@pytest.mark.parametrize("script", [BROKER, COUNTER], ids=["broker", "counter"])
def test_redis_must_prove_its_name(broker, tried, script):
    assert tried(script, REDIS_URL=broker.url) == ""
    assert "self-signed certificate" in tried(script, REDIS_URL=broker.untrusted)
    misnamed = broker.url.replace("127.0.0.1", "localhost")
    assert "Hostname mismatch" in tried(script, REDIS_URL=misnamed)


def test_a_job_runs_with_tls_to_both(database, broker, tmp_path):
    url = f"{database.named()}&sslrootcert={database.certificate}"
    with Server(tmp_path, DATABASE_URL=url, REDIS_URL=broker.url) as server:
        server.create_owner()
        with urllib.request.urlopen(f"{server.url}/ready/") as answer:
            assert all(json.load(answer).values())
        submitted = server.manage("shell", "-c", SUBMIT)
        assert submitted.returncode == 0, submitted.stderr
        wait_until(lambda: server.manage("shell", "-c", DONE).returncode == 0, 60)
    assert '"level"' not in server.log.read_text()
