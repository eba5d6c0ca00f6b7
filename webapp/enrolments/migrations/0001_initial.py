"""Take over four models from the app labelled `matching`. Their tables stay as they are."""

import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("matching", "0001_initial")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.CreateModel(
                    name="GalleryChange",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        ("enrolment_id", models.UUIDField()),
                    ],
                    options={"db_table": "matching_gallerychange"},
                ),
                migrations.CreateModel(
                    name="Duplicate",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        (
                            "side",
                            models.CharField(
                                choices=[("left", "Left"), ("right", "Right")], max_length=5
                            ),
                        ),
                        ("score", models.FloatField()),
                        ("enrolled_by", models.CharField(max_length=200)),
                        ("created_at", models.DateTimeField(auto_now=True)),
                        (
                            "holder",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to="people.person",
                            ),
                        ),
                        (
                            "person",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="duplicates",
                                to="people.person",
                            ),
                        ),
                    ],
                    options={
                        "db_table": "matching_duplicate",
                        "ordering": ("-created_at",),
                    },
                ),
                migrations.CreateModel(
                    name="Enrolment",
                    fields=[
                        (
                            "id",
                            models.UUIDField(
                                default=uuid.uuid4,
                                editable=False,
                                primary_key=True,
                                serialize=False,
                            ),
                        ),
                        ("created_at", models.DateTimeField(auto_now_add=True, db_index=True)),
                        (
                            "progress",
                            models.CharField(
                                choices=[
                                    ("queued", "Queued"),
                                    ("running", "Running"),
                                    ("done", "Done"),
                                ],
                                db_index=True,
                                default="queued",
                                max_length=7,
                            ),
                        ),
                        ("touched_at", models.DateTimeField(default=django.utils.timezone.now)),
                        ("tries", models.PositiveSmallIntegerField(default=0)),
                        ("reason", models.CharField(blank=True, max_length=30)),
                        ("advice", models.TextField(blank=True)),
                        (
                            "side",
                            models.CharField(
                                choices=[("left", "Left"), ("right", "Right")], max_length=5
                            ),
                        ),
                        ("actor", models.CharField(max_length=60)),
                        ("enrolled_by", models.CharField(max_length=200)),
                        ("is_active", models.BooleanField(default=False)),
                        ("model_version", models.CharField(blank=True, max_length=12)),
                        ("summary", models.BinaryField(default=b"")),
                        (
                            "person",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="enrolments",
                                to="people.person",
                            ),
                        ),
                    ],
                    options={"db_table": "matching_enrolment"},
                ),
                migrations.CreateModel(
                    name="Sample",
                    fields=[
                        (
                            "id",
                            models.UUIDField(
                                default=uuid.uuid4,
                                editable=False,
                                primary_key=True,
                                serialize=False,
                            ),
                        ),
                        ("created_at", models.DateTimeField(auto_now_add=True, db_index=True)),
                        (
                            "progress",
                            models.CharField(
                                choices=[
                                    ("queued", "Queued"),
                                    ("running", "Running"),
                                    ("done", "Done"),
                                ],
                                db_index=True,
                                default="queued",
                                max_length=7,
                            ),
                        ),
                        ("touched_at", models.DateTimeField(default=django.utils.timezone.now)),
                        ("tries", models.PositiveSmallIntegerField(default=0)),
                        ("reason", models.CharField(blank=True, max_length=30)),
                        ("advice", models.TextField(blank=True)),
                        ("quality", models.PositiveSmallIntegerField(default=0)),
                        ("template_format", models.PositiveSmallIntegerField(default=0)),
                        ("model_version", models.CharField(blank=True, max_length=12)),
                        ("template", models.BinaryField(default=b"")),
                        ("image", models.BinaryField()),
                        (
                            "enrolment",
                            models.ForeignKey(
                                null=True,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="samples",
                                to="enrolments.enrolment",
                            ),
                        ),
                        (
                            "person",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="samples",
                                to="people.person",
                            ),
                        ),
                    ],
                    options={
                        "db_table": "matching_sample",
                        "ordering": ("created_at",),
                    },
                ),
                migrations.AddIndex(
                    model_name="enrolment",
                    index=models.Index(
                        fields=["model_version", "is_active"], name="matching_en_model_v_5abeed_idx"
                    ),
                ),
                migrations.AddIndex(
                    model_name="enrolment",
                    index=models.Index(fields=["reason"], name="matching_en_reason_717dd4_idx"),
                ),
                migrations.AddConstraint(
                    model_name="enrolment",
                    constraint=models.UniqueConstraint(
                        condition=models.Q(("is_active", True)),
                        fields=("person", "side"),
                        name="one_per_side",
                    ),
                ),
            ]
        )
    ]
