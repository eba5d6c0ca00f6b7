import django.core.validators
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Receipt",
            fields=[
                ("key_digest", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("request_digest", models.CharField(max_length=64)),
                ("subject", models.CharField(max_length=60)),
                ("created_at", models.DateTimeField(auto_now_add=True, db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="SiteRecord",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key_fingerprint", models.CharField(max_length=64)),
                (
                    "part",
                    models.CharField(
                        choices=[
                            ("wrist", "Wrists"),
                            ("palm", "Palms"),
                            ("hand", "Backs of hands"),
                        ],
                        default="wrist",
                        max_length=5,
                        verbose_name="this site scans",
                    ),
                ),
                (
                    "threshold",
                    models.PositiveSmallIntegerField(
                        choices=[
                            (4, "1 in 10,000"),
                            (5, "1 in 100,000"),
                            (6, "1 in 1,000,000"),
                            (7, "1 in 10,000,000"),
                            (8, "1 in 100,000,000"),
                        ],
                        default=5,
                        verbose_name="false match rate",
                    ),
                ),
                (
                    "probe_days",
                    models.PositiveSmallIntegerField(
                        default=30,
                        validators=[django.core.validators.MaxValueValidator(3650)],
                        verbose_name="days to keep an attempt's frame",
                    ),
                ),
                (
                    "biometric_months",
                    models.PositiveSmallIntegerField(
                        default=36,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(120),
                        ],
                        verbose_name="months to keep biometrics after the last contact",
                    ),
                ),
                ("calibrations", models.JSONField(default=dict)),
            ],
        ),
    ]
