from typing import Any

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.core.validators import validate_email
from django.db import connection, transaction

from accounts import actions
from accounts.models import Organisation, Role, User
from accounts.prompts import ask_secret
from calibrant.errors import InputError


class Command(BaseCommand):
    help = (
        "Create an account, asking for whatever is not given. The password is asked for, "
        "or read from standard input when that is not a terminal."
    )
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email", nargs="?")
        parser.add_argument("--organisation", help="Its name. It is created if it is new.")
        parser.add_argument("--role", choices=Role.values, default=Role.OWNER)
        parser.add_argument(
            "--curator", action="store_true", help="Reviews the registry; needs no organisation."
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if User._meta.db_table not in connection.introspection.table_names():
            call_command("migrate", verbosity=0, interactive=False)
        try:
            user = create(options["email"], options["organisation"], options)
        except ValidationError as error:
            raise CommandError(" ".join(error.messages), returncode=2) from error
        except InputError as error:
            raise CommandError(str(error), returncode=2) from error
        except (EOFError, KeyboardInterrupt) as error:
            raise CommandError("No account was created.", returncode=2) from error
        self.stdout.write(f"{user.email} can now sign in.")


def create(email: str | None, name: str | None, options: dict[str, Any]) -> User:
    email = email or input("Email address: ").strip()
    validate_email(email)
    if not name and not options["curator"]:
        name = input("Organisation (your hospital or team): ").strip()
        if not name:
            raise InputError("Name an organisation: cohorts and results belong to one.")
    password = ask_secret("Password (10 characters or more)", twice=True)
    validate_password(password)
    with transaction.atomic():
        return actions.create_account(
            email=email,
            password=password,
            organisation=find_or_create(name) if name else None,
            role=Role(options["role"]),
            curator=options["curator"],
        )


def find_or_create(name: str) -> Organisation:
    found = list(Organisation.objects.filter(name__iexact=name))
    if len(found) > 1:
        raise InputError(f"Several organisations are called {name}. Its owner can add members.")
    return found[0] if found else actions.create_organisation(name=name)
