from django.db import migrations, models

import webapp.audit.models


class Migration(migrations.Migration):
    dependencies = [
        ("audit", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="event",
            name="action",
            field=models.CharField(choices=webapp.audit.models.action_choices, max_length=30),
        ),
    ]
