from http import HTTPStatus

from django.contrib.auth.decorators import login_not_required
from django.core.paginator import Page, Paginator
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views import defaults

from webapp.core.errors import Refusal

_ROWS_A_PAGE = 50


@login_not_required
def healthz(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"status": "ok"})


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith("/api/"):
        refusal = Refusal("not_found", "There is no such address.", HTTPStatus.NOT_FOUND)
        return JsonResponse(refusal.as_json(), status=refusal.status)
    return defaults.page_not_found(request, exception)


def page_of(request: HttpRequest, rows: QuerySet[Model]) -> Page[Model]:
    return Paginator(rows, _ROWS_A_PAGE).get_page(request.GET.get("page"))
