from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from datetime import date, datetime, time
from typing import Any

from django.utils import timezone

from webapp.accounts.roles import Role
from webapp.cli.site import open_database
from webapp.site import SiteError

_LIMITS = {
    "station": "capture only at this station, and upload no images",
    "group": "know only the people in this group",
    "door": "let an operator's key unlock this station by hand",
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("action", choices=["create"])
    parser.add_argument("name", help="what will use the key")
    parser.add_argument("--role", choices=Role.values, required=True)
    for limit, effect in _LIMITS.items():
        about = f"{effect}; a name or an id, and it may be repeated"
        parser.add_argument(f"--{limit}", action="append", default=[], help=about)
    parser.add_argument(
        "--expires",
        metavar="WHEN",
        help="the last day, as 2030-12-31, or a moment, as 2030-12-31T17:00",
    )


def run(options: Namespace) -> None:
    open_database()
    from webapp.access.limits import create_limited_key
    from webapp.accounts.models import ApiKey
    from webapp.audit.trail import COMMAND_LINE
    from webapp.core.models import max_length
    from webapp.people.models import Group
    from webapp.stations.models import Station

    stations = Station.objects.in_use()
    _, key = create_limited_key(
        name=options.name[: max_length(ApiKey, "name")],
        role=options.role,
        expires_at=None if options.expires is None else _moment(options.expires),
        station_ids=[_id_of(each, stations, "station") for each in options.station],
        group_ids=[_id_of(each, Group.objects.all(), "group") for each in options.group],
        door_ids=[_id_of(each, stations, "station") for each in options.door],
        actor=COMMAND_LINE,
    )
    print(key)


def _id_of(wanted: str, rows: Iterable[Any], kind: str) -> Any:
    found = [row for row in rows if wanted.casefold() in (row.name.casefold(), str(row.pk))]
    if len(found) != 1:
        known = ", ".join(f"{row.name} (id {row.pk})" for row in found or rows) or "none"
        problem = "More than one" if found else "No"
        raise SiteError(f"{problem} {kind} has the name or id “{wanted}”. There are: {known}.")
    return found[0].pk


def _moment(text: str) -> datetime:
    """Read a day, which counts in full, or a time. One without an offset is the site's."""
    try:
        if ":" in text:
            moment = datetime.fromisoformat(text)
        else:
            moment = datetime.combine(date.fromisoformat(text), time.max)
    except ValueError:
        raise SiteError("Give --expires as 2030-12-31 or as 2030-12-31T17:00.") from None
    return moment if timezone.is_aware(moment) else timezone.make_aware(moment)
