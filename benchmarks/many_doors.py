"""Who may pass, and the door log, with 100 doors, 100,000 people and a million entries."""

import os
import random
import subprocess
import sys
import uuid
from datetime import date, timedelta
from functools import partial

import httpx
from django.utils import timezone

from benchmarks.measure import slowest_median, table
from benchmarks.running_site import megabytes, new_site

_PEOPLE, _DOORS, _GROUPS, _ENTRIES, _DAYS = 100_000, 100, 200, 1_000_000, 20
_KINDS = {"unlock": 6000, "exit": 3900, "manual_unlock": 99, "forced": 1}
_HOURS = ("", "Mon-Fri 08:00-18:00; Sat 09:00-13:00", "Mon-Sun, Holidays 22:00-06:00")


def run() -> None:
    with new_site() as site:
        fill = [sys.executable, "-m", "benchmarks.many_doors"]
        subprocess.run(fill, env=site.variables(), check=True, stderr=subprocess.DEVNULL)
        site.add_server()
        site.await_ready()
        person = site.api.get("people/?external_id=E4711").json()["results"][0]["id"]
        busy, quiet = (each["id"] for each in site.api.get("stations/").json()["results"][:2])
        day = date.today() - timedelta(5)
        who = [
            f"stations/{door}/people/?{query}"
            for door in (busy, quiet)
            for query in ("", "may_pass=true", "q=person+47", "q=nobody", "page=20")
        ]
        log = (
            *("", "page=200", "kind=unlock", "kind=forced", f"person={person}&kind=unlock"),
            *(f"station={door}&kind={kind}" for door in (busy, quiet) for kind in _KINDS),
            *("q=E4711", "q=person+47", "q=nobody", f"station={busy}&since={day}&until={day}"),
        )
        days = (f"day={day}", f"day={day}&station={busy}", f"person={person}", f"day={day}&q=47")
        row = table("What, at its slowest filter", "Page", "REST")
        for label, pages, calls in (
            ("A person's doors", [f"people/{person}/doors/"], [f"people/{person}/doors/"]),
            ("Who may pass a door", who, who),
            ("The door log", [f"logs/doors/?{q}" for q in log], [f"door-events/?{q}" for q in log]),
            (
                "First in, last out",
                [f"logs/days/?{query}" for query in days],
                [f"daily-times/?{query}" for query in days],
            ),
        ):
            row(label, _timed(site.admin, pages), _timed(site.api, calls))
        before = megabytes(site.servers[0])
        for label, call in (("door log", "door-events"), ("days", "daily-times")):
            row(f"Export the whole {label}", "", _timed(site.api, [f"{call}/export/"], times=1))
        print(
            f"\nServer memory round the exports: {before:.0f}, {megabytes(site.servers[0]):.0f} MB"
        )


def _timed(client: httpx.Client, paths: list[str], times: int = 3) -> str:
    def read(path: str) -> None:
        with client.stream("GET", path) as answer:
            for _ in answer.raise_for_status().iter_bytes():
                pass

    return slowest_median(*(partial(read, path) for path in paths), times=times)


def _fill() -> None:
    """Everyone is in four groups, of which one holds all. The first door allows that one.

    That door also has a third of the entries.
    """
    from django.db import connection

    from webapp.access.hours import set_hours
    from webapp.core.database import write_transaction
    from webapp.people.models import Group, Person
    from webapp.stations.models import Station

    rng, now = random.Random(0), timezone.now().replace(tzinfo=None)
    people = [Person() for _ in range(_PEOPLE)]
    for number, person in enumerate(people):
        person.rename(f"Person {rng.randrange(10**6)}", f"E{number}")
    with write_transaction(), connection.cursor() as cursor:
        cursor.execute("PRAGMA cache_size=-1000000")
        Person.objects.bulk_create(people)
        everyone, *groups = (Group.objects.create(name=f"Group {n}") for n in range(_GROUPS))
        cursor.executemany(
            "INSERT INTO people_person_groups (person_id, group_id) VALUES (%s, %s)",
            [(p.pk.hex, group.pk) for p in people for group in (everyone, *rng.sample(groups, 3))],
        )
        doors = [
            Station.objects.create(name=f"Door {n:02}", is_unattended=True) for n in range(_DOORS)
        ]
        for door in doors:
            door.allowed_groups.set(allowed := rng.sample(groups, 10))
            set_hours(
                station=door, hours={each: rng.choice(_HOURS) for each in allowed}, actor="system"
            )
        doors[0].allowed_groups.add(everyone)
        kinds = rng.choices(list(_KINDS), list(_KINDS.values()), k=_ENTRIES)
        cursor.executemany(
            "INSERT INTO stations_stationevent (id, station_id, kind, person_id, created_at, "
            "is_confirmed, reason, actor_name) VALUES (%s, %s, %s, %s, %s, TRUE, '', '')",
            [
                (
                    uuid.uuid4().hex,
                    (doors[0] if number % 3 == 0 else rng.choice(doors)).pk.hex,
                    kind,
                    rng.choice(people).pk.hex if "unlock" in kind else None,
                    now - timedelta(_DAYS) * (1 - number / _ENTRIES),
                )
                for number, kind in enumerate(kinds)
            ],
        )


if __name__ == "__main__":
    from webapp.cli.site import open_database

    os.environ["DJANGO_SETTINGS_MODULE"] = "webapp.settings"
    open_database()
    _fill()
