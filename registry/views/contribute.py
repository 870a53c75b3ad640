from collections.abc import Callable
from functools import partial
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from accounts.access import require_role, signed_in
from accounts.models import Role
from calibrant.errors import InputError
from registry import actions, presenters
from registry.access import load_version, require_curator
from registry.forms.add_model import AddModelForm
from registry.models import ModelVersion, State


@require_http_methods(["GET", "HEAD", "POST"])
def add(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    require_role(user, Role.ANALYST)
    reference = request.GET.get("describes")
    described = load_version(user, reference).model if reference else None
    form = AddModelForm(request.POST, request.FILES, described)
    preview = form.preview()
    context: dict[str, Any] = {"form": form, "described": described, "problem": preview.problem}
    if "save" in request.POST:
        try:
            text = form.finished(lambda wanted: actions.unused_id(actor=user, wanted=wanted)).text
            version = actions.add_model(actor=user, text=text)
        except InputError as error:
            context |= {"problem": str(error), "refused": True}
        else:
            messages.success(request, "The model is saved. Only your organisation can see it.")
            return redirect(version)
    context |= presenters.equation(preview.model) if preview.model else {}
    live = request.headers.get("HX-Request")
    return render(request, f"registry/{'parts/add_live' if live else 'add'}.html", context)


@require_safe
def review_list(request: HttpRequest) -> HttpResponse:
    require_curator(request.user)
    waiting = ModelVersion.objects.filter(state=State.SUBMITTED).select_related("organisation")
    versions = waiting.defer("text", "search_text").order_by("created_at")
    return render(request, "registry/review_list.html", {"versions": versions})


def _act(
    request: HttpRequest, reference: str, action: Callable[..., None], done: str, then: str = ""
) -> HttpResponse:
    version = load_version(request.user, reference)
    try:
        action(actor=signed_in(request), version=version)
    except InputError as error:
        messages.error(request, str(error))
        return redirect(version)
    messages.success(request, done)
    return redirect(then or version)


@require_POST
def submit(request: HttpRequest, reference: str) -> HttpResponse:
    return _act(request, reference, actions.submit_model, "Sent to the curators for review.")


@require_POST
def withdraw(request: HttpRequest, reference: str) -> HttpResponse:
    return _act(request, reference, actions.withdraw_model, "The model is private again.")


@require_POST
def delete(request: HttpRequest, reference: str) -> HttpResponse:
    return _act(request, reference, actions.delete_model, "Deleted.", "registry:catalog")


@require_POST
def publish(request: HttpRequest, reference: str) -> HttpResponse:
    return _act(request, reference, actions.publish_model, "Published.")


@require_POST
def send_back(request: HttpRequest, reference: str) -> HttpResponse:
    action = partial(actions.return_model, note=request.POST.get("note", ""))
    return _act(request, reference, action, "Returned with your note.", "registry:review_list")
