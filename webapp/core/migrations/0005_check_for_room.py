from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0004_tell_a_copy_from_the_real_site"),
    ]

    operations = [
        migrations.CreateModel(
            name="WriteCheck",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("filler", models.BinaryField()),
            ],
        ),
    ]
