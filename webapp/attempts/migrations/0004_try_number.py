from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("matching", "0003_rename_streak"),
    ]

    operations = [
        migrations.AddField(
            model_name="attempt",
            name="try_number",
            field=models.PositiveSmallIntegerField(null=True),
        ),
    ]
