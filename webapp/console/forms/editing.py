"""Let a form that edits a row save only what its user changed."""

import json
from collections.abc import Mapping
from typing import Any

from django import forms
from django.core.exceptions import ObjectDoesNotExist
from django.db.models import Model, QuerySet
from django.forms.models import model_to_dict

from webapp.core.errors import Refusal
from webapp.core.tokens import digest


class EditForm(forms.Form):
    """A form that cannot undo what someone else changed after it was opened.

    It carries a digest of each value that it showed. A field that its user left alone keeps the
    row's present value, and a field that both have changed is refused. `submit_form` sees to both.
    """

    def __init__(self, data: Any, *, row: Model) -> None:
        super().__init__(data)
        self.row = row
        self.initial = self.values_of_row()

    def values_of_row(self) -> dict[str, Any]:
        """The row's value for each field. Override it where a field is not one of the row's."""
        return model_to_dict(self.row, list(self.fields))

    @property
    def shown(self) -> str:
        return str(self.data.get("shown") or _digests(self.initial))

    def merge(self) -> dict[str, Any]:
        """Lay the user's changes over the row as it is now. Call it in a transaction."""
        try:
            self.row.refresh_from_db()
        except ObjectDoesNotExist:
            raise Refusal("not_found", "This has been erased or removed meanwhile.") from None
        present = self.values_of_row()
        shown = self.shown.split()
        changed, clashes = {}, []
        for name, value in self.cleaned_data.items():
            if _digest(name, value) not in shown:
                changed[name] = value
                if _digest(name, present[name]) not in (*shown, _digest(name, value)):
                    clashes.append(self._describe(name, present[name]))
        # If the form comes back, it shows the row as it is now, with the user's changes.
        self.data = present | changed | {"shown": _digests(present)}
        if clashes:
            message = (
                f"Nothing was saved, because this was changed after you opened the page. "
                f"{' '.join(clashes)} Save again to put your value in its place."
            )
            raise Refusal("changed_meanwhile", message)
        return present | changed

    def _describe(self, name: str, value: Any) -> str:
        if isinstance(value, list):
            value = ", ".join(map(str, value))
        elif isinstance(self.fields[name], forms.ChoiceField):
            value = dict(getattr(self.fields[name], "choices", ())).get(value, value)
        return f"{self[name].label} is now {'empty' if value in (None, '') else f'“{value}”'}."


def _digests(values: Mapping[str, Any]) -> str:
    return " ".join(_digest(name, value) for name, value in values.items())


def _digest(name: str, value: Any) -> str:
    if isinstance(value, list | QuerySet):
        value = sorted(getattr(each, "pk", each) for each in value)
    # A browser sends a text's line breaks back in a spelling of its own.
    return digest(json.dumps([name, str(value).strip().splitlines()]))[:16]
