from typing import Any

from rest_framework import serializers

from webapp.core.models import max_length
from webapp.people.importing.cells import DateOrder
from webapp.people.models import ConsentText, Group, Person

_IDS = serializers.IntegerField(min_value=1, max_value=2**31 - 1)


def group_ids(**options: Any) -> Any:
    return serializers.PrimaryKeyRelatedField(
        queryset=Group.objects.all(), many=True, pk_field=_IDS, **options
    )


class PersonSerializer(serializers.ModelSerializer[Person]):
    consent = serializers.BooleanField(source="has_consented")
    consent_version = serializers.IntegerField(source="consent.text_id", allow_null=True)
    enrolled_sides = serializers.SerializerMethodField()

    class Meta:
        model = Person
        fields = (
            *("id", "external_id", "name", "consent", "consent_version", "enrolled_sides"),
            *("groups", "is_suspended", "valid_from", "valid_until", "created_at"),
            *("last_contact", "expires_on"),
        )

    def get_enrolled_sides(self, person: Person) -> list[str]:
        return [enrolment.side for enrolment in person.enrolments.all() if enrolment.is_active]


class NameSerializer(serializers.Serializer[Any]):
    external_id = serializers.CharField(max_length=max_length(Person, "external_id"))
    name = serializers.CharField(max_length=max_length(Person, "name"))


class NewPersonSerializer(NameSerializer):
    consent = serializers.BooleanField(default=False, help_text="Needed before enrolling.")


class AccessSerializer(serializers.Serializer[Any]):
    groups = group_ids()
    is_suspended = serializers.BooleanField()
    valid_from = serializers.DateField(allow_null=True)
    valid_until = serializers.DateField(allow_null=True)


class PersonChangeSerializer(NameSerializer, AccessSerializer):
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


class ImportSerializer(serializers.Serializer[Any]):
    file = serializers.FileField()
    date_order = serializers.ChoiceField(DateOrder.choices, default="")
    is_preview = serializers.BooleanField(default=False)


class RefusedRowSerializer(serializers.Serializer[Any]):
    number = serializers.IntegerField()
    problem = serializers.CharField()


class ImportPlanSerializer(serializers.Serializer[Any]):
    is_applied = serializers.BooleanField()
    added = serializers.IntegerField()
    changed = serializers.IntegerField()
    unchanged = serializers.IntegerField()
    new_groups = serializers.ListField(child=serializers.CharField())
    ignored_columns = serializers.ListField(child=serializers.CharField())
    refused_rows = RefusedRowSerializer(many=True)
