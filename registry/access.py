"""Who may see, change and review a model."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import Http404

from accounts.access import require_role
from accounts.models import Role, User
from registry.models import ModelVersion


def load_version(user: Any, reference: str) -> ModelVersion:
    """The one way to fetch a model version. One that the user may not see does not exist."""
    version = ModelVersion.objects.visible_to(user).find(reference)
    if version is None:
        raise Http404("There is no such model.")
    return version


def load_published(reference: str) -> ModelVersion:
    return load_version(None, reference)


def require_holder(actor: User, version: ModelVersion) -> None:
    if require_role(actor, Role.ANALYST) != version.organisation:
        raise PermissionDenied("Only the organisation that added a model can do this.")


def require_curator(user: Any) -> None:
    if not getattr(user, "is_curator", False):
        raise PermissionDenied("Only a curator reviews models.")
