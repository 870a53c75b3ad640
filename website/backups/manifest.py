"""What a backup says of itself, and the keys that its passphrase unlocks."""

import hmac
import secrets
from typing import Literal

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt
from pydantic import BaseModel, ConfigDict

from calibrant import __version__
from calibrant.errors import InputError
from vault.sealing import seal, unseal

SHORTEST_PASSPHRASE = 16
SCRYPT_COST = 2**17


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_bytes="hex", val_json_bytes="hex")

    format: Literal["calibrant-backup-1"]
    version: str
    salt: bytes
    master_keys: bytes

    @classmethod
    def lock(cls, master_keys: list[str], passphrase: str) -> tuple["Manifest", bytes]:
        """A new manifest, and the key that seals the database."""
        if len(passphrase) < SHORTEST_PASSPHRASE:
            raise InputError(
                f"Choose a passphrase of {SHORTEST_PASSPHRASE} characters or more: "
                "it is all that protects the backup."
            )
        salt = secrets.token_bytes(16)
        wrapping, database = _derive(passphrase, salt)
        wrapped = b"".join(seal([" ".join(master_keys).encode()], wrapping))
        made = cls(format="calibrant-backup-1", version=__version__, salt=salt, master_keys=wrapped)
        return made, database

    def unlock(self, passphrase: str) -> tuple[list[str], bytes]:
        """The master keys, and the key that seals the database."""
        wrapping, database = _derive(passphrase, self.salt)
        try:
            return b"".join(unseal([self.master_keys], wrapping)).decode().split(), database
        except InvalidTag:
            raise InputError("That is not this backup's passphrase. Try again.") from None


def _derive(passphrase: str, salt: bytes) -> tuple[bytes, bytes]:
    root = Scrypt(salt=salt, length=32, n=SCRYPT_COST, r=8, p=1).derive(passphrase.encode())
    return hmac.digest(root, b"master key", "sha256"), hmac.digest(root, b"database", "sha256")
