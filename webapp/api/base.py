"""What the API's views share: rights, validation, and the Idempotency-Key header."""

import json
from contextlib import ExitStack
from http import HTTPStatus
from typing import Any, ClassVar, cast

from django.db.models import Model
from django.http import HttpResponseBase, QueryDict
from rest_framework.parsers import FormParser, JSONParser, MultiPartParser
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer
from rest_framework.viewsets import GenericViewSet

from webapp.accounts.models import ApiKey
from webapp.accounts.roles import Right
from webapp.api.inputs import Inputs, inputs_of
from webapp.api.person_paths import ExternalId
from webapp.core import idempotency
from webapp.core.errors import Refusal, gone
from webapp.core.models import IdempotencyRecord, row_reference
from webapp.core.tokens import body_digest, digest
from webapp.people.search import person_with_id


def job_response(data: dict[str, Any], finished: int | None) -> Response:
    if finished:
        return Response(data, finished)
    return Response(data, HTTPStatus.ACCEPTED, headers={"Location": data["url"]})


class ApiViewSet(GenericViewSet[Any]):
    # `rights` is the right that every action needs, or one for each. An action left out is shut.
    rights: ClassVar[Right | dict[str, Right]]
    http_method_names = ["get", "post", "patch", "delete"]
    lookup_value_converter = "uuid"

    @property
    def api_key(self) -> ApiKey:
        return cast(ApiKey, self.request.user)

    @property
    def inputs(self) -> Inputs:
        assert self.request.resolver_match
        return inputs_of(self.request.resolver_match.func, self.request.method)

    def present_values(self) -> dict[str, Any]:
        """The object that a PATCH changes, as its caller would read it. Empty for other calls."""
        if self.request.method != "PATCH":
            return {}
        return dict(json.loads(JSONRenderer().render(self.get_serializer(self.get_object()).data)))

    def validated_data(self, serializer: type[Serializer[Any]], **options: Any) -> dict[str, Any]:
        """Validate and return the body's fields, or the query's if the call has no body."""
        query = {
            name: text for name, text in self.request.query_params.dict().items() if text.strip()
        }
        data = query if self.request.method == "GET" else self.request.data
        form = serializer(data=data, **options)
        form.is_valid(raise_exception=True)
        return dict(form.validated_data)

    def respond_with(self, row: Model, **extra: object) -> Response:
        status = HTTPStatus.CREATED if self.action == "create" else HTTPStatus.OK
        return Response({**self.get_serializer(row).data, **extra}, status)

    def dispatch(self, *args: Any, **kwargs: Any) -> HttpResponseBase:
        with ExitStack() as self._during_request:
            return super().dispatch(*args, **kwargs)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        for name, value in kwargs.items():
            if isinstance(value, ExternalId):
                self.kwargs[name] = person_with_id(value, self.api_key).pk
        inputs = self.inputs
        inputs.check_query(request.query_params)
        if not inputs.fields:
            # An empty body is fine in any format, whichever one the neighbouring calls take.
            request.parsers = [JSONParser(), FormParser(), MultiPartParser()]
        inputs.check_body(request.data, self.present_values)
        if request.method == "POST" and (key := request.headers.get("Idempotency-Key")):
            record = IdempotencyRecord(
                digest(f"{row_reference(self.api_key)} {key}"), _request_digest(request)
            )
            self._during_request.enter_context(idempotency.idempotent_request(record))

    def handle_exception(self, error: Exception) -> Response:
        if isinstance(error, idempotency.RepeatedRequestError):
            try:
                return self._respond_to_repeat(error.subject)
            except Exception as failure:
                error = failure
        return super().handle_exception(error)

    def _respond_to_repeat(self, subject: str) -> Response:
        """Answer a repeated request from its row as it is now.

        A stored answer would outlive an erasure.
        """
        kind, _, row_id = subject.partition(":")
        model = getattr(self.queryset, "model", None)
        if model is None or model._meta.model_name != kind:
            message = "A request with this Idempotency-Key has already had its effect."
            raise Refusal("already_done", message, HTTPStatus.CONFLICT)
        if row := model._default_manager.filter(pk=row_id).first():
            return self.respond_with(row)
        raise gone()


def _request_digest(request: Request) -> str:
    data = request.data
    fields = sorted(data.lists()) if isinstance(data, QueryDict) else [("", [data])]
    return body_digest(request.path, fields)
