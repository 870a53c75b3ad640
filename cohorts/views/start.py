"""The path to any analysis: choose a model, choose a cohort, check the mapping, run."""

from typing import Any
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import URLPattern, path
from django.views.decorators.http import require_http_methods

from accounts import audit
from accounts.access import load, require_role, signed_in
from accounts.models import Role
from calibrant.errors import InputError
from cohorts import analysis_kinds, presenters
from cohorts.actions.analyses import start_analysis
from cohorts.analysis_kinds import AnalysisKind
from cohorts.choosing import ChosenModel, choose_model
from cohorts.fits import models_to_choose
from cohorts.forms import UploadForm, read_mapping_file
from cohorts.mapping.answers import Answers
from cohorts.mapping.earlier import parent_analysis, saved_mappings
from cohorts.mapping.form import MappingForm, options_to_settle
from cohorts.models import Analysis, Cohort
from cohorts.views import refusal
from registry.web import page_of


@require_http_methods(["GET", "POST"])
def start(request: HttpRequest, kind: AnalysisKind) -> HttpResponse:
    """The query may name a `model`, a `cohort`, and an analysis to take settings `from`."""
    require_role(request.user, Role.ANALYST)
    cohort, earlier = _named(request, Cohort, "cohort"), _named(request, Analysis, "from")
    if cohort and not cohort.ready:
        return redirect(cohort)
    if kind.needs_model and not request.GET.get("model"):
        models = models_to_choose(request.user)
        return render(request, "cohorts/choose_model.html", {"kind": kind, "models": models})
    try:
        chosen = choose_model(request.user, request.GET["model"]) if kind.needs_model else None
        if cohort is None:
            return _choose_cohort(request, kind, chosen)
        return _map(request, MappingForm(signed_in(request), kind, chosen, cohort), earlier)
    except InputError as error:
        return refusal(request, error)


def _named(request: HttpRequest, model: Any, parameter: str) -> Any:
    if parameter not in request.GET:
        return None
    try:
        return load(model, request.user, UUID(request.GET[parameter]))
    except ValueError:
        raise Http404 from None


def _choose_cohort(
    request: HttpRequest, kind: AnalysisKind, chosen: ChosenModel | None
) -> HttpResponse:
    context = {
        "kind": kind,
        "model": chosen and chosen.model,
        "form": UploadForm(),
        "page": page_of(request, Cohort.objects.visible_to(request.user).ready()),
        "samples": presenters.samples_for(chosen.reference) if chosen else [],
    }
    return render(request, "cohorts/choose_cohort.html", context)


def _map(request: HttpRequest, form: MappingForm, earlier: Analysis | None) -> HttpResponse:
    action, file_problem = request.POST.get("action"), None
    source = earlier or parent_analysis(form.user, form.chosen, form.cohort)
    if request.method == "POST":
        answers = Answers.posted(request.POST.items())
        options = form.options(request.POST, {}, answers)
    else:
        mapping = form.first_mapping(source)
        options = form.options(
            None, _first_options(request, form, earlier), form.answers_of(mapping, ())
        )
        answers = form.answers_of(mapping, form.needs(options).inputs)
    audit.record_read(actor=form.user, action="cohort.previewed", subject=form.cohort)
    if action == "load":
        try:
            answers = form.loaded(read_mapping_file(request.FILES.get("file")), options)
        except InputError as error:
            file_problem = str(error)
    screen = form.screen(answers.without(form.kind.without), options, action == "run")
    if action == "run" and screen.check.mapping and options.is_valid():
        analysis = start_analysis(
            actor=form.user,
            kind=form.kind,
            cohort=form.cohort,
            chosen=form.chosen,
            mapping=screen.check.mapping,
            options=options.options,
        )
        return redirect(analysis)
    context = {
        "kind": form.kind,
        "chosen": form.chosen,
        "cohort": form.cohort,
        "earlier": source,
        "saved": saved_mappings(form.user, form.kind, form.chosen, form.cohort),
        "screen": screen,
        "prepared": screen.check.prepared,
        "options": options,
        "to_settle": screen.to_settle + options_to_settle(options),
        "file_problem": file_problem,
        "refused": action == "run",
    }
    return render(request, form.kind.screen, context)


def _first_options(
    request: HttpRequest, form: MappingForm, earlier: Analysis | None
) -> dict[str, Any]:
    """Those of the earlier analysis, and any that the address gives as `option-NAME`."""
    given = {
        name.removeprefix("option-"): values if len(values) > 1 else values[0]
        for name, values in request.GET.lists()
        if name.startswith("option-")
    }
    if earlier is None:
        return given
    same = earlier.cohort == form.cohort and form.chosen and form.chosen.version == earlier.version
    stale = () if same else form.kind.restated
    return {name: value for name, value in earlier.options.items() if name not in stale} | given


def start_patterns(app: str) -> list[URLPattern]:
    """The address of the mapping screen for each of an app's kinds."""
    return [
        path(kind.path, start, {"kind": kind}, name=kind.start.partition(":")[2])
        for kind in analysis_kinds.of_app(app)
    ]
