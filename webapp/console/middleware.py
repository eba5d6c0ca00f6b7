from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from webapp.console.errors import refusal_response
from webapp.core.errors import Refusal

_POLICY = (
    "default-src 'self'; img-src 'self' blob: data:; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'; object-src 'none'"
)
_Handler = Callable[[HttpRequest], HttpResponse]


def add_security_headers(get_response: _Handler) -> _Handler:
    """Forbid caches to keep any answer, and pages to run scripts from elsewhere."""

    def handle(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response["Cache-Control"] = "no-store"
        response.setdefault("Content-Security-Policy", _POLICY)
        return response

    return handle


class RefusalMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return refusal_response(request, error) if isinstance(error, Refusal) else None
