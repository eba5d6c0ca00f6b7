import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("enrolments", "0001_initial"),
        ("people", "0002_ids_times_and_erasures"),
    ]

    operations = [
        migrations.AddField(
            model_name="enrolment",
            name="file_names",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="enrolment",
            name="may_replace",
            field=models.BooleanField(default=False),
        ),
        migrations.CreateModel(
            name="Replacement",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "side",
                    models.CharField(choices=[("left", "Left"), ("right", "Right")], max_length=5),
                ),
                ("enrolled_by", models.CharField(max_length=200)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="replacements",
                        to="people.person",
                    ),
                ),
            ],
            options={
                "ordering": ("-pk",),
            },
        ),
    ]
