"""Pieces that the views of this app, and of those above it, share."""

from typing import TypeVar

from django.core.exceptions import BadRequest
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header
from pydantic import BaseModel, ValidationError

Filters = TypeVar("Filters", bound=BaseModel)


def page_of(request: HttpRequest, items: QuerySet, size: int = 50) -> Page:
    return Paginator(items, size).get_page(request.GET.get("page"))


def filters_of(request: HttpRequest, schema: type[Filters], **fixed: str) -> Filters:
    """The filters in the address. One that is empty is not set."""
    try:
        return schema.model_validate({k: v for k, v in request.GET.items() if v} | fixed)
    except ValidationError:
        raise BadRequest("One of the filters has a value that the form does not offer.") from None


def attachment(content: str | bytes, content_type: str, name: str) -> HttpResponse:
    disposition = content_disposition_header(True, name) or ""
    return HttpResponse(content, content_type, headers={"Content-Disposition": disposition})
