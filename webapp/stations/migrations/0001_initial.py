import uuid

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("people", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Station",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("name", models.CharField(max_length=100, unique=True)),
                ("credential_digest", models.CharField(blank=True, db_index=True, max_length=64)),
                ("pairing_digest", models.CharField(blank=True, db_index=True, max_length=64)),
                ("pairing_expires_at", models.DateTimeField(null=True)),
                ("channel", models.CharField(blank=True, max_length=200)),
                ("seen_at", models.DateTimeField(null=True)),
                ("reported", models.JSONField(default=dict)),
                ("is_unattended", models.BooleanField(default=False, verbose_name="unattended")),
                ("bank", models.PositiveIntegerField(default=0)),
                ("kiosk_digest", models.CharField(blank=True, db_index=True, max_length=64)),
                ("holder", models.CharField(blank=True, max_length=64)),
                ("holder_name", models.CharField(blank=True, max_length=200)),
                ("held_until", models.DateTimeField(null=True)),
                (
                    "allowed_groups",
                    models.ManyToManyField(blank=True, related_name="stations", to="people.group"),
                ),
            ],
            options={
                "ordering": ("name",),
            },
        ),
        migrations.CreateModel(
            name="Capture",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("requested_at", models.DateTimeField(auto_now_add=True)),
                ("is_answered", models.BooleanField(default=False)),
                ("sealed_frame", models.BinaryField(default=b"")),
                ("failure", models.TextField(blank=True)),
                (
                    "station",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="stations.station"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="StationEvent",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("unlock", "Unlocked on a match"),
                            ("manual_unlock", "Unlocked by hand"),
                            ("refused_capture", "Capture refused"),
                        ],
                        max_length=20,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("actor_name", models.CharField(blank=True, max_length=200)),
                ("is_confirmed", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now_add=True, db_index=True)),
                (
                    "station",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="events",
                        to="stations.station",
                    ),
                ),
            ],
            options={
                "ordering": ("-created_at",),
            },
        ),
    ]
