from typing import Any

from django.db import migrations, models
from django.utils import timezone


def date_suspensions(apps: Any, schema_editor: Any) -> None:
    """Count from today, so that the upgrade brings nobody's deletion near."""
    people = apps.get_model("people", "Person").objects.using(schema_editor.connection.alias)
    people.filter(is_suspended=True).update(suspended_on=timezone.localdate())


class Migration(migrations.Migration):
    dependencies = (("people", "0003_cards_and_pins"),)

    operations = (
        migrations.AddField(
            "person", "suspended_on", models.DateField(db_index=True, editable=False, null=True)
        ),
        migrations.RunPython(date_suspensions, migrations.RunPython.noop),
    )
