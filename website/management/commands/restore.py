import os
from pathlib import Path
from typing import Any

from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandError, CommandParser

from accounts.prompts import ask_secret
from calibrant.errors import InputError
from vault import master
from website.backups.archive import restore


class Command(BaseCommand):
    help = (
        "Restore a backup into an installation that has no accounts, on any database and store. "
        "The passphrase is asked for, or read from standard input when that is not a terminal."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        os.umask(0o077)
        call_command("migrate", verbosity=0, interactive=False)
        try:
            restore(file, ask_secret("The backup's passphrase", twice=False))
        except (InputError, OSError) as error:
            raise CommandError(f"Nothing was restored. {error}", returncode=2) from error
        self.stdout.write(f"Restored {file}. The master key is now the one in {master.source()}.")
