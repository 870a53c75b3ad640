from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from calibrant.errors import InputError


def refusal(request: HttpRequest, error: InputError, status: int = 422) -> HttpResponse:
    """A page of its own, for an error that no form can show."""
    return render(request, "cohorts/refusal.html", {"problem": str(error)}, status=status)
