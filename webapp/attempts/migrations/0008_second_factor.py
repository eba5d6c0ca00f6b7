from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("matching", "0007_name_who_came_in"),
    ]

    operations = [
        migrations.AddField(
            model_name="attempt",
            name="second_factor",
            field=models.CharField(
                blank=True, choices=[("card", "card"), ("pin", "PIN")], max_length=4
            ),
        ),
        migrations.AddField(
            model_name="probe",
            name="pin_digest",
            field=models.BinaryField(default=b""),
        ),
    ]
