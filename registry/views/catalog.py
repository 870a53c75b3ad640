from collections import Counter

from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from calibrant.equations import populations
from registry import presenters, search
from registry.forms.filters import FilterForm
from registry.web import filters_of, page_of

PAGE_SIZE = 60
BEST_KNOWN = ("-validations", "name", "id")


@login_not_required
@require_safe
def catalog(request: HttpRequest) -> HttpResponse:
    filters = filters_of(request, search.Filters)
    found = search.matching(request.user, filters)
    context = {
        "form": FilterForm(filters, search.facet_values(request.user), request.user),
        "filtered": filters != search.Filters(),
        "page": page_of(request, found, PAGE_SIZE),
    }
    return render(request, "registry/catalog.html", context)


@login_not_required
@require_safe
def population_list(request: HttpRequest) -> HttpResponse:
    lists = search.listed(request.user).order_by().values_list("populations", flat=True)
    counts = Counter(key for ids in lists for key in ids.split())
    rows = [{"id": key, "count": counts[key], **dict(p)} for key, p in populations().items()]
    rows.sort(key=lambda row: row["area"])
    return render(request, "registry/population_list.html", {"populations": rows})


@login_not_required
@require_safe
def population(request: HttpRequest, population_id: str) -> HttpResponse:
    if population_id not in populations():
        raise Http404
    this = populations()[population_id]
    own = search.matching(request.user, search.Filters(population=population_id))
    page = page_of(request, own.order_by(*BEST_KNOWN), PAGE_SIZE)
    elsewhere = search.matching(request.user, search.Filters(area=this.area))
    elsewhere = elsewhere.exclude(populations__contains=f" {population_id} ").order_by(*BEST_KNOWN)
    elsewhere = elsewhere.filter(outcome_group__in={version.outcome_group for version in page})
    context = {"population": this, "population_id": population_id, "page": page}
    context["bars"] = presenters.prevalence_bars(list(page), list(elsewhere[:PAGE_SIZE]))
    context["neighbours"] = {key: p for key, p in populations().items() if p.area == this.area}
    return render(request, "registry/population.html", context)
