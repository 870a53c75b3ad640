from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

import calibrant
from accounts.access import load, require_role, signed_in
from accounts.models import Role
from calibrant.errors import InputError
from calibrant.reports import build_report, html
from cohorts.choosing import choose_model
from cohorts.models import Analysis
from cohorts.views import refusal
from registry.models import ModelVersion
from updating import actions
from updating.forms import AdjustmentForm


@require_POST
def adopt(request: HttpRequest, pk: UUID) -> HttpResponse:
    analysis = load(Analysis, request.user, pk, Role.ANALYST)
    try:
        version = actions.adopt_model(
            actor=signed_in(request), analysis=analysis, step=request.POST.get("step")
        )
    except InputError as error:
        return refusal(request, error)
    return _adopted(request, version)


@require_http_methods(["GET", "POST"])
def adjust(request: HttpRequest) -> HttpResponse:
    """Correct an intercept from a prevalence. It takes no time and no rows, so it is no job."""
    require_role(request.user, Role.ANALYST)
    try:
        model = choose_model(request.user, request.GET.get("model", "")).model
    except InputError as error:
        return refusal(request, error)
    form = AdjustmentForm(model, request.POST or None)
    context: dict[str, Any] = {"model": model, "form": form}
    if form.is_valid():
        try:
            result = calibrant.adjust(model, **form.options.model_dump())
            if "adopt" in request.POST:
                version = actions.adopt_adjustment(actor=signed_in(request), result=result)
                return _adopted(request, version)
            context["report"] = html.fragment(build_report(result))
        except InputError as error:
            form.add_error(None, str(error))
    return render(request, "updating/adjust.html", context)


def _adopted(request: HttpRequest, version: ModelVersion) -> HttpResponse:
    messages.success(request, "The model is adopted, and yours to use.")
    return redirect(version)
