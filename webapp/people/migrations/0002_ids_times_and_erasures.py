import uuid
from typing import Any

from django.db import migrations, models

from webapp.people.models import fold_id


def fold_stored_ids(apps: Any, schema_editor: Any) -> None:
    people = apps.get_model("people", "Person").objects.using(schema_editor.connection.alias)
    with schema_editor.connection.cursor() as cursor:
        cursor.executemany(
            "UPDATE people_person SET folded_id = %s WHERE external_id = %s",
            [(fold_id(each), each) for each in people.values_list("external_id", flat=True)],
        )


class Migration(migrations.Migration):
    dependencies = [
        ("people", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="ErasedId",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("digest", models.BinaryField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="person",
            name="folded_id",
            field=models.TextField(db_index=True, default="", editable=False),
        ),
        migrations.AddField(
            model_name="person",
            name="valid_from_time",
            field=models.TimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="person",
            name="valid_until_time",
            field=models.TimeField(blank=True, null=True),
        ),
        migrations.RunPython(fold_stored_ids, migrations.RunPython.noop),
    ]
