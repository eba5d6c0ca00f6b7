from datetime import date
from typing import Any, cast

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.exceptions import NotFound

from webapp.accounts.models import Actor
from webapp.core.models import max_length
from webapp.people.models import ConsentText, Group, Person
from webapp.people.search import people_of, person_with_id
from webapp.people.validity import Limit, join_limit, split_limit

_IDS = serializers.IntegerField(min_value=1, max_value=2**31 - 1)


def group_ids(**options: Any) -> Any:
    return serializers.PrimaryKeyRelatedField(
        queryset=Group.objects.all(), many=True, pk_field=_IDS, **options
    )


@extend_schema_field({"type": "string", "description": "A date, or a date and a time."})
class LimitField(serializers.Field[Any, Any, Any, Any]):
    """A day that counts in full, or a moment. One without an offset is in the site's time zone."""

    def to_internal_value(self, data: Any) -> Limit:
        if isinstance(data, str) and ":" in data:
            return join_limit(*split_limit(serializers.DateTimeField().run_validation(data)))
        return cast(date, serializers.DateField().run_validation(data))

    def validate_empty_values(self, data: Any) -> tuple[bool, Any]:
        return super().validate_empty_values(None if data == "" else data)

    def to_representation(self, value: date) -> str:
        return value.isoformat()


class PersonSerializer(serializers.ModelSerializer[Person]):
    consent = serializers.BooleanField(source="has_consented")
    consent_version = serializers.IntegerField(
        source="consent.text_id", allow_null=True, read_only=True
    )
    valid_from = LimitField(source="starts", allow_null=True)
    valid_until = LimitField(source="ends", allow_null=True)
    enrolled_sides = serializers.SerializerMethodField()
    has_pin = serializers.BooleanField(read_only=True)
    is_pin_blocked = serializers.SerializerMethodField()

    class Meta:
        model = Person
        fields = (
            *("id", "external_id", "name", "consent", "consent_version", "enrolled_sides"),
            *("groups", "is_suspended", "valid_from", "valid_until", "created_at"),
            *("last_contact", "expires_on"),
            *("card_number", "has_pin", "is_pin_blocked", "is_wrist_exempt"),
        )
        read_only_fields = ("id", "created_at", "last_contact", "expires_on")
        extra_kwargs = {"card_number": {"help_text": "Only an admin's key is given this."}}

    def to_representation(self, instance: Person) -> dict[str, Any]:
        values = super().to_representation(instance)
        if not self.context["request"].user.may_see_cards:
            del values["card_number"]
        return values

    def get_enrolled_sides(self, person: Person) -> list[str]:
        return [enrolment.side for enrolment in person.enrolments.all() if enrolment.is_active]

    def get_is_pin_blocked(self, person: Person) -> bool:
        return person.has_pin and person.pin.is_blocked


class NameSerializer(serializers.Serializer[Any]):
    external_id = serializers.CharField(max_length=max_length(Person, "external_id"))
    name = serializers.CharField(max_length=max_length(Person, "name"))


class NewPersonSerializer(NameSerializer):
    consent = serializers.BooleanField(default=False, help_text="Needed before enrolling.")


class AccessSerializer(serializers.Serializer[Any]):
    groups = group_ids(required=False)
    is_suspended = serializers.BooleanField(required=False)
    valid_from = LimitField(allow_null=True, required=False)
    valid_until = LimitField(allow_null=True, required=False)
    card_number = serializers.CharField(
        required=False,
        allow_blank=True,
        allow_null=True,
        max_length=100,
        help_text="Such as 4711, 12:4711 or 04A2B3C4. Empty withdraws the card.",
    )
    is_wrist_exempt = serializers.BooleanField(
        required=False, help_text="Their card and PIN together open a door."
    )


class PinSerializer(serializers.Serializer[Any]):
    """Only a PATCH takes this, since the body of a POST goes into its idempotency record."""

    pin = serializers.CharField(
        required=False, allow_null=True, write_only=True, help_text="Null removes the PIN."
    )


class NewPersonWithAccessSerializer(NewPersonSerializer, AccessSerializer):
    pass


class PersonChangeSerializer(NameSerializer, AccessSerializer, PinSerializer):
    pass


class ConsentSerializer(serializers.Serializer[Any]):
    version = serializers.IntegerField(default=None, help_text="Of the text that they were shown.")


class ConsentTextSerializer(serializers.ModelSerializer[ConsentText]):
    class Meta:
        model = ConsentText
        fields = ("version", "text", "created_at")


class GroupSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField(max_length=max_length(Group, "name"))


class RefusedRowSerializer(serializers.Serializer[Any]):
    number = serializers.IntegerField()
    problem = serializers.CharField()


class QuestionSerializer(serializers.Serializer[Any]):
    option = serializers.CharField(help_text="The option that answers it.")
    text = serializers.CharField()


class ImportedAccessSerializer(serializers.Serializer[Any]):
    groups = serializers.ListField(child=serializers.CharField())
    is_suspended = serializers.BooleanField()
    valid_from = LimitField(allow_null=True)
    valid_until = LimitField(allow_null=True)


class CalledOutRowSerializer(serializers.Serializer[Any]):
    number = serializers.IntegerField(allow_null=True)
    external_id = serializers.CharField()
    old_name = serializers.CharField(source="old.person.name", allow_null=True)
    name = serializers.CharField()
    old_access = ImportedAccessSerializer(source="old.access", allow_null=True)
    access = ImportedAccessSerializer()
    old_card_number = serializers.CharField()
    card_number = serializers.CharField()


class ImportPlanSerializer(serializers.Serializer[Any]):
    is_applied = serializers.BooleanField()
    added = serializers.IntegerField()
    changed = serializers.IntegerField()
    unchanged = serializers.IntegerField()
    new_groups = serializers.ListField(child=serializers.CharField())
    columns = serializers.DictField(source="sheet.heading_of", child=serializers.CharField())
    ignored_columns = serializers.ListField(
        source="sheet.ignored_columns", child=serializers.CharField()
    )
    questions = QuestionSerializer(many=True)
    renamed = CalledOutRowSerializer(many=True, help_text="Enrolled people with another name.")
    widened = CalledOutRowSerializer(many=True, help_text="People with more access than before.")
    missing = CalledOutRowSerializer(many=True, help_text="Suspended by `suspend_missing`.")
    consents_withheld = CalledOutRowSerializer(many=True, help_text="They must consent again.")
    changed_meanwhile = serializers.ListField(
        child=serializers.CharField(), help_text="IDs left out, as someone else was changing them."
    )
    refused_rows = RefusedRowSerializer(many=True)


def person_named_in(form: dict[str, Any], actor: Actor) -> Person | None:
    """Take `person` or `external_id` out of a valid form, and find whom it names, if anyone."""
    if "external_id" in form:
        return person_with_id(form.pop("external_id"), actor)
    try:
        return people_of(actor).get(pk=form.pop("person")) if "person" in form else None
    except Person.DoesNotExist:
        raise NotFound("There is no such person.") from None
