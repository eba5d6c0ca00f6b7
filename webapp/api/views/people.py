from http import HTTPStatus
from typing import Any, cast
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpResponseBase
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import mixins
from rest_framework.decorators import action
from rest_framework.exceptions import PermissionDenied
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.access.groups import remove_group
from webapp.accounts.roles import Right
from webapp.api.base import ApiViewSet
from webapp.api.schema import summaries
from webapp.api.serializers.people import (
    AccessSerializer,
    ConsentSerializer,
    ConsentTextSerializer,
    GroupSerializer,
    ImportPlanSerializer,
    NameSerializer,
    NewPersonSerializer,
    NewPersonWithAccessSerializer,
    PersonChangeSerializer,
    PersonSerializer,
    PinSerializer,
)
from webapp.attempts import throttle
from webapp.core.database import write_transaction
from webapp.core.errors import Refusal
from webapp.enrolments.models import with_enrolments
from webapp.people import cards, pins, services
from webapp.people.access import change_access
from webapp.people.consent import add_consent_text, record_consent
from webapp.people.importing.applying import apply_import
from webapp.people.importing.options import ImportSerializer
from webapp.people.importing.plan import plan_import
from webapp.people.models import ConsentText, Group, Person
from webapp.people.search import PeopleFilter, filter_people
from webapp.privacy import erasure
from webapp.privacy.export import export_person

_MOST_ROWS_NAMED = 100


@extend_schema_view(
    list=extend_schema(
        summary="Find people",
        parameters=[PeopleFilter],
    ),
    retrieve=extend_schema(summary="Get a person"),
    destroy=extend_schema(summary="Erase a person"),
)
class PersonViewSet(
    mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.DestroyModelMixin, ApiViewSet
):
    queryset = Person.objects.none()
    serializer_class = PersonSerializer
    lookup_value_converter = "person"
    rights = {
        **dict.fromkeys(["list", "retrieve"], Right.SEE_PEOPLE),
        **dict.fromkeys(["partial_update", "consent", "reset_tries"], Right.OPERATE),
        "create": Right.ADD_PEOPLE,
        **dict.fromkeys(["destroy", "withdraw", "export", "import_file"], Right.ADMINISTER),
    }

    def get_queryset(self) -> QuerySet[Person]:
        chosen = self.validated_data(PeopleFilter) if self.action == "list" else {}
        people = filter_people(**chosen, actor=self.api_key)
        return with_enrolments(people).select_related("pin").prefetch_related("groups")

    @extend_schema(
        summary="Add a person and, as an admin, their access",
        request=NewPersonWithAccessSerializer,
        responses={201: PersonSerializer},
    )
    def create(self, request: Request) -> Response:
        details = self.validated_data(NewPersonSerializer)
        access = self.validated_data(AccessSerializer, partial=True)
        # A new person has no groups, dates or suspension unless they are given.
        access = {name: value for name, value in access.items() if value}
        self._require_right_to(access)
        with write_transaction():
            person = services.add_person(actor=self.api_key, **details)
            self._change_access(person, access)
        return self.respond_with(person)

    @extend_schema(
        summary="Change a name or, as an admin, access, card and PIN",
        request=PersonChangeSerializer,
    )
    def partial_update(self, request: Request, pk: UUID) -> Response:
        names = self.validated_data(NameSerializer, partial=True)
        access = self.validated_data(AccessSerializer, partial=True)
        if self.inputs.is_whole_object(body := cast(dict[str, Any], request.data)):
            present = self.present_values()
            access = {name: access[name] for name in access if body[name] != present.get(name)}
        access |= self.validated_data(PinSerializer, partial=True)
        self._require_right_to(access)
        with write_transaction():
            person = self.get_object()
            if names:
                names = {"name": person.name, "external_id": person.external_id} | names
                services.rename_person(person=person, actor=self.api_key, **names)
            self._change_access(person, access)
        return self.respond_with(person)

    def _change_access(self, person: Person, access: dict[str, Any]) -> None:
        change: dict[str, Any] = {"person": person, "actor": self.api_key}
        if "card_number" in access:
            cards.change_card(card_number=access.pop("card_number") or "", **change)
        if "is_wrist_exempt" in access:
            cards.change_exemption(is_wrist_exempt=access.pop("is_wrist_exempt"), **change)
        if "pin" in access:
            pins.change_pin(pin=access.pop("pin"), **change)
            person.refresh_from_db()
        if access:
            change_access(**access, **change)

    def _require_right_to(self, access: dict[str, Any]) -> None:
        if access and Right.ADMINISTER not in self.api_key.rights:
            raise PermissionDenied(f"Only an admin's key may set {', '.join(access)}.")

    def perform_destroy(self, instance: Person) -> None:
        erasure.erase_person(person=instance, actor=self.api_key)

    @extend_schema(summary="Record consent", request=ConsentSerializer)
    @action(detail=True, methods=["post"])
    def consent(self, request: Request, pk: UUID) -> Response:
        person, shown = self.get_object(), self.validated_data(ConsentSerializer)
        record_consent(person=person, actor=self.api_key, **shown)
        return self.respond_with(person)

    @extend_schema(summary="Withdraw consent, which erases the person")
    @consent.mapping.delete
    def withdraw(self, request: Request, pk: UUID) -> Response:
        erasure.erase_person(person=self.get_object(), actor=self.api_key, has_withdrawn=True)
        return Response(status=HTTPStatus.NO_CONTENT)

    @extend_schema(summary="Allow tries again after a run of misses", request=None)
    @action(detail=True, methods=["post"], url_path="reset-tries")
    def reset_tries(self, request: Request, pk: UUID) -> Response:
        throttle.reset(person=self.get_object(), actor=self.api_key)
        return self.respond_with(self.get_object())

    @extend_schema(summary="Export all about a person", responses={(200, "application/zip"): bytes})
    @action(detail=True)
    def export(self, request: Request, pk: UUID) -> HttpResponseBase:
        return export_person(person=self.get_object(), actor=self.api_key)

    @extend_schema(
        summary="Import people from CSV or XLSX",
        request=ImportSerializer,
        responses=ImportPlanSerializer,
    )
    @action(detail=False, methods=["post"], url_path="import", parser_classes=[MultiPartParser])
    def import_file(self, request: Request) -> Response:
        given = self.validated_data(ImportSerializer)
        plan = plan_import(content=given["content"], options=given["options"])
        if not given["is_preview"]:
            rows = [
                f"Row {row.number}: {row.problem}" for row in plan.refused_rows[:_MOST_ROWS_NAMED]
            ]
            questions = [f"{each.text} Answer with `{each.option}`." for each in plan.questions]
            if rows or questions:
                code = "invalid_rows" if rows else "needs_answer"
                raise Refusal(code, " ".join(rows + questions), HTTPStatus.UNPROCESSABLE_ENTITY)
            apply_import(plan=plan, actor=self.api_key)
        return Response(ImportPlanSerializer(plan).data)


@summaries(list="List the groups", destroy="Remove a group")
class GroupViewSet(mixins.ListModelMixin, mixins.DestroyModelMixin, ApiViewSet):
    queryset = Group.objects.all()
    serializer_class = GroupSerializer
    lookup_value_converter = "int"
    rights = {"list": Right.SEE_PEOPLE, "create": Right.ADMINISTER, "destroy": Right.ADMINISTER}

    @extend_schema(summary="Add a group")
    def create(self, request: Request) -> Response:
        return self.respond_with(
            services.add_group(actor=self.api_key, **self.validated_data(self.serializer_class))
        )

    def perform_destroy(self, instance: Group) -> None:
        remove_group(group=instance, actor=self.api_key)


@summaries(list="List the consent texts, the present one first")
class ConsentTextViewSet(mixins.ListModelMixin, ApiViewSet):
    queryset = ConsentText.objects.all()
    serializer_class = ConsentTextSerializer
    rights = {"list": Right.SEE_PEOPLE, "create": Right.ADMINISTER}

    @extend_schema(summary="Add a version of the consent text")
    def create(self, request: Request) -> Response:
        text = self.validated_data(self.serializer_class)
        return self.respond_with(add_consent_text(actor=self.api_key, **text))
