"""The pages that anyone can read."""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from evidence import export, grid, presenters
from evidence.models import State, Submission
from evidence.pools import Filters, Validated, studies_of, validated_models
from registry.access import load_published
from registry.web import attachment, filters_of


@login_not_required
@require_safe
def overview(request: HttpRequest) -> HttpResponse:
    latest = Submission.objects.records().live().select_related("version").order_by("-published_at")
    return render(request, "evidence/grid.html", {"areas": grid.areas(), "latest": latest[:8]})


@login_not_required
@require_safe
def studies(request: HttpRequest) -> HttpResponse:
    models, name = validated_models(), "validations.csv"
    if reference := request.GET.get("model"):
        version = load_published(reference)
        models = [Validated.of(version, studies_of(version))]
        name = f"{version.slug}-{name}"
    content = export.studies_csv(models, filters_of(request, Filters))
    return attachment(content, "text/csv; charset=utf-8", name)


@login_not_required
@require_safe
def latest_record(request: HttpRequest, code: str) -> HttpResponse:
    latest = get_object_or_404(Submission.objects.records(), code=code, superseded=False)
    return redirect(latest.record_url)


@login_not_required
@require_safe
def record(request: HttpRequest, code: str, number: int) -> HttpResponse:
    found = get_object_or_404(Submission.objects.records(), code=code, number=number)
    context = {
        "submission": found,
        "versions": Submission.objects.records().filter(code=code).order_by("number"),
        "citation": presenters.citation(request, found),
        "manages": Submission.objects.visible_to(request.user).filter(pk=found.pk).exists(),
    }
    if found.state == State.PUBLISHED:
        context |= presenters.public_view(found)
    return render(request, "evidence/record.html", context)


@login_not_required
@require_safe
def record_figures(request: HttpRequest, code: str, number: int) -> HttpResponse:
    found = get_object_or_404(Submission, code=code, number=number, state=State.PUBLISHED)
    return attachment(found.content, "application/json", f"{code}-v{number}.json")
