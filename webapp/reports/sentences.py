"""Tell the audit log's events in sentences.

A new action needs a line in `_WHAT`, and a new detail one in `_DETAILS`. To have a change shown as
old beside new, record the old values under `before`, with the same keys.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.utils.dateparse import parse_date

from webapp.audit.models import Action, Event
from webapp.core.models import SiteRecord
from webapp.people.validity import spell_limit
from webapp.reports.names import names_of
from webapp.stations.models import Station

# `{}` stands for the event's subject.
_WHAT: dict[str, str] = {
    Action.SITE_FOUNDED: "founded the site",
    Action.SITE_CHANGED: "changed the site's settings",
    Action.SITE_CALIBRATED: "calibrated the scores",
    Action.SITE_BACKED_UP: "made a backup",
    Action.SITE_RESTORED: "restored a backup",
    Action.SITE_MOVED: "moved the site to PostgreSQL",
    Action.SITE_PROMOTED: "made this the real site",
    Action.KEY_ROTATED: "rotated the master key",
    Action.SIGNED_IN: "signed in",
    Action.SIGNED_OUT: "signed out",
    Action.SIGN_IN_FAILED: "failed to sign in as {}",
    Action.STAFF_ADDED: "added {} to the staff",
    Action.STAFF_CHANGED: "changed the account of {}",
    Action.STAFF_RESET: "reset the sign-in of {}",
    Action.PASSWORD_CHANGED: "changed their password",
    Action.SECOND_FACTOR_CHANGED: "changed their second factor",
    Action.SECOND_FACTOR_REQUIRED: "set whether local staff must have a second factor",
    Action.PROVIDER_SET_UP: "set up company sign-in",
    Action.PROVIDER_REMOVED: "switched company sign-in off",
    Action.COMPANY_STAFF_RESTRICTED: "restricted a company account, which a restore will not undo",
    Action.LIMITS_CHANGED: "set the limits of {}",
    Action.API_KEY_CREATED: "created {}",
    Action.API_KEY_REVOKED: "revoked {}",
    Action.PERSON_ADDED: "added {}",
    Action.PERSON_CHANGED: "renamed {}",
    Action.ACCESS_CHANGED: "set the access of {}",
    Action.CARD_CHANGED: "changed the card of {}",
    Action.PIN_CHANGED: "changed the PIN of {}",
    Action.PIN_BLOCKED: "blocked the PIN of {} after too many wrong ones",
    Action.EXEMPTION_CHANGED: "set what opens a door for {}",
    Action.PERSON_ERASED: "erased {}",
    Action.PERSON_EXPORTED: "exported all about {}",
    Action.PEOPLE_IMPORTED: "imported a file of people",
    Action.TRIES_RESET: "allowed {} to try again",
    Action.BIOMETRICS_EXPIRED: "deleted the biometrics of {}, whose time was up",
    Action.CONSENT_GIVEN: "recorded the consent of {}",
    Action.CONSENT_WITHDRAWN: "erased {}, who withdrew their consent",
    Action.CONSENT_TEXT_ADDED: "changed the consent text",
    Action.GROUP_ADDED: "added the group {}",
    Action.GROUP_REMOVED: "removed the group {}",
    Action.ENROLLED: "enrolled {}",
    Action.ENROLMENT_REMOVED: "removed an enrolment of {}",
    Action.DUPLICATE_STOPPED: "was stopped from enrolling {} with someone else's veins",
    Action.DUPLICATE_DISMISSED: "dismissed an alert about {}",
    Action.ALERT_DISMISSED: "dismissed an alert about {}",
    Action.IMAGE_VIEWED: "viewed an image of {}",
    Action.PREVIEW_WATCHED: "opened the preview of {}",
    Action.ATTEMPT_FLAGGED: "reviewed {}",
    Action.FRAME_DELETED: "deleted the frame of {}",
    Action.IDENTIFY_SLOWED: "slowed down {} after a run of failed identifies",
    Action.LOG_EXPORTED: "exported the match log",
    Action.DOOR_LOG_EXPORTED: "exported the door log",
    Action.DAILY_TIMES_EXPORTED: "exported first in and last out",
    Action.STATION_ADDED: "added the station {}",
    Action.STATION_CHANGED: "changed the settings of {}",
    Action.STATION_CALIBRATED: "calibrated the LEDs of {}",
    Action.SKIN_CHECK_CHANGED: "set the skin check of {}",
    Action.FACTORS_CHANGED: "chose what {} asks for",
    Action.CODE_ISSUED: "issued a pairing code for {}",
    Action.STATION_PAIRED: "was paired",
    Action.STATION_REVOKED: "revoked {}",
    Action.STATION_REMOVED: "removed {}",
    Action.KIOSK_LINKED: "issued a kiosk link for {}",
    Action.UNLOCK_ORDERED: "ordered {} to unlock",
    Action.UNLOCKED_BY_HAND: "unlocked {} by hand",
    Action.HOURS_CHANGED: "set hours at {}",
    Action.HOLIDAY_ADDED: "added a holiday",
    Action.HOLIDAY_REMOVED: "removed a holiday",
    Action.HOLD_OPEN_ORDERED: "ordered {} to be held open",
    Action.HOLD_OPEN_ENDED: "stopped holding {} open",
    Action.DOOR_TAKEN: "took over {}",
    Action.LOCKDOWN_STARTED: "locked down {}",
    Action.LOCKDOWN_LIFTED: "lifted the lockdown of {}",
    Action.WEBHOOK_ADDED: "added {}",
    Action.WEBHOOK_REMOVED: "removed {}",
    Action.WEBHOOK_RETRIED: "sent the failed deliveries of {} again",
    Action.RECIPIENT_ADDED: "had alerts sent to {}",
    Action.RECIPIENT_REMOVED: "stopped the alerts to {}",
    Action.LAB_ADDED: "added {} to the lab",
    Action.LAB_RAN: "started {} in the lab",
    Action.LAB_REMOVED: "removed {} from the lab",
    Action.STUDY_DOWNLOADED: "downloaded {}",
    Action.SUBJECT_WITHDREW: "deleted the images of {}, who withdrew",
}


def _plain(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(_plain, value)) or "none"
    if isinstance(value, float):
        return f"{value:.3g}"
    return "none" if value in (None, "") else str(value)


def _time(text: str | None) -> str:
    return spell_limit(parse_date(text) or datetime.fromisoformat(text)) if text else "no limit"


# A detail's label, and how its value is spelt.
_DETAILS: dict[str, tuple[str, Callable[[Any], str]]] = {
    "asks_for": ("Asks for", lambda value: f"“{Station.Factors(value).label}”"),
    "attempt": ("From", _plain),
    "audit_problems": ("Problems in the audit log", _plain),
    "bank": ("LED bank", "{} nm".format),
    "biometric_months": ("Biometrics are kept for", "{} months".format),
    "changed_fields": ("What changed", _plain),
    "client_id": ("Client ID", _plain),
    "doors": ("May unlock", _plain),
    "every_door": ("May unlock every door", _plain),
    "filters": ("Filtered by", _plain),
    "first_day": ("First day", _time),
    "for_person": ("For", _plain),
    "has_new_secret": ("New client secret", _plain),
    "hours": ("Hours", lambda hours: hours or "any time"),
    "is_active": ("May sign in", _plain),
    "is_wrist_exempt": ("Card and PIN together are enough", _plain),
    "last_day": ("Last day", _time),
    "leaver_days": (
        "Days that a leaver's biometrics are kept",
        lambda days: _plain(days) if days is not None else "no limit",
    ),
    "limits": ("Skin check", lambda limits: "on" if limits else "off"),
    "made_at": ("Made", _time),
    "part": ("The site scans", lambda part: str(SiteRecord.Part(part).label).lower()),
    "person": ("Copied from", _plain),
    "pin": ("PIN", _plain),
    "probe_days": ("Frames are kept for", "{} days".format),
    "replaced": ("Replaced an enrolment that does not match it", _plain),
    "threshold": ("False match rate", lambda power: f"1 in {10**power:,}"),
    "until": ("Until", _time),
    "valid_from": ("Valid from", _time),
    "valid_until": ("Valid until", _time),
    "version": ("Consent text", "version {}".format),
}
# The details that hold ids, and the kind of row that each one names.
_KIND_OF = {
    "groups": "group",
    "stations": "station",
    "doors": "station",
    "attempt": "attempt",
    "person": "person",
    "for_person": "person",
}
_UNSPOKEN = ("before", "company_id", "generation", "order", "sample", "site", "trial")


@dataclass(frozen=True)
class Sentence:
    """An event in words. It is in pieces, so that a page can make links of the names."""

    event: Event
    actor: str
    opening: str
    subject: str
    closing: str
    details: list[str]

    def __str__(self) -> str:
        what = f"{self.actor} {self.opening}{self.subject}{self.closing}."
        return " ".join([what, *self.details])


def sentences_of(events: Sequence[Event]) -> list[Sentence]:
    names = names_of(reference for event in events for reference in _references(event))
    sentences = []
    for event in events:
        label = event.get_action_display()
        fallback = label[0].lower() + label[1:] + (": {}" if event.subject else "")
        opening, slot, closing = _WHAT.get(event.action, fallback).partition("{}")
        subject = names[event.subject] if slot else ""
        details = list(_details(event.details, names))
        sentences.append(Sentence(event, names[event.actor], opening, subject, closing, details))
    return sentences


def _references(event: Event) -> Iterator[str]:
    yield from (event.actor, event.subject)
    for details in (event.details, event.details.get("before", {})):
        for key in details.keys() & _KIND_OF:
            yield from _rows_in(key, details[key])


def _rows_in(key: str, value: Any) -> list[str]:
    return [
        f"{_KIND_OF[key]}:{each}"
        for each in (value if isinstance(value, list) else [value])
        if each
    ]


def _details(details: dict[str, Any], names: dict[str, str]) -> Iterator[str]:
    before = details.get("before", {})
    for key, value in (before | details).items():
        is_same = key in before and key in details and before[key] == value
        if key in _UNSPOKEN or is_same or (key == "person" and not value):
            continue
        label, spell = _DETAILS.get(
            key, (key.removeprefix("is_").replace("_", " ").capitalize(), _plain)
        )
        new, old = (
            spell([names[row] for row in _rows_in(key, each)] if key in _KIND_OF else each)
            for each in (value, before.get(key, value))
        )
        yield (
            f"{label}: from {old} to {new}."
            if before.get(key, value) != value
            else f"{label}: {new}."
        )
