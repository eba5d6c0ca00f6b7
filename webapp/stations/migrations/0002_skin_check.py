import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("stations", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="station",
            name="skin_limits",
            field=models.JSONField(default=dict),
        ),
        migrations.CreateModel(
            name="SkinTrial",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("flat_print", "The sheet, flat"),
                            ("wrapped_print", "The sheet, wrapped round an arm"),
                            ("wrist", "Living skin"),
                        ],
                        max_length=20,
                    ),
                ),
                ("bank", models.PositiveIntegerField()),
                ("ratios", models.JSONField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "station",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="skin_trials",
                        to="stations.station",
                    ),
                ),
            ],
        ),
    ]
