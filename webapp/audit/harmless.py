"""The audit actions that a restore may lose, since that lets nobody back in.

Every other action must be repeated in `backups/replay.py`, and is refused while the ledger cannot
take it.
"""

from webapp.audit.models import Action

# These add a row with a counted id. A restored site may give the same id to another row.
ADDS_NUMBERED_ROW = frozenset({Action.API_KEY_CREATED, Action.GROUP_ADDED, Action.STAFF_ADDED})

HARMLESS = ADDS_NUMBERED_ROW | {
    # These only add or allow something.
    Action.CONSENT_GIVEN,
    Action.CONSENT_TEXT_ADDED,
    Action.LAB_ADDED,
    Action.PERSON_ADDED,
    Action.RECIPIENT_ADDED,
    Action.SITE_FOUNDED,
    Action.STATION_ADDED,
    Action.TRIES_RESET,
    Action.WEBHOOK_ADDED,
    # These only record that something was seen or done.
    Action.DAILY_TIMES_EXPORTED,
    Action.DOOR_LOG_EXPORTED,
    Action.DUPLICATE_STOPPED,
    Action.IDENTIFY_SLOWED,
    Action.IMAGE_VIEWED,
    Action.LAB_RAN,
    Action.LOG_EXPORTED,
    Action.PERSON_EXPORTED,
    Action.PREVIEW_WATCHED,
    Action.SIGN_IN_FAILED,
    Action.SIGNED_IN,
    Action.SITE_BACKED_UP,
    Action.SITE_MOVED,
    Action.SITE_PROMOTED,
    Action.SITE_RESTORED,
    Action.STUDY_DOWNLOADED,
    Action.UNLOCK_ORDERED,
    Action.UNLOCKED_BY_HAND,
    Action.WEBHOOK_RETRIED,
    # These change nobody's access.
    Action.ALERT_DISMISSED,
    Action.ATTEMPT_FLAGGED,
    Action.DUPLICATE_DISMISSED,
    Action.STATION_CALIBRATED,
    # An import audits each change of access by itself.
    Action.PEOPLE_IMPORTED,
    # A restored site has a new key, and no sessions.
    Action.KEY_ROTATED,
    Action.SIGNED_OUT,
    # A restore frees every station, and holds no door open.
    Action.DOOR_TAKEN,
    Action.HOLD_OPEN_ENDED,
    Action.HOLD_OPEN_ORDERED,
}
