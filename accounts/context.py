from django.conf import settings
from django.http import HttpRequest


def signup(request: HttpRequest) -> dict[str, bool]:
    """Tells every template whether to offer signing up."""
    return {"signup_open": settings.SIGNUP_OPEN}
