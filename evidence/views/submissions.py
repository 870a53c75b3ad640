"""A submission's private page, and each step that can be taken from it."""

from typing import Any, get_args
from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from accounts.access import require_role, signed_in
from accounts.models import Membership, Role, User
from calibrant.errors import InputError
from evidence import access, checks, presenters
from evidence.actions import drafts, review
from evidence.forms import ReviewForm
from evidence.models import Releaser, Source, State, Submission
from registry.web import page_of

UNCONFIRMED = "Tick the box to confirm that this may be public."


@require_safe
def submission_list(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    visible = Submission.objects.visible_to(user).defer("content", "version__text")
    waiting = visible.filter(state=State.SUBMITTED).exclude(organisation=user.organisation)
    context = {
        "page": page_of(request, visible),
        "waiting": waiting.order_by("changed_at")[:50] if user.is_curator else None,
        "papers": user.is_analyst and _paper_drafts(user).count() > 1,
    }
    return render(request, "evidence/list.html", context)


@require_safe
def detail(request: HttpRequest, pk: UUID) -> HttpResponse:
    return _page(request, access.load(request.user, pk))


def _page(request: HttpRequest, submission: Submission, data: Any = None) -> HttpResponse:
    user = signed_in(request)
    author, reviewer = access.is_author(user, submission), access.may_review(user, submission)
    releaser, pending = author and access.may_release(user), submission.state == State.SUBMITTED
    found = checks.check(submission) if pending or submission.editable else None
    context = presenters.public_view(submission) | {
        "submission": submission,
        "checks": found,
        "author": author,
        "releaser": releaser,
        "may_comment": author or reviewer,
        "may_withdraw": access.may_withdraw(user, submission),
        "verdict": submission.comments.filter(state=submission.state).last(),
        "comments": submission.comments.select_related("author"),
    }
    if found and pending and reviewer:
        context["review"] = ReviewForm(data, submission, found.repeats)
    return render(request, "evidence/submission.html", context)


@require_POST
def step(request: HttpRequest, pk: UUID, name: str) -> HttpResponse:
    submission = access.load(request.user, pk)
    try:
        return redirect(_take(name, signed_in(request), submission, request.POST) or submission)
    except InputError as error:
        messages.error(request, str(error))
        return _page(request, access.load(request.user, pk), request.POST)


def _take(name: str, actor: User, submission: Submission, data: Any) -> str | None:
    """Returns where to go next, if not back to the submission."""
    if name == "correct":
        draft = drafts.draft_correction(actor=actor, record=submission)
        return reverse("evidence:edit", args=[draft.pk])
    if name == "delete":
        drafts.delete_draft(actor=actor, submission=submission)
        return reverse("evidence:list")
    if name not in get_args(review.Step):
        raise Http404
    if name == "release" and not data.get("confirm"):
        access.require_releaser(actor, submission)
        raise InputError(UNCONFIRMED)
    texts = {key: data.get(key, "") for key in ("digest", "note", "overlaps")}
    review.take(
        name, actor=actor, submission=submission, bias=data, modified="modified" in data, **texts
    )
    return None


def _paper_drafts(user: User) -> Any:
    own = Submission.objects.visible_to(user).filter(organisation=user.organisation)
    return own.filter(state=State.DRAFT, source=Source.TYPED).order_by("created_at")


@require_http_methods(["GET", "POST"])
def release_papers(request: HttpRequest) -> HttpResponse:
    """Several drafts typed from papers, read and confirmed on one page."""
    require_role(request.user, Role.ANALYST)
    user = signed_in(request)
    found = list(_paper_drafts(user)[: drafts.MAX_TABLE_ROWS])
    if request.method == "POST":
        try:
            if not request.POST.get("confirm"):
                raise InputError(UNCONFIRMED)
            seen = {draft: digest for draft in found if (digest := request.POST.get(str(draft.pk)))}
            review.release_all(actor=user, digests=seen)
            return redirect("evidence:list")
        except InputError as error:
            messages.error(request, str(error))
            return redirect("evidence:release_papers")
    items = [
        presenters.public_view(d) | {"submission": d, "checks": checks.check(d)} for d in found
    ]
    ready = [item["submission"] for item in items if not item["checks"].faults]
    context = {"items": items, "ready": ready, "releaser": access.may_release(user)}
    return render(request, "evidence/papers.html", context)


@require_http_methods(["GET", "POST"])
def releasers(request: HttpRequest) -> HttpResponse:
    organisation = require_role(request.user, Role.OWNER)
    if request.method == "POST":
        users = [int(pk) for pk in request.POST.getlist("users") if pk.isdecimal() and len(pk) < 18]
        review.choose_releasers(actor=signed_in(request), users=users)
        messages.success(request, "Saved who may release.")
        return redirect("evidence:releasers")
    analysts = Membership.objects.filter(organisation=organisation, role=Role.ANALYST)
    chosen = Releaser.objects.filter(membership__in=analysts).values_list("membership", flat=True)
    context = {
        "analysts": analysts.select_related("user").order_by("user__email"),
        "chosen": set(chosen),
    }
    return render(request, "evidence/releasers.html", context)
