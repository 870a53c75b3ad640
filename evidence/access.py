"""Who may see, release and review a submission."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.shortcuts import get_object_or_404

from accounts.access import require_role
from accounts.models import Role, User
from evidence.models import Releaser, State, Submission


def load(user: Any, pk: Any) -> Submission:
    return get_object_or_404(Submission.objects.visible_to(user), pk=pk)


def is_author(user: User, submission: Submission) -> bool:
    return user.is_analyst and user.organisation == submission.organisation


def may_release(user: User) -> bool:
    if not user.is_analyst:
        return False
    return user.is_owner or Releaser.objects.filter(membership=user.membership).exists()


def may_review(user: User, submission: Submission) -> bool:
    """Nobody reviews their own work, or their organisation's."""
    involved = user in (submission.created_by, submission.released_by)
    return user.is_curator and not involved and user.organisation != submission.organisation


def may_withdraw(user: User, submission: Submission) -> bool:
    author = is_author(user, submission)
    if submission.state == State.PUBLISHED:
        return user.is_curator or (author and may_release(user))
    return author and submission.state in (State.SUBMITTED, State.CHANGES)


def require_author(user: User, submission: Submission) -> None:
    if require_role(user, Role.ANALYST) != submission.organisation:
        raise PermissionDenied("Only the organisation that submits a study can do this.")


def require_releaser(user: User, submission: Submission) -> None:
    require_author(user, submission)
    if not may_release(user):
        raise PermissionDenied("Your organisation's owner decides who may release its figures.")


def require_reviewer(user: User, submission: Submission) -> None:
    if not may_review(user, submission):
        raise PermissionDenied("A submission is reviewed by a curator from another organisation.")
