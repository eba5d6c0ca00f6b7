from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("enrolments", "0002_replacements"),
    ]

    operations = [
        migrations.AddField(
            model_name="enrolment",
            name="is_vouched_for",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="replacement",
            name="is_added_side",
            field=models.BooleanField(default=False),
        ),
    ]
