"""Put today's names to the ids in the audit log."""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import Model

from webapp.accounts.models import ApiKey, Staff
from webapp.core.models import row_reference
from webapp.people.models import Group, Person
from webapp.stations.models import Station

_NAMED: dict[str, type[Model]] = {
    "apikey": ApiKey,
    "group": Group,
    "person": Person,
    "staff": Staff,
    "station": Station,
}


def names_of(references: Iterable[str]) -> dict[str, str]:
    names, wanted = {}, defaultdict(list)
    for each in references:
        kind, _, row_id = each.partition(":")
        names[each] = (
            f"Erased {kind}" if kind in _NAMED else kind.replace("record", "").capitalize()
        )
        wanted[kind].append(row_id)
    for kind in wanted.keys() & _NAMED.keys():
        rows = _NAMED[kind]._default_manager.filter(pk__in=wanted[kind])
        names |= {row_reference(row): str(row) for row in rows}
    return names
