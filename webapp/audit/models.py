from django.db import models


class Action(models.TextChoices):
    SITE_FOUNDED = "site.founded", "Founded the site"
    SITE_CHANGED = "site.changed", "Changed the site's settings"
    SITE_CALIBRATED = "site.calibrated", "Calibrated the scores"
    SITE_BACKED_UP = "site.backed_up", "Made a backup"
    SITE_RESTORED = "site.restored", "Restored a backup"
    SITE_PROMOTED = "site.promoted", "Made this the real site"
    SITE_MOVED = "site.moved", "Moved the site to PostgreSQL"
    KEY_ROTATED = "site.key_rotated", "Rotated the master key"
    SIGNED_IN = "staff.signed_in", "Signed in"
    SIGNED_OUT = "staff.signed_out", "Signed out"
    SIGN_IN_FAILED = "staff.sign_in_failed", "Failed to sign in"
    STAFF_ADDED = "staff.added", "Added a member of staff"
    STAFF_CHANGED = "staff.changed", "Changed a member of staff"
    STAFF_RESET = "staff.reset", "Reset a sign-in"
    PASSWORD_CHANGED = "staff.password_changed", "Changed their password"
    SECOND_FACTOR_CHANGED = "staff.second_factor_changed", "Changed their second factor"
    SECOND_FACTOR_REQUIRED = (
        "staff.second_factor_required",
        "Set whether a second factor is required",
    )
    PROVIDER_SET_UP = "staff.provider_set_up", "Set up company sign-in"
    PROVIDER_REMOVED = "staff.provider_removed", "Switched company sign-in off"
    COMPANY_STAFF_RESTRICTED = "staff.company_restricted", "Restricted a company account"
    LIMITS_CHANGED = "limits.changed", "Changed the limits of an operator or a key"
    API_KEY_CREATED = "api_key.created", "Created an API key"
    API_KEY_REVOKED = "api_key.revoked", "Revoked an API key"
    PERSON_ADDED = "person.added", "Added a person"
    PERSON_CHANGED = "person.changed", "Changed a name or ID"
    ACCESS_CHANGED = "person.access_changed", "Changed a person's access"
    CARD_CHANGED = "person.card_changed", "Changed a person's card"
    PIN_CHANGED = "person.pin_changed", "Changed a person's PIN"
    PIN_BLOCKED = "person.pin_blocked", "Blocked a PIN after too many wrong ones"
    EXEMPTION_CHANGED = "person.exemption_changed", "Changed whether card and PIN are enough"
    PERSON_ERASED = "person.erased", "Erased a person"
    PERSON_EXPORTED = "person.exported", "Exported all about a person"
    PEOPLE_IMPORTED = "person.imported", "Imported people"
    TRIES_RESET = "person.tries_reset", "Allowed tries again"
    BIOMETRICS_EXPIRED = "person.expired", "Deleted biometrics after their time"
    CONSENT_GIVEN = "consent.given", "Recorded consent"
    CONSENT_WITHDRAWN = "consent.withdrawn", "Recorded a withdrawal, and erased the person"
    CONSENT_TEXT_ADDED = "consent.text_added", "Changed the consent text"
    GROUP_ADDED = "group.added", "Added a group"
    GROUP_REMOVED = "group.removed", "Removed a group"
    ENROLLED = "enrolment.added", "Enrolled a person"
    ENROLMENT_REMOVED = "enrolment.removed", "Removed an enrolment"
    DUPLICATE_STOPPED = "duplicate.stopped", "Was stopped from enrolling a duplicate"
    DUPLICATE_DISMISSED = "duplicate.dismissed", "Dismissed a duplicate"
    ALERT_DISMISSED = "alert.dismissed", "Dismissed an alert about a station"
    IMAGE_VIEWED = "image.viewed", "Viewed a biometric image"
    PREVIEW_WATCHED = "image.preview_watched", "Opened a station's preview"
    ATTEMPT_FLAGGED = "attempt.flagged", "Changed an attempt's flag"
    FRAME_DELETED = "attempt.frame_deleted", "Deleted an attempt's frame"
    IDENTIFY_SLOWED = "attempt.slowed", "Slowed down a run of failed identifies"
    LOG_EXPORTED = "log.exported", "Exported a log"
    DOOR_LOG_EXPORTED = "log.doors_exported", "Exported the door log"
    DAILY_TIMES_EXPORTED = "log.daily_times_exported", "Exported first in and last out"
    STATION_ADDED = "station.added", "Added a station"
    STATION_CHANGED = "station.changed", "Changed a station"
    STATION_CALIBRATED = "station.calibrated", "Calibrated a station's LEDs"
    SKIN_CHECK_CHANGED = "station.skin_check_changed", "Switched a skin check on or off"
    FACTORS_CHANGED = "station.factors_changed", "Changed what a door asks for"
    CODE_ISSUED = "station.code_issued", "Issued a pairing code"
    STATION_PAIRED = "station.paired", "Paired"
    STATION_REVOKED = "station.revoked", "Revoked a station"
    STATION_REMOVED = "station.removed", "Removed a station"
    KIOSK_LINKED = "station.kiosk_linked", "Issued a kiosk link"
    UNLOCK_ORDERED = "station.unlock_ordered", "Ordered a door to unlock"
    UNLOCKED_BY_HAND = "station.unlocked", "Unlocked a door by hand"
    HOURS_CHANGED = "station.hours_changed", "Changed a group's hours at a station"
    HOLIDAY_ADDED = "holiday.added", "Added a holiday"
    HOLIDAY_REMOVED = "holiday.removed", "Removed a holiday"
    HOLD_OPEN_ORDERED = "station.hold_open_ordered", "Ordered a door to be held open"
    HOLD_OPEN_ENDED = "station.hold_open_ended", "Stopped holding a door open"
    DOOR_TAKEN = "station.taken", "Took over an unattended door"
    LOCKDOWN_STARTED = "lockdown.started", "Started a lockdown"
    LOCKDOWN_LIFTED = "lockdown.lifted", "Lifted a lockdown"
    WEBHOOK_ADDED = "webhook.added", "Added a webhook"
    WEBHOOK_REMOVED = "webhook.removed", "Removed a webhook"
    WEBHOOK_RETRIED = "webhook.retried", "Sent a webhook's failed deliveries again"
    RECIPIENT_ADDED = "recipient.added", "Added a recipient of alerts"
    RECIPIENT_REMOVED = "recipient.removed", "Removed a recipient of alerts"
    LAB_ADDED = "lab.added", "Added to the lab"
    LAB_RAN = "lab.ran", "Ran a method in the lab"
    LAB_REMOVED = "lab.removed", "Removed from the lab"
    STUDY_DOWNLOADED = "lab.study_downloaded", "Downloaded a study"
    SUBJECT_WITHDREW = "lab.subject_withdrew", "Recorded a withdrawal from a study"


def action_choices() -> list[tuple[str, str]]:
    """List the actions. As a function, it spares each new one a migration."""
    return [(action.value, action.label) for action in Action]


class Event(models.Model):
    """One entry of the audit log.

    `actor` and `subject` are references, and `details` holds ids and settings: never a name.
    """

    sequence = models.BigIntegerField(primary_key=True)
    created_at = models.DateTimeField(db_index=True)
    actor = models.CharField(max_length=60)
    action = models.CharField(max_length=30, choices=action_choices)
    subject = models.CharField(max_length=60, blank=True)
    details = models.JSONField(default=dict)
    mac = models.CharField(max_length=64)

    class Meta:
        ordering = ("-sequence",)
        indexes = tuple(
            models.Index(fields=[column, "sequence"]) for column in ("actor", "action", "subject")
        )

    def __str__(self) -> str:
        return f"event {self.sequence}"
