"""The result page of every kind of analysis, and its downloads."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from accounts import audit
from accounts.access import load, require_role, signed_in
from accounts.models import Role
from calibrant.analyses import load_result
from calibrant.errors import InputError
from calibrant.reports import build_report, html
from cohorts import analysis_kinds, downloads, presenters
from cohorts.actions.analyses import delete_analysis
from cohorts.models import Analysis
from cohorts.views import refusal
from registry.web import page_of


@require_safe
def result_list(request: HttpRequest) -> HttpResponse:
    require_role(request.user)
    page = page_of(request, Analysis.objects.visible_to(request.user))
    return render(request, "cohorts/results.html", {"page": page})


@require_safe
def detail(request: HttpRequest, pk: UUID) -> HttpResponse:
    user = signed_in(request)
    analysis = load(Analysis, user, pk)
    context: dict[str, Any] = {"analysis": analysis, "job": analysis.job}
    if not analysis.done:
        context["problem"] = presenters.problem_for(user, analysis)
        return render(request, "cohorts/result.html", context)
    audit.record_read(actor=user, action="analysis.viewed", subject=analysis)
    result = load_result(analysis.result)
    report = build_report(result)
    offers = reversed(analysis_kinds.next_steps) if user.is_analyst else []
    context |= {
        "result": result,
        "report": html.fragment(report),
        "panels": [panel(request, analysis, result) for panel in analysis_kinds.panels],
        "next_steps": [step for offer in offers for step in offer(analysis, result)],
        "downloads": downloads.on_offer(user, analysis, report),
    }
    return render(request, analysis.definition.template, context)


@require_safe
def download(request: HttpRequest, pk: UUID, name: str) -> HttpResponse:
    try:
        return downloads.download(request.user, pk, name)
    except InputError as error:
        return refusal(request, error, status=409)


@require_http_methods(["GET", "POST"])
def delete(request: HttpRequest, pk: UUID) -> HttpResponse:
    analysis = load(Analysis, request.user, pk, Role.ANALYST)
    if request.method == "GET":
        return render(request, "cohorts/result_delete.html", {"analysis": analysis})
    delete_analysis(actor=signed_in(request), analysis=analysis)
    messages.success(request, "The result is deleted.")
    return redirect("results:list")
