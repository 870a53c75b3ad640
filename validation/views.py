"""The public sample size calculator. It holds and stores nothing."""

from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from calibrant.analyses.sample_size.options import PLANS, SampleSizeOptions
from calibrant.analyses.sample_size.run import sample_size
from calibrant.errors import InputError
from cohorts.option_forms import OptionsForm

STUDIES = {
    ("validation", "binary"): "Validate: yes or no",
    ("validation", "continuous"): "Validate: a measurement",
    ("development", "binary"): "Develop: yes or no",
    ("development", "time-to-event"): "Develop: time to event",
    ("development", "continuous"): "Develop: a measurement",
}


def _form(request: HttpRequest, study: tuple[str, str]) -> OptionsForm:
    plan, fixed = PLANS[study], dict(zip(("purpose", "outcome_type"), study, strict=True))
    asked = any(name in request.GET for name in plan.settings)
    form = OptionsForm(
        SampleSizeOptions,
        request.GET.dict() | fixed if asked else None,
        unfolded=[*plan.needed, *plan.usual],
        without=SampleSizeOptions.model_fields.keys() - {*plan.settings, *fixed},
    )
    for name in plan.needed:
        form.fields[name].required = True
    return form


@login_not_required
@require_safe
def plan_sample_size(request: HttpRequest) -> HttpResponse:
    from calibrant.reports import html
    from calibrant.reports.sample_size import report

    study = request.GET.get("purpose", "validation"), request.GET.get("outcome_type", "binary")
    if study not in PLANS:
        raise Http404
    form, answer, plan = _form(request, study), None, PLANS[study]
    if form.is_valid():
        try:
            answer = html.fragment(report(sample_size(form.options)))
        except InputError as error:
            form.add_error(None, str(error))
    further = [form[name] for name in plan.further]
    context = {
        "studies": STUDIES.items(),
        "study": study,
        "form": form,
        "usual": [form[name] for name in (*plan.needed, *plan.usual)],
        "further": further,
        "unfold": any(field.errors or field.value() for field in further),
        "answer": answer,
    }
    return render(request, "validation/sample_size.html", context)
