from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("stations", "0002_skin_check"),
    ]

    operations = [
        migrations.AddField(
            model_name="station",
            name="is_removed",
            field=models.BooleanField(default=False),
        ),
    ]
