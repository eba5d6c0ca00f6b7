from typing import Any

from django.db import migrations, models
from django.db.models import Q


def keep_doors_working(apps: Any, schema_editor: Any) -> None:
    """Let the doors that exist go on opening to the wrist alone, also one that is switched off."""
    stations = apps.get_model("stations", "Station").objects.using(schema_editor.connection.alias)
    stations.filter(Q(is_unattended=True) | Q(reported__has_relay=True)).update(
        asks_for="inherited"
    )


class Migration(migrations.Migration):
    dependencies = [
        ("stations", "0005_door_events_and_holds"),
    ]

    operations = [
        migrations.AddField(
            model_name="station",
            name="asks_for",
            field=models.CharField(
                choices=[
                    ("default", "The wrist and a card or PIN, unless the skin check is on"),
                    ("wrist_and_card_or_pin", "The wrist and a card or PIN, always"),
                    ("wrist_alone", "The wrist alone, even if a print could open it"),
                    ("inherited", "The wrist alone, as before the upgrade"),
                ],
                default="default",
                max_length=30,
            ),
        ),
        migrations.RunPython(keep_doors_working, migrations.RunPython.noop),
        migrations.AlterField(
            model_name="stationevent",
            name="kind",
            field=models.CharField(
                choices=[
                    ("unlock", "Unlocked on a match"),
                    ("manual_unlock", "Unlocked by hand"),
                    ("card_and_pin", "Unlocked on card and PIN"),
                    ("refused_entry", "Entry refused"),
                    ("no_answer", "No answer from the controller"),
                    ("refused_capture", "Capture refused"),
                    ("lockdown", "Lockdown started"),
                    ("lockdown_lifted", "Lockdown lifted"),
                    ("timed_unlock", "Unlocked until a time"),
                    ("hold_ended", "No longer held open"),
                    ("forced", "Forced open"),
                    ("held_open", "Held open too long"),
                    ("closed", "Shut again"),
                    ("exit", "Exit button pressed"),
                    ("fire", "Fire alarm"),
                    ("fire_ended", "Fire alarm over"),
                    ("outage", "Server out of reach"),
                ],
                max_length=20,
            ),
        ),
    ]
