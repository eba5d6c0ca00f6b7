from typing import Any

from django.db import migrations
from django.db.models import OuterRef, Subquery


def name_who_came_in(apps: Any, schema_editor: Any) -> None:
    """Copy each unlock's person from its attempt, which has the same id."""
    alias = schema_editor.connection.alias
    attempt = apps.get_model("matching", "Attempt").objects.filter(pk=OuterRef("pk"))
    unlocks = apps.get_model("stations", "StationEvent").objects.using(alias).filter(kind="unlock")
    unlocks.update(person=Subquery(attempt.values("person")))


class Migration(migrations.Migration):
    dependencies = [
        ("matching", "0006_window_check"),
        ("stations", "0004_who_came_in"),
    ]

    operations = [migrations.RunPython(name_who_came_in, migrations.RunPython.noop)]
