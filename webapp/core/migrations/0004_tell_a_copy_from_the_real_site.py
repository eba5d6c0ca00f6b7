from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0003_note_a_rotation_under_way"),
    ]

    operations = [
        migrations.AddField(
            model_name="siterecord",
            name="is_copy",
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.AddField(
            model_name="siterecord",
            name="replayed_up_to",
            field=models.JSONField(default=dict),
        ),
    ]
