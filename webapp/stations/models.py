import uuid
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db import models
from django.urls import reverse
from django.utils import timezone

import devicebridge
from devicebridge.protocol import HEARTBEAT_SECONDS, DoorInput
from webapp.core.clock import time_ahead
from webapp.people.models import Group, Person

# How long a station stays its holder's without a renewal.
LEASE = timedelta(seconds=8)


@dataclass(frozen=True)
class SkinCheck:
    """The range that skin gives: the veins' contrast under `other_bank`, over that under `bank`."""

    bank: int
    other_bank: int
    low: float
    high: float


class StationQuerySet(models.QuerySet["Station"]):
    def in_use(self) -> "StationQuerySet":
        return self.filter(is_removed=False)


class Station(models.Model):
    class Factors(models.TextChoices):
        """What the station asks for while it is unattended."""

        DEFAULT = "default", "The wrist and a card or PIN, unless the skin check is on"
        TWO = "wrist_and_card_or_pin", "The wrist and a card or PIN, always"
        WRIST_ALONE = "wrist_alone", "The wrist alone, even if a print could open it"
        INHERITED = "inherited", "The wrist alone, as before the upgrade"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.CharField(max_length=100, unique=True)
    credential_digest = models.CharField(max_length=64, blank=True, db_index=True)
    pairing_digest = models.CharField(max_length=64, blank=True, db_index=True)
    pairing_expires_at = models.DateTimeField(null=True)
    # The channel of the socket that now speaks for the station, if there is one.
    channel = models.CharField(max_length=200, blank=True)
    seen_at = models.DateTimeField(null=True)
    # What the bridge last reported of itself: `protocol.Status`, as a dictionary.
    reported = models.JSONField(default=dict)
    is_unattended = models.BooleanField("unattended", default=False)
    allowed_groups = models.ManyToManyField(Group, blank=True, related_name="stations")
    asks_for = models.CharField(max_length=30, choices=Factors, default=Factors.DEFAULT)
    bank = models.PositiveIntegerField(default=0)
    # The fields of a `SkinCheck`. Empty while the check is off.
    skin_limits = models.JSONField(default=dict)
    kiosk_digest = models.CharField(max_length=64, blank=True, db_index=True)
    # The browser session that has the station, under a lease that its preview renews.
    holder = models.CharField(max_length=64, blank=True)
    holder_name = models.CharField(max_length=200, blank=True)
    held_until = models.DateTimeField(null=True)
    # An unattended door's lease is renewed only until this time, which a click sets.
    taken_until = models.DateTimeField(null=True)
    # A removed station keeps its row, because the logs name it.
    is_removed = models.BooleanField(default=False)

    objects = StationQuerySet.as_manager()

    class Meta:
        ordering = ("name",)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("station", args=[self.pk])

    @property
    def settings(self) -> dict[str, Any]:
        groups = list(self.allowed_groups.all())
        return {"name": self.name, "is_unattended": self.is_unattended, "allowed_groups": groups}

    @property
    def kiosk_group(self) -> str:
        return f"kiosks.{self.pk.hex}"

    @property
    def is_online(self) -> bool:
        silence = timedelta(seconds=3 * HEARTBEAT_SECONDS)
        return bool(self.channel and self.seen_at and abs(timezone.now() - self.seen_at) < silence)

    @property
    def why_offline(self) -> str:
        if not self.credential_digest:
            return f"{self} is not paired. An admin can pair it under Stations."
        return f"{self} is offline. Check its power and network."

    @property
    def is_working(self) -> bool:
        return self.is_online and not self.reported.get("fault")

    @property
    def has_controller(self) -> bool:
        """Whether it is a reader on an OSDP controller, which has the last word and the lock."""
        return bool(self.reported.get("has_controller"))

    @property
    def controller_fault(self) -> str:
        return str(self.reported.get("controller_fault", "")) if self.is_online else ""

    @property
    def keyboard_fault(self) -> str:
        """What is wrong with its card reader or keypad."""
        return str(self.reported.get("keyboard_fault", "")) if self.is_online else ""

    @property
    def is_healthy(self) -> bool:
        """Whether all its parts work, where `is_working` asks only about the camera."""
        return self.is_working and not (self.controller_fault or self.keyboard_fault)

    @property
    def needs_update(self) -> bool:
        return bool(self.reported) and self.reported.get("release") != devicebridge.__version__

    @property
    def has_rival(self) -> bool:
        return self.is_online and bool(self.reported.get("has_rival"))

    @property
    def has_own_lamp(self) -> bool:
        return bool(self.reported.get("has_own_lamp"))

    @property
    def works_unattended(self) -> bool:
        """Without the light check, a screen would do for a wrist."""
        return self.is_unattended and not self.has_own_lamp

    @property
    def is_taken(self) -> bool:
        """Whether an operator or an API call has the station now."""
        earliest, latest = time_ahead(LEASE)
        return self.held_until is not None and earliest <= self.held_until <= latest

    @property
    def taken_by(self) -> str | None:
        return self.holder_name if self.is_taken else None

    @property
    def is_unlocked(self) -> bool | None:
        """None if the station is offline, or does not report its lock."""
        is_known = self.is_online and self.reported.get("can_hold_open")
        return bool(self.reported["released_by"]) if is_known else None

    @property
    def is_door_open(self) -> bool | None:
        return self._reading_of("contact")

    @property
    def has_fire_alarm(self) -> bool | None:
        return self._reading_of("fire")

    def _reading_of(self, door_input: DoorInput) -> bool | None:
        """None if the station is offline, or has no such input."""
        is_known = self.is_online and door_input in self.reported.get("inputs", [])
        return door_input in self.reported["active_inputs"] if is_known else None

    @property
    def held_open_until(self) -> datetime | None:
        hold = getattr(self, "hold_open", None)
        is_running = hold and hold.event.is_confirmed and timezone.now() < hold.until
        return hold.until if hold and is_running else None

    @property
    def needs_second_factor(self) -> bool:
        if self.asks_for in (self.Factors.WRIST_ALONE, self.Factors.INHERITED):
            return False
        return self.asks_for == self.Factors.TWO or self.skin_check is None

    @property
    def is_open_to_prints(self) -> bool:
        return self.works_unattended and not (self.needs_second_factor or self.skin_check)

    @property
    def lacks_second_factor(self) -> bool:
        """Whether it asks for a card or a PIN, and has nothing to take either with."""
        devices = (self.reported.get("has_card_reader"), self.reported.get("has_keypad"))
        can_take = self.kiosk_digest or any(devices)
        return self.works_unattended and self.needs_second_factor and not can_take

    @property
    def bank_in_use(self) -> int:
        banks: list[int] = self.reported.get("banks", [])
        return self.bank if self.bank in banks or not banks else banks[0]

    @property
    def other_banks(self) -> tuple[int, ...]:
        return tuple(sorted(set(self.reported.get("banks", [])) - {self.bank_in_use}))

    @property
    def skin_check(self) -> SkinCheck | None:
        return SkinCheck(**self.skin_limits) if self.skin_limits else None

    @property
    def lacks_skin_banks(self) -> bool:
        """Whether the skin check is on, and the bridge cannot measure for it."""
        if not (check := self.skin_check):
            return False
        has_banks = check.bank == self.bank_in_use and check.other_bank in self.other_banks
        return not (has_banks and self.reported.get("release"))

    @property
    def bridge_group(self) -> str:
        return f"bridge.{self.pk.hex}"

    @property
    def viewer_group(self) -> str:
        return f"viewers.{self.pk.hex}"


class Capture(models.Model):
    """A frame that the server has asked a station for. The row lives until the asker takes it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    station = models.ForeignKey(Station, models.CASCADE)
    requested_at = models.DateTimeField(auto_now_add=True)
    is_answered = models.BooleanField(default=False)
    sealed_frame = models.BinaryField(default=b"")
    failure = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"capture {self.pk}"


class SkinTrial(models.Model):
    """One measurement made while the skin check is being set up. It names nobody."""

    class Kind(models.TextChoices):
        FLAT_PRINT = "flat_print", "The sheet, flat"
        WRAPPED_PRINT = "wrapped_print", "The sheet, wrapped round an arm"
        WRIST = "wrist", "Living skin"

    station = models.ForeignKey(Station, models.CASCADE, related_name="skin_trials")
    kind = models.CharField(max_length=20, choices=Kind)
    bank = models.PositiveIntegerField()
    # By each other bank, the veins' contrast under it over that under `bank`.
    ratios = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"skin trial {self.pk}"


class StationEvent(models.Model):
    """What happened at a station besides its attempts."""

    class Kind(models.TextChoices):
        UNLOCK = "unlock", "Unlocked on a match"
        MANUAL_UNLOCK = "manual_unlock", "Unlocked by hand"
        CARD_AND_PIN = "card_and_pin", "Unlocked on card and PIN"
        REFUSED_ENTRY = "refused_entry", "Entry refused"
        NO_ANSWER = "no_answer", "No answer from the controller"
        REFUSED_CAPTURE = "refused_capture", "Capture refused"
        LOCKDOWN = "lockdown", "Lockdown started"
        LOCKDOWN_LIFTED = "lockdown_lifted", "Lockdown lifted"
        TIMED_UNLOCK = "timed_unlock", "Unlocked until a time"
        HOLD_ENDED = "hold_ended", "No longer held open"
        FORCED = "forced", "Forced open"
        HELD_OPEN = "held_open", "Held open too long"
        CLOSED = "closed", "Shut again"
        EXIT = "exit", "Exit button pressed"
        FIRE = "fire", "Fire alarm"
        FIRE_ENDED = "fire_ended", "Fire alarm over"
        OUTAGE = "outage", "Server out of reach"

    ORDERED_BY_HAND = (Kind.MANUAL_UNLOCK, Kind.TIMED_UNLOCK)
    MAX_REASON_LENGTH = 500

    # An unlock on a match has its attempt's id, so that no attempt can unlock twice.
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    station = models.ForeignKey(Station, models.PROTECT, related_name="events", db_index=False)
    # Who was let in, if that is known and they have not been erased.
    person = models.ForeignKey(
        Person, models.SET_NULL, null=True, related_name="door_events", db_index=False
    )
    kind = models.CharField(max_length=20, choices=Kind)
    reason = models.TextField(blank=True)
    actor_name = models.CharField(max_length=200, blank=True)
    is_confirmed = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        ordering = ("-created_at",)
        indexes = tuple(
            models.Index(fields=[column, "created_at"]) for column in ("station", "person", "kind")
        )

    def __str__(self) -> str:
        return f"{self.kind} at {self.station_id}"


class HoldOpen(models.Model):
    """An order to keep a door unlocked until a time. The row lives until the hold has ended."""

    TIME_IS_UP = "Its time was up."

    station = models.OneToOneField(Station, models.CASCADE, related_name="hold_open")
    # The order's line in the door log, which has its start, and whether it was confirmed.
    event = models.OneToOneField(StationEvent, models.CASCADE, primary_key=True)
    until = models.DateTimeField()
    # Its start on the bridge's `Status.clock`.
    began_on_bridge = models.FloatField(null=True)

    def __str__(self) -> str:
        return f"hold at {self.station_id}"

    def end(self, why: str, actor_name: str = "") -> None:
        """Delete the hold, and say so in the door log."""
        now = timezone.now()
        # A station that was away at the end is only now heard from.
        if self.until <= now:
            why, actor_name = self.TIME_IS_UP, ""
        self.station.events.create(
            kind=StationEvent.Kind.HOLD_ENDED,
            reason=why,
            actor_name=actor_name,
            is_confirmed=True,
            created_at=min(now, self.until),
        )
        self.delete()
