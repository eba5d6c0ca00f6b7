from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0006_watch_the_clock"),
    ]

    operations = [
        migrations.AddField(
            model_name="siterecord",
            name="erased_at",
            field=models.DateTimeField(editable=False, null=True),
        ),
    ]
