from collections.abc import Callable

from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods, require_safe

from calibrant.equations import Model
from calibrant.reports.models.citations import bibtex, ris
from calibrant.reports.models.excel import excel_calculator
from calibrant.reports.models.template import cohort_template
from registry import family, presenters
from registry.access import load_version
from registry.forms.calculator import CalculatorForm
from registry.models import ModelVersion
from registry.web import attachment

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
DOWNLOADS: dict[str, tuple[str, Callable[[Model], str | bytes]]] = {
    "model.yaml": ("application/yaml; charset=utf-8", lambda model: model.text),
    "calculator.xlsx": (XLSX, lambda model: excel_calculator(model) if model.runnable else b""),
    "cohort.xlsx": (XLSX, cohort_template),
    "citation.bib": ("application/x-bibtex; charset=utf-8", bibtex),
    "citation.ris": ("application/x-research-info-systems; charset=utf-8", ris),
}


@login_not_required
@require_safe
def model(request: HttpRequest, reference: str) -> HttpResponse:
    version = load_version(request.user, reference)
    visible = ModelVersion.objects.visible_to(request.user).defer("text", "search_text")
    siblings = visible.filter(slug=version.slug, organisation=version.organisation_id)
    versions = list(siblings.order_by("-version"))
    organisation = getattr(request.user, "organisation", None)
    context = presenters.model_page(version.model) | {
        "version": version,
        "versions": versions,
        "ancestors": family.ancestors(request.user, version),
        "descendants": family.descendants(request.user, versions),
        "is_own": organisation is not None and organisation.pk == version.organisation_id,
        "bibtex": bibtex(version.model),
    }
    return render(request, "registry/model.html", context)


@login_not_required
@never_cache
@sensitive_post_parameters()
@require_http_methods(["GET", "HEAD", "POST"])
def calculator(request: HttpRequest, reference: str) -> HttpResponse:
    """A patient's values arrive in the body of a POST, and go nowhere but into the response."""
    version = load_version(request.user, reference)
    if not version.runnable:
        raise Http404("This model has no equation here.")
    form = CalculatorForm(version.model, request.POST if request.method == "POST" else None)
    context = {"version": version, "model": version.model, "form": form}
    if form.is_valid():
        context |= presenters.result(version.model, form.entries)
    live = request.headers.get("HX-Request")
    return render(request, f"registry/{'parts/result' if live else 'calculator'}.html", context)


@login_not_required
@require_safe
def download(request: HttpRequest, reference: str, name: str) -> HttpResponse:
    version = load_version(request.user, reference)
    if name not in DOWNLOADS or not (content := DOWNLOADS[name][1](version.model)):
        raise Http404("This model has no such file.")
    filename = f"{version.slug}-v{version.version}-{name}".replace("-model.", ".")
    return attachment(content, DOWNLOADS[name][0], filename)
