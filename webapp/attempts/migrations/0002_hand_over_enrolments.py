"""Hand four models over to the app `enrolments`. Their tables stay as they are."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("matching", "0001_initial"), ("enrolments", "0001_initial")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterField(
                    model_name="attempt",
                    name="reference",
                    field=models.ForeignKey(
                        null=True, on_delete=models.SET_NULL, to="enrolments.sample"
                    ),
                ),
                migrations.DeleteModel("Sample"),
                migrations.DeleteModel("Enrolment"),
                migrations.DeleteModel("Duplicate"),
                migrations.DeleteModel("GalleryChange"),
            ]
        )
    ]
