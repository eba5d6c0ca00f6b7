"""Rename a model. Its table stays as it is."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("core", "0001_initial")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterModelTable("Receipt", "core_receipt"),
                migrations.RenameModel("Receipt", "IdempotencyRecord"),
            ]
        )
    ]
