"""What an admin may say about an import, and what an import may have to ask."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from django.db import models
from rest_framework import serializers

UNUSED = "-"


class Field(models.TextChoices):
    """What a column can feed."""

    ID = "id", "ID"
    NAME = "name"
    FIRST_NAME = "first_name", "First name"
    LAST_NAME = "last_name", "Last name"
    GROUPS = "groups"
    VALID_FROM = "valid_from", "Valid from"
    VALID_UNTIL = "valid_until", "Valid until"
    SUSPENDED = "suspended"
    CONSENT = "consent"
    CARD_NUMBER = "card_number", "Card number"
    FACILITY_CODE = "facility_code", "Facility code"

    @property
    def option(self) -> str:
        return f"{self.value}_column"


class DateOrder(models.TextChoices):
    DAY_FIRST = "day_first", "Day first"
    MONTH_FIRST = "month_first", "Month first"


@dataclass(frozen=True)
class Question:
    """Something that an import will not guess, and the option that answers it."""

    option: str
    text: str


@dataclass(frozen=True)
class ImportOptions:
    sheet: str = ""
    # The heading that feeds a field, or `UNUSED`. Other fields are found by their usual headings.
    columns: Mapping[Field, str] = field(default_factory=dict)
    date_order: str = ""
    consent_version: int | None = None
    suspend_missing: bool = False
    allow_renames: bool = False
    allow_wider_access: bool = False


class ImportSerializer(serializers.Serializer[Any]):
    """The file and its options, for the page and the API alike."""

    file = serializers.FileField()
    is_preview = serializers.BooleanField(default=False)
    sheet = serializers.CharField(default="", help_text="The sheet's name, in a workbook.")
    date_order = serializers.ChoiceField(DateOrder.choices, default="")
    consent_version = serializers.IntegerField(
        default=None,
        min_value=0,
        help_text="Of the text that they agreed to. 0 records no consent.",
    )
    suspend_missing = serializers.BooleanField(
        default=False, help_text="Suspend everyone who is not in the file."
    )
    allow_renames = serializers.BooleanField(
        default=False, help_text="Enrolled people may get another name."
    )
    allow_wider_access = serializers.BooleanField(
        default=False, help_text="People who are already here may get more access."
    )

    def get_fields(self) -> dict[str, Any]:
        help_text = f"The column's heading, or {UNUSED} to use none."
        columns = {
            each.option: serializers.CharField(default="", help_text=help_text) for each in Field
        }
        return super().get_fields() | columns

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        """Gather the options, beside the `content` of the file and `is_preview`."""
        others = {"content": attrs.pop("file").read(), "is_preview": attrs.pop("is_preview")}
        columns = {each: heading for each in Field if (heading := attrs.pop(each.option))}
        return others | {"options": ImportOptions(columns=columns, **attrs)}
