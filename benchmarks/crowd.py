"""Add so many people to the site in CARPUS_DATA_DIR, each enrolled with three templates.

They share twenty synthetic wrists, which costs a search as much as if each had their own.
"""

import os
import sys
from contextlib import suppress

from webapp.cli.site import open_database

_WRISTS = 20


def add_crowd(count: int) -> None:
    from ml.engine.template import FORMAT_VERSION
    from ml.errors import PoorFrameError
    from ml.synthetic import synthetic_frame
    from webapp.core.database import write_transaction
    from webapp.core.engine import engine
    from webapp.enrolments.models import Enrolment
    from webapp.enrolments.samples import new_sample
    from webapp.enrolments.search import publish_to_index
    from webapp.people.models import Person

    wrists = []
    for wrist in range(3000, 3000 + _WRISTS):
        with suppress(PoorFrameError):
            wrists.append([engine().extract(synthetic_frame(wrist, n)) for n in range(3)])
    with write_transaction():
        for number in range(count):
            person, templates = Person(), wrists[number % len(wrists)]
            person.rename(f"Person {number}", f"C{number}")
            person.save()
            enrolment = Enrolment.objects.create(
                person=person, side="left", is_active=True, progress="done"
            )
            for template in templates:
                sample = new_sample(person, b"")
                sample.enrolment, sample.template_format = enrolment, FORMAT_VERSION
                sample.model_version = template.model_version
                sample.seal("template", template.to_bytes())
                sample.save(force_insert=True)
            publish_to_index(enrolment, templates)


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "webapp.settings"
    open_database()
    add_crowd(int(sys.argv[1]))
