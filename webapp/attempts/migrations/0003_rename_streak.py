"""Rename a model. Its table stays as it is."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("matching", "0002_hand_over_enrolments")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterModelTable("Streak", "matching_streak"),
                migrations.RenameModel("Streak", "MissStreak"),
            ]
        )
    ]
