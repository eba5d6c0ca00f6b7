from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.accounts.api import key_of
from webapp.accounts.roles import Right
from webapp.core.api import REFUSED
from webapp.matching.models import with_enrolments
from webapp.people import services
from webapp.people.models import Person


class PersonSerializer(serializers.ModelSerializer[Person]):
    consent = serializers.BooleanField(
        source="has_consented", default=False, help_text="Needed before a wrist is enrolled."
    )
    enrolled_sides = serializers.SerializerMethodField()

    class Meta:
        model = Person
        fields = ("id", "external_id", "name", "consent", "enrolled_sides", "created_at")
        # The service reports a duplicate, as a conflict.
        extra_kwargs: dict[str, Any] = {"external_id": {"validators": []}}

    def get_enrolled_sides(self, person: Person) -> list[str]:
        return [enrolment.side for enrolment in person.enrolments.all() if enrolment.is_active]

    def create(self, validated_data: dict[str, Any]) -> Person:
        consent = validated_data.pop("has_consented")
        actor = key_of(self.context["request"])
        return services.add_person(consent=consent, actor=actor, **validated_data)


@extend_schema_view(
    list=extend_schema(
        summary="Find people",
        parameters=[OpenApiParameter("q", description="Part of a name or of an external id.")],
        responses={200: PersonSerializer, **REFUSED},
    ),
    create=extend_schema(summary="Add a person", responses={201: PersonSerializer, **REFUSED}),
    retrieve=extend_schema(summary="Get a person", responses={200: PersonSerializer, **REFUSED}),
    destroy=extend_schema(summary="Erase a person", responses={204: None, **REFUSED}),
)
class PersonViewSet(
    mixins.CreateModelMixin, mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet[Person]
):
    serializer_class = PersonSerializer
    lookup_value_converter = "uuid"
    rights = {
        "list": Right.SEE_PEOPLE,
        "retrieve": Right.SEE_PEOPLE,
        "create": Right.OPERATE,
        "consent": Right.OPERATE,
        "destroy": Right.ADMINISTER,
    }

    def get_queryset(self) -> QuerySet[Person]:
        return with_enrolments(services.find_people(query=self.request.GET.get("q", "")))

    def perform_destroy(self, instance: Person) -> None:
        services.erase_person(person=instance)

    @extend_schema(
        summary="Record consent", request=None, responses={200: PersonSerializer, **REFUSED}
    )
    @action(detail=True, methods=["post"])
    def consent(self, request: Request, pk: str) -> Response:
        person = self.get_object()
        services.record_consent(person=person, actor=key_of(request))
        return Response(self.get_serializer(person).data)
