"""Fill the site in CARPUS_DATA_DIR with so many enrolled people, and ten attempts for each.

All share one template, and only a few have samples: this is for timing the database and the pages.
"""

import os
import random
import sys
import uuid
from datetime import timedelta

from django.utils import timezone

from webapp.cli.site import open_database

_NAMES = ("Ada", "Ben", "Cleo", "Dörte", "Émile", "Farid", "Grace", "Hana", "Ivo", "José")


def fill(count: int) -> None:
    from django.db import connection

    from ml.engine.gallery import summarise
    from ml.synthetic import synthetic_frame
    from webapp.attempts.models import Attempt
    from webapp.audit import trail
    from webapp.audit.models import Action
    from webapp.core.database import write_transaction
    from webapp.core.engine import engine
    from webapp.enrolments.models import Enrolment, GalleryChange
    from webapp.people.models import Person
    from webapp.stations.models import Station

    rng, now, version = random.Random(0), timezone.now(), engine().model_version
    summary = summarise([engine().extract(synthetic_frame(99, 0))])
    people, enrolments = [Person() for _ in range(count)], []
    for number, person in enumerate(people):
        person.rename(f"{rng.choice(_NAMES)} {rng.randbytes(4).hex()}", f"E{number}")
        enrolments.append(Enrolment(person=person, side="left", is_active=True, progress="done"))
        enrolments[-1].model_version = version
        enrolments[-1].seal("summary", summary)
    with write_transaction(), connection.cursor() as cursor:
        cursor.execute("PRAGMA cache_size=-1000000")
        Person.objects.bulk_create(people)
        Enrolment.objects.bulk_create(enrolments)
        GalleryChange.objects.create(enrolment_id=enrolments[0].pk)
        trail.record_each(trail.SYSTEM, Action.ENROLLED, ((person, {}) for person in people))
        stations = [Station.objects.create(name=f"Door {number}").pk.hex for number in range(8)]
        model = Attempt.objects.create(kind="verify", progress="done", decision="match", score=9)
        cursor.execute("SELECT * FROM matching_attempt WHERE id = %s", [model.pk.hex])
        columns = [column[0] for column in cursor.description]
        like = dict(zip(columns, cursor.fetchone(), strict=True))
        # The worst case for the dashboard: all of them fall within its two weeks.
        step = timedelta(days=13) / (10 * count)
        decisions = rng.choices(
            ["match", "no_match", "retry", "denied"], [85, 8, 6, 1], k=10 * count
        )
        rows = (
            like
            | {
                "id": uuid.uuid4().hex,
                "created_at": (now - (10 * count - number) * step).replace(tzinfo=None),
                "person_id": rng.choice(people).pk.hex,
                "station_id": rng.choice(stations),
                "decision": decision,
                "reason": "blurred" if decision == "retry" else "",
                "milliseconds": 40,
            }
            for number, decision in enumerate(decisions)
        )
        insert = f"INSERT INTO matching_attempt VALUES ({', '.join(['%s'] * len(columns))})"
        cursor.executemany(insert, [tuple(row.values()) for row in rows])


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "webapp.settings"
    open_database()
    fill(int(sys.argv[1]))
