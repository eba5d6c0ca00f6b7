from typing import Any

from django.db import migrations, models


def keep_unlocking(apps: Any, schema_editor: Any) -> None:
    """Let the operators who could unlock any door go on doing so."""
    for name in ("Staff", "ApiKey"):
        rows = apps.get_model("accounts", name).objects.using(schema_editor.connection.alias)
        rows.filter(role="operator").update(has_every_door=True)


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0002_session_salt"),
    ]

    operations = [
        migrations.AddField(
            model_name="apikey",
            name="door_ids",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name="apikey",
            name="expires_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="apikey",
            name="group_ids",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name="apikey",
            name="has_every_door",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="apikey",
            name="station_ids",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name="staff",
            name="door_ids",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name="staff",
            name="group_ids",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name="staff",
            name="has_every_door",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="staff",
            name="station_ids",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AlterField(
            model_name="apikey",
            name="role",
            field=models.CharField(
                choices=[
                    ("admin", "Admin"),
                    ("operator", "Operator"),
                    ("auditor", "Auditor"),
                    ("recogniser", "Recogniser"),
                ],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="staff",
            name="role",
            field=models.CharField(
                choices=[
                    ("admin", "Admin"),
                    ("operator", "Operator"),
                    ("auditor", "Auditor"),
                    ("recogniser", "Recogniser"),
                ],
                max_length=10,
            ),
        ),
        migrations.RunPython(keep_unlocking, migrations.RunPython.noop),
    ]
