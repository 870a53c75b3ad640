from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import connection

from accounts.models import User
from accounts.prompts import ask_secret
from calibrant.errors import InputError
from website.backups.archive import back_up


class Command(BaseCommand):
    help = (
        "Write the whole installation to one encrypted file. The passphrase is asked for, "
        "or read from standard input when that is not a terminal."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        try:
            if User._meta.db_table not in connection.introspection.table_names():
                raise InputError(
                    f"There is no installation at {settings.DATA_DIR}. "
                    "Set CALIBRANT_DATA_DIR and DATABASE_URL as the site has them."
                )
            back_up(file, ask_secret("The backup's passphrase", twice=True))
        except (InputError, OSError) as error:
            raise CommandError(f"No backup was made. {error}", returncode=2) from error
        self.stdout.write(f"Wrote {file}. Keep the passphrase apart: nothing else opens it.")
