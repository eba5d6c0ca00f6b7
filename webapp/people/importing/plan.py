"""Import people: work out what a file would change, and then change all of it or none."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import chain
from uuid import UUID

from django.db import IntegrityError

from webapp.audit import trail
from webapp.audit.models import Action, Event
from webapp.core import idempotency
from webapp.core.database import write_transaction
from webapp.core.errors import Refusal, busy
from webapp.core.models import max_length
from webapp.people.consent import store_consents
from webapp.people.importing import cells
from webapp.people.importing.sheets import Cell, Sheet, read_sheet
from webapp.people.models import Consent, Group, Person, fold_case_and_accents
from webapp.people.services import add_group, audit_access, require_ordered_dates, store_groups

_DATES = ("valid_from", "valid_until")
_COLUMNS = ("name", "search_text", "is_suspended", *_DATES)
_BATCH = 900
_Membership = Person.groups.through


@dataclass
class ImportRow:
    number: int
    person: Person
    groups: set[str] = field(default_factory=set)
    gives_consent: bool = False
    outcome: str = ""
    problem: str = ""


@dataclass
class ImportPlan:
    rows: list[ImportRow]
    new_groups: list[str]
    ignored_columns: list[str]
    is_applied: bool = False

    def __post_init__(self) -> None:
        counts = Counter(row.outcome for row in self.rows)
        self.added, self.changed = counts["added"], counts["changed"]
        self.unchanged = counts["unchanged"]
        self.refused_rows = [row for row in self.rows if row.problem]


def import_people(
    *, content: bytes, date_order: str, actor: trail.AuditActor, is_preview: bool
) -> ImportPlan:
    sheet = read_sheet(content)
    dates = (row.get(column, "") for row in sheet.rows.values() for column in _DATES)
    date_order = date_order or cells.date_order_of(dates)
    # Planned before the transaction, so that doors wait only for the writing.
    planned_at = _latest_change()
    plan = _Planner(sheet, date_order).plan()
    if is_preview or plan.refused_rows:
        return plan
    try:
        with write_transaction():
            if _latest_change() != planned_at:
                plan = _Planner(sheet, date_order).plan()
            if not plan.refused_rows:
                _apply(plan, actor)
    except IntegrityError:
        raise busy() from None
    return plan


def _latest_change() -> Event | None:
    """The latest audit event about people or groups.

    Every change to them is audited.
    """
    about_people = [a for a in Action.values if a.startswith(("person", "consent", "group"))]
    return Event.objects.filter(action__in=about_people).first()


class _Planner:
    """Works out what each row of a sheet would change.

    People are found by their ID. A column that the file lacks stays as it is.
    """

    def __init__(self, sheet: Sheet, date_order: str) -> None:
        self._sheet, self._date_order = sheet, date_order
        self._known_groups = {group.pk: group.name for group in Group.objects.all()}
        self._spelling = {fold_case_and_accents(name): name for name in self._known_groups.values()}
        self._first_row: dict[str, int] = {}
        self._people: dict[str, Person] = {}
        self._groups: dict[UUID, set[str]] = defaultdict(set)
        self._consenting: set[UUID] = set()

    def plan(self) -> ImportPlan:
        numbers, rows = list(self._sheet.rows), []
        for start in range(0, len(numbers), _BATCH):
            batch = [ImportRow(number, Person()) for number in numbers[start : start + _BATCH]]
            for row in batch:
                self._attempt(self._identify, row)
            self._look_up([row.person.external_id for row in batch])
            rows += [self._attempt(self._fill, row) for row in batch]
        new_groups = set(self._spelling.values()) - set(self._known_groups.values())
        return ImportPlan(rows, sorted(new_groups), self._sheet.ignored_columns)

    def _attempt(
        self, step: Callable[[ImportRow, dict[str, Cell]], None], row: ImportRow
    ) -> ImportRow:
        try:
            if not row.problem:
                step(row, self._sheet.rows[row.number])
        except (ValueError, Refusal) as error:
            row.problem = str(error)
        return row

    def _identify(self, row: ImportRow, found: dict[str, Cell]) -> None:
        external_id = cells.read_id(found["external_id"])
        # Beside a first name, a column called Name holds the last one.
        last = found.get("last_name", found.get("name", ""))
        whole = "name" in found and ("first_name" not in found or "last_name" in found)
        name = found["name"] if whole else f"{found['first_name']} {last}"
        if not whole and str(last).startswith(f"{found['first_name']} "):
            name = last
        row.person.external_id = external_id
        row.person.rename(cells.read_text(name, "name", max_length(Person, "name")), external_id)
        if row.number in self._sheet.overlong:
            raise ValueError("It has more cells than the header. Put quotes around a name.")
        if (first := self._first_row.setdefault(external_id, row.number)) != row.number:
            raise ValueError(f"The ID {external_id} is also in row {first}.")

    def _look_up(self, external_ids: list[str]) -> None:
        people = Person.objects.filter(external_id__in=external_ids).order_by()
        self._people = {person.external_id: person for person in people}
        memberships = _Membership.objects.filter(person__in=people)
        for person_id, group in memberships.values_list("person", "group__name"):
            self._groups[person_id].add(group)
        consents = Consent.objects.filter(person__in=people)
        self._consenting = set(consents.values_list("person", flat=True))

    def _fill(self, row: ImportRow, found: dict[str, Cell]) -> None:
        named, known = row.person, self._people.get(row.person.external_id)
        person = row.person = known or named
        row.groups = self._groups.get(person.pk, set())
        before = [row.groups, *(getattr(person, column) for column in _COLUMNS)]
        person.name, person.search_text = named.name, named.search_text
        for column in found.keys() & _DATES:
            setattr(person, column, cells.read_date(found[column], self._date_order))
        require_ordered_dates(person.valid_from, person.valid_until)
        # An empty cell lifts no suspension.
        if (suspended := cells.read_flag(found.get("is_suspended", ""), "Suspended")) is not None:
            person.is_suspended = suspended
        if "groups" in found:
            row.groups = self._group_names(str(found["groups"]))
        consents = cells.read_flag(found.get("consent", ""), "Consent")
        row.gives_consent = bool(consents) and person.pk not in self._consenting
        is_same = before == [row.groups, *(getattr(person, column) for column in _COLUMNS)]
        row.outcome = "unchanged" if is_same and not row.gives_consent else "changed"
        row.outcome = row.outcome if known else "added"

    def _group_names(self, cell: str) -> set[str]:
        parts = (
            [cell] if fold_case_and_accents(cell) in self._spelling else re.split("[;,|\n]", cell)
        )
        names = [
            cells.read_text(part, "group", max_length(Group, "name"))
            for part in parts
            if part.strip()
        ]
        return {self._spelling.setdefault(fold_case_and_accents(name), name) for name in names}


def _apply(plan: ImportPlan, actor: trail.AuditActor) -> None:
    idempotency.record_effect()
    trail.record(actor, Action.PEOPLE_IMPORTED, added=plan.added, changed=plan.changed)
    for name in plan.new_groups:
        add_group(name=name, actor=actor)
    groups = {group.name: group for group in Group.objects.all()}
    added, changed = ([r for r in plan.rows if r.outcome == kind] for kind in ("added", "changed"))
    Person.objects.bulk_create(
        (row.person for row in chain(added, changed)),
        batch_size=_BATCH,
        update_conflicts=True,
        update_fields=_COLUMNS,
        unique_fields=["id"],
    )
    groups_of = [(r.person, [groups[name] for name in r.groups]) for r in chain(changed, added)]
    store_groups(groups_of)
    store_consents((row.person for row in plan.rows if row.gives_consent), None, actor)
    audit_access(groups_of[: len(changed)], actor)
    plan.is_applied = True
