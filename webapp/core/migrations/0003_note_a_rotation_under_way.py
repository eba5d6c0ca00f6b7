from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0002_rename_receipt"),
    ]

    operations = [
        migrations.AddField(
            model_name="siterecord",
            name="next_key_fingerprint",
            field=models.CharField(blank=True, max_length=64),
        ),
    ]
