import django.core.validators
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0003_limits"),
    ]

    operations = [
        migrations.CreateModel(
            name="SignInSettings",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("requires_second_factor", models.BooleanField(default=False)),
                ("issuer", models.CharField(max_length=500)),
                ("client_id", models.CharField(max_length=191, verbose_name="client ID")),
                ("sealed_secret", models.BinaryField(default=b"")),
                ("scopes", models.CharField(blank=True, default="profile email", max_length=500)),
                (
                    "roles_claim",
                    models.CharField(
                        default="roles", max_length=200, verbose_name="claim with the roles"
                    ),
                ),
                (
                    "admin_values",
                    models.TextField(
                        blank=True, max_length=2000, verbose_name="values that make an admin"
                    ),
                ),
                (
                    "operator_values",
                    models.TextField(
                        blank=True, max_length=2000, verbose_name="values that make an operator"
                    ),
                ),
                (
                    "auditor_values",
                    models.TextField(
                        blank=True, max_length=2000, verbose_name="values that make an auditor"
                    ),
                ),
                (
                    "session_hours",
                    models.PositiveSmallIntegerField(
                        default=8,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(12),
                        ],
                        verbose_name="hours until they must sign in again",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="staff",
            name="company_id",
            field=models.CharField(
                blank=True, editable=False, max_length=64, null=True, unique=True
            ),
        ),
    ]
