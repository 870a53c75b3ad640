"""Uploading, checking, listing and deleting cohorts."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from accounts import audit
from accounts.access import load, require_role, signed_in
from accounts.models import Role
from calibrant.errors import InputError
from cohorts import analysis_kinds, presenters
from cohorts.actions import cohorts as actions
from cohorts.fits import model_fits
from cohorts.forms import ConfirmForm, UploadForm, reading_form
from cohorts.models import Analysis, Cohort
from registry.web import page_of


@require_safe
def cohort_list(request: HttpRequest) -> HttpResponse:
    require_role(request.user)
    page = page_of(request, Cohort.objects.visible_to(request.user))
    return render(request, "cohorts/list.html", {"page": page})


@require_http_methods(["GET", "POST"])
def upload(request: HttpRequest) -> HttpResponse:
    require_role(request.user, Role.ANALYST)
    form = UploadForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        try:
            cohort = actions.upload_cohort(actor=signed_in(request), **form.cleaned_data)
            return go_on_when_ready(request, cohort)
        except InputError as error:
            form.add_error("file", str(error))
    return render(request, "cohorts/upload.html", {"form": form})


@require_POST
def sample(request: HttpRequest, sample_id: str) -> HttpResponse:
    require_role(request.user, Role.ANALYST)
    chosen = presenters.sample_named(sample_id)
    if chosen is None:
        raise Http404
    return go_on_when_ready(request, actions.add_sample(actor=signed_in(request), sample=chosen))


def go_on_when_ready(request: HttpRequest, cohort: Cohort) -> HttpResponse:
    """`next` is a mapping screen's address that is waiting for a cohort."""
    onward = request.GET.get("next", "")
    if url_has_allowed_host_and_scheme(onward, allowed_hosts=None):
        request.session[f"next:{cohort.pk}"] = (
            f"{onward}{'&' if '?' in onward else '?'}cohort={cohort.pk}"
        )
    return redirect(cohort)


@require_safe
def detail(request: HttpRequest, pk: UUID) -> HttpResponse:
    cohort = load(Cohort, request.user, pk)
    if not cohort.ready:
        return render_check(request, cohort)
    if onward := request.session.pop(f"next:{cohort.pk}", None):
        return redirect(onward)
    user, contents = signed_in(request), cohort.files.contents()
    context: dict[str, Any] = {
        "cohort": cohort,
        "page": page_of(request, Analysis.objects.visible_to(user).filter(cohort=cohort)),
    }
    if user.is_analyst:
        audit.record(actor=user, action="cohort.previewed", subject=cohort)
        fits = model_fits(user, contents.columns)
        near, far = [fit for fit in fits if fit.near], [fit for fit in fits if not fit.near]
        kinds = [kind for kind in analysis_kinds.of_app() if kind.name != "validation"]
        context |= {"contents": contents, "near": near, "far": far, "kinds": kinds}
    return render(request, "cohorts/detail.html", context)


def render_check(request: HttpRequest, cohort: Cohort, **forms: Any) -> HttpResponse:
    """The page of a cohort that is being read, could not be read, or awaits confirmation."""
    user = signed_in(request)
    context: dict[str, Any] = {"cohort": cohort, "job": cohort.job}
    if user.is_analyst and not cohort.job.active:
        context["problem"] = presenters.problem_for(user, cohort)
        context["reading_form"] = reading_form(None, cohort.read_options, cohort.files.sheets())
        if actions.is_read(cohort):
            contents = cohort.files.contents("upload")
            context |= {"contents": contents, "confirm_form": ConfirmForm(contents)}
            audit.record(actor=user, action="cohort.previewed", subject=cohort)
    return render(request, "cohorts/check.html", context | forms)


@require_POST
def reread(request: HttpRequest, pk: UUID) -> HttpResponse:
    cohort = load(Cohort, request.user, pk, Role.ANALYST)
    form = reading_form(request.POST, {}, cohort.files.sheets())
    if form.is_valid():
        try:
            actions.reread_cohort(actor=signed_in(request), cohort=cohort, options=form.options)
        except InputError as error:
            messages.error(request, str(error))
    elif not cohort.ready:
        return render_check(request, cohort, reading_form=form)
    return redirect(cohort)


@require_POST
def confirm(request: HttpRequest, pk: UUID) -> HttpResponse:
    cohort = load(Cohort, request.user, pk, Role.ANALYST)
    if not actions.is_read(cohort):
        return redirect(cohort)
    form = ConfirmForm(cohort.files.contents("upload"), request.POST)
    if form.is_valid():
        try:
            actions.confirm_cohort(actor=signed_in(request), cohort=cohort, choices=form.choices())
            return redirect(cohort)
        except InputError as error:
            form.add_error(None, str(error))
    return render_check(request, cohort, confirm_form=form)


@require_http_methods(["GET", "POST"])
def delete(request: HttpRequest, pk: UUID) -> HttpResponse:
    cohort = load(Cohort, request.user, pk, Role.ANALYST)
    if request.method == "GET":
        return render(request, "cohorts/delete.html", {"cohort": cohort})
    actions.delete_cohort(actor=signed_in(request), cohort=cohort)
    messages.success(request, "The cohort is deleted.")
    return redirect("cohorts:list")
