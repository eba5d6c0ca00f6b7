from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Event",
            fields=[
                ("sequence", models.BigIntegerField(primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(db_index=True)),
                ("actor", models.CharField(max_length=60)),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("site.founded", "Founded the site"),
                            ("site.changed", "Changed the site's settings"),
                            ("site.calibrated", "Calibrated the scores"),
                            ("site.backed_up", "Made a backup"),
                            ("site.restored", "Restored a backup"),
                            ("site.moved", "Moved the site to PostgreSQL"),
                            ("site.key_rotated", "Rotated the master key"),
                            ("staff.signed_in", "Signed in"),
                            ("staff.signed_out", "Signed out"),
                            ("staff.sign_in_failed", "Failed to sign in"),
                            ("staff.added", "Added a member of staff"),
                            ("staff.changed", "Changed a member of staff"),
                            ("staff.reset", "Reset a sign-in"),
                            ("staff.password_changed", "Changed their password"),
                            ("staff.second_factor_changed", "Changed their second factor"),
                            ("api_key.created", "Created an API key"),
                            ("api_key.revoked", "Revoked an API key"),
                            ("person.added", "Added a person"),
                            ("person.changed", "Changed a name or ID"),
                            ("person.access_changed", "Changed a person's access"),
                            ("person.erased", "Erased a person"),
                            ("person.exported", "Exported all about a person"),
                            ("person.imported", "Imported people"),
                            ("person.tries_reset", "Allowed tries again"),
                            ("person.expired", "Deleted biometrics after their time"),
                            ("consent.given", "Recorded consent"),
                            ("consent.withdrawn", "Recorded a withdrawal, and erased the person"),
                            ("consent.text_added", "Changed the consent text"),
                            ("group.added", "Added a group"),
                            ("group.removed", "Removed a group"),
                            ("enrolment.added", "Enrolled a person"),
                            ("enrolment.removed", "Removed an enrolment"),
                            ("duplicate.stopped", "Was stopped from enrolling a duplicate"),
                            ("duplicate.dismissed", "Dismissed a duplicate"),
                            ("image.viewed", "Viewed a biometric image"),
                            ("image.preview_watched", "Opened a station's preview"),
                            ("attempt.flagged", "Changed an attempt's flag"),
                            ("attempt.slowed", "Slowed down a run of failed identifies"),
                            ("log.exported", "Exported a log"),
                            ("station.added", "Added a station"),
                            ("station.changed", "Changed a station"),
                            ("station.calibrated", "Calibrated a station's LEDs"),
                            ("station.code_issued", "Issued a pairing code"),
                            ("station.paired", "Paired"),
                            ("station.revoked", "Revoked a station"),
                            ("station.kiosk_linked", "Issued a kiosk link"),
                            ("station.unlocked", "Unlocked a door by hand"),
                            ("webhook.added", "Added a webhook"),
                            ("webhook.removed", "Removed a webhook"),
                            ("webhook.retried", "Sent a webhook's failed deliveries again"),
                            ("lab.added", "Added to the lab"),
                            ("lab.ran", "Ran a method in the lab"),
                            ("lab.removed", "Removed from the lab"),
                        ],
                        max_length=30,
                    ),
                ),
                ("subject", models.CharField(blank=True, max_length=60)),
                ("details", models.JSONField(default=dict)),
                ("mac", models.CharField(max_length=64)),
            ],
            options={
                "ordering": ("-sequence",),
                "indexes": [
                    models.Index(fields=["actor", "sequence"], name="audit_event_actor_64bb08_idx"),
                    models.Index(
                        fields=["action", "sequence"], name="audit_event_action_1deadf_idx"
                    ),
                    models.Index(
                        fields=["subject", "sequence"], name="audit_event_subject_2bebe5_idx"
                    ),
                ],
            },
        ),
    ]
