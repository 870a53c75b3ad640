"""Asking the operator for a secret. It is never an argument, which `ps` would show."""

import sys
from getpass import getpass

from calibrant.errors import InputError


def ask_secret(prompt: str, *, twice: bool) -> str:
    """From the terminal or, in a script, standard input."""
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    secret = getpass(f"{prompt}: ")
    if twice and secret != getpass("The same again: "):
        raise InputError("The two entries differ. Run the command again.")
    return secret
