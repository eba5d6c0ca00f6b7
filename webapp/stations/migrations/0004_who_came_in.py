import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("people", "0002_ids_times_and_erasures"),
        ("stations", "0003_removal"),
    ]

    operations = [
        migrations.AddField(
            model_name="stationevent",
            name="person",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="door_events",
                to="people.person",
            ),
        ),
        migrations.AlterField(
            model_name="stationevent",
            name="created_at",
            field=models.DateTimeField(db_index=True, default=django.utils.timezone.now),
        ),
        migrations.AlterField(
            model_name="stationevent",
            name="kind",
            field=models.CharField(
                choices=[
                    ("unlock", "Unlocked on a match"),
                    ("manual_unlock", "Unlocked by hand"),
                    ("refused_capture", "Capture refused"),
                    ("lockdown", "Lockdown started"),
                    ("lockdown_lifted", "Lockdown lifted"),
                ],
                max_length=20,
            ),
        ),
        migrations.AlterField(
            model_name="stationevent",
            name="station",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="events",
                to="stations.station",
            ),
        ),
        migrations.AddIndex(
            model_name="stationevent",
            index=models.Index(
                fields=["station", "created_at"], name="stations_st_station_80ad27_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="stationevent",
            index=models.Index(
                fields=["person", "created_at"], name="stations_st_person__91a48d_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="stationevent",
            index=models.Index(fields=["kind", "created_at"], name="stations_st_kind_761574_idx"),
        ),
    ]
