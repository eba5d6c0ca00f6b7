from typing import Any

import django.core.validators
from django.db import migrations, models


def switch_off(apps: Any, schema_editor: Any) -> None:
    """Leave it to an admin to switch this on, since an upgrade must delete nothing."""
    sites = apps.get_model("core", "SiteRecord").objects.using(schema_editor.connection.alias)
    sites.update(leaver_days=None)


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0007_note_the_last_erasure"),
    ]

    operations = [
        migrations.AddField(
            model_name="siterecord",
            name="leaver_days",
            field=models.PositiveSmallIntegerField(
                blank=True,
                default=90,
                help_text="From a person's last valid day or their suspension. Leave it empty to go by the last contact alone.",
                null=True,
                validators=[django.core.validators.MaxValueValidator(3650)],
                verbose_name="days to keep biometrics after access ends",
            ),
        ),
        migrations.RunPython(switch_off),
    ]
