import uuid

import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("matching", "0004_try_number"),
    ]

    operations = [
        migrations.CreateModel(
            name="PendingErasure",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("names", models.BinaryField(default=b"")),
                ("images", models.BinaryField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="probe",
            name="delete_at",
            field=models.DateTimeField(db_index=True, null=True),
        ),
        # The column stays as it is, and SQLite would copy every frame to alter it.
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterField(
                    model_name="probe",
                    name="created_at",
                    field=models.DateTimeField(db_index=True, default=django.utils.timezone.now),
                ),
            ]
        ),
    ]
