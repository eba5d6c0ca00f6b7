"""Work out what a file of people would change, and what must be asked before it does."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from webapp.core.errors import Refusal
from webapp.core.models import max_length
from webapp.people.access import Access, access_of_each
from webapp.people.batches import batches
from webapp.people.cards import already_held
from webapp.people.consent import ended_consents, has_untraced_erasures
from webapp.people.importing import cells
from webapp.people.importing.files import Cell
from webapp.people.importing.options import Field, ImportOptions, Question
from webapp.people.importing.sheets import Sheet, read_sheet
from webapp.people.models import Consent, ConsentText, Group, Person, fold_case_and_accents, fold_id
from webapp.people.search import stored_spelling
from webapp.people.validity import require_ordered_limits

_LIMITS = (Field.VALID_FROM, Field.VALID_UNTIL)
_MOST_NAMED = 5
_MAY_BE_ERASED = (
    "Carpus cannot recognise those who were erased under release 0.1.0. If the file may still "
    "list any of them, record no consent."
)


@dataclass(frozen=True, slots=True)
class StoredPerson:
    person: Person
    access: Access
    is_enrolled: bool
    has_consented: bool


def stored_people(external_ids: Iterable[str]) -> dict[str, StoredPerson]:
    """Read the people with these IDs, in any letter case, by the ID as it is stored."""
    people = list(Person.objects.filter(folded_id__in=list(map(fold_id, external_ids))).order_by())
    access = access_of_each(people)
    enrolled = Person.objects.filter(pk__in=access, enrolments__is_active=True).order_by()
    enrolled_ids = set(enrolled.values_list("pk", flat=True))
    consenting = set(Consent.objects.filter(person__in=access).values_list("person", flat=True))
    return {
        each.external_id: StoredPerson(
            each, access[each.pk], each.pk in enrolled_ids, each.pk in consenting
        )
        for each in people
    }


@dataclass(slots=True)
class ImportRow:
    """What one person would become. Someone who is not in the file has no `number`."""

    number: int | None
    external_id: str = ""
    name: str = ""
    access: Access = field(default_factory=Access)
    old: StoredPerson | None = None
    gives_consent: bool = False
    is_consent_withheld: bool = False
    problem: str = ""
    card_number: str = ""

    @property
    def old_card_number(self) -> str:
        return self.old.person.card_number if self.old else ""

    @property
    def gets_new_card(self) -> bool:
        return self.card_number not in ("", self.old_card_number)

    @property
    def outcome(self) -> str:
        if self.problem or not self.old:
            return "refused" if self.problem else "added"
        is_same = (self.name, self.access) == (self.old.person.name, self.old.access)
        is_same &= self.card_number == self.old_card_number
        return "unchanged" if is_same and not self.gives_consent else "changed"

    @property
    def renames_enrolled(self) -> bool:
        old = self.old
        return bool(
            old and old.is_enrolled and cells.words_of(old.person.name) != cells.words_of(self.name)
        )

    @property
    def widens_access(self) -> bool:
        if not self.old:
            return False
        # A new card counts, or an old file would bring back one that was withdrawn.
        return self.gets_new_card or (
            self.old.access != self.access and self.access.is_wider_than(self.old.access)
        )


def holders_of_new_cards(rows: Iterable[ImportRow]) -> dict[str, Person]:
    """Find who already has a card that these rows would give to someone, by its number."""
    numbers = [row.card_number for row in rows if row.gets_new_card]
    return {each.card_number: each for each in Person.objects.filter(card_number__in=numbers)}


@dataclass
class ImportPlan:
    sheet: Sheet
    rows: list[ImportRow]
    new_groups: list[str]
    consent_version: int | None
    questions: list[Question]
    is_applied: bool = False
    # The IDs of those who were left alone, because someone else changed them during the import.
    changed_meanwhile: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.refused_rows = [row for row in self.rows if row.problem]
        self.changes = [row for row in self.rows if row.outcome in ("added", "changed")]
        counts = Counter(row.outcome for row in self.changes)
        self.added, self.changed = counts["added"], counts["changed"]
        self.unchanged = len(self.rows) - len(self.changes) - len(self.refused_rows)
        self.renamed = [row for row in self.changes if row.renames_enrolled]
        self.widened = [row for row in self.changes if row.widens_access]
        self.missing = [row for row in self.changes if row.number is None]
        self.consents_withheld = [row for row in self.rows if row.is_consent_withheld]

    @cached_property
    def digest(self) -> str:
        """A digest of the changes, to tell whether they are still those that were previewed."""
        found = hashlib.sha256(str(self.consent_version).encode())
        for batch in batches(self.changes):
            for row in batch:
                old = row.old and (
                    row.old.person.name,
                    _sorted(row.old.access),
                    row.old.is_enrolled,
                )
                new = (row.external_id, row.name, _sorted(row.access), row.gives_consent)
                found.update(ascii([old, new, row.old_card_number, row.card_number]).encode())
        return found.hexdigest()


def _sorted(access: Access) -> tuple[Any, ...]:
    return sorted(access.groups), access.is_suspended, access.valid_from, access.valid_until


def plan_import(*, content: bytes, options: ImportOptions) -> ImportPlan:
    plan = _Planner(read_sheet(content, options), options).plan()
    if plan.renamed and not options.allow_renames:
        named = (f"{row.old.person.name_and_id} to {row.name}" for row in plan.renamed if row.old)
        text = f"This renames {_some(named)}. Their enrolled veins would match under the new name."
        plan.questions.append(Question("allow_renames", text))
    if plan.widened and not options.allow_wider_access:
        named = (row.old.person.name_and_id for row in plan.widened if row.old)
        plan.questions.append(
            Question("allow_wider_access", f"This widens the access of {_some(named)}.")
        )
    return plan


def _some(names: Iterable[str]) -> str:
    every = list(names)
    rest = len(every) - _MOST_NAMED
    return ", ".join(every[:_MOST_NAMED]) + (f" and {rest:,} more" if rest > 0 else "")


def _without_zeros(folded_id: str) -> str:
    return folded_id.lstrip("0") if folded_id.isdecimal() else folded_id


class _Planner:
    """Works out what each row of a sheet would change.

    People are found by their ID. A field that the file or the row lacks stays as it is.
    """

    def __init__(self, sheet: Sheet, options: ImportOptions) -> None:
        self._sheet, self._options = sheet, options
        self._questions = {question.option: question for question in sheet.questions}
        limits = (row.get(name, "") for row in sheet.rows.values() for name in _LIMITS)
        self._date_order = options.date_order or cells.date_order_of(limits)
        self._known_groups = set(Group.objects.values_list("name", flat=True))
        self._group_spelling = {fold_case_and_accents(name): name for name in self._known_groups}
        self._first_row: dict[str, int | None] = {}
        self._row_of_card: dict[str, int | None] = {}
        # The stored IDs, by their folded form without leading zeros.
        self._stored_ids: dict[str, list[str]] = defaultdict(list)
        stored = Person.objects.order_by().values_list("folded_id", "external_id")
        for batch in batches(stored if sheet.rows else ()):
            for folded_id, external_id in batch:
                self._stored_ids[_without_zeros(folded_id)].append(external_id)

    def plan(self) -> ImportPlan:
        rows = [self._identify(number) for batch in batches(self._sheet.rows) for number in batch]
        for batch in batches(rows):
            stored = stored_people(row.external_id for row in batch)
            for row in batch:
                self._fill(row, stored.get(row.external_id))
            holders = holders_of_new_cards(batch)
            for row in batch:
                if row.gets_new_card and (holder := holders.get(row.card_number)):
                    row.problem = already_held(row.card_number, holder)
        version = self._consent_version(rows)
        if self._options.suspend_missing and not any(row.problem for row in rows):
            rows += self._leavers()
        new_groups = sorted(set(self._group_spelling.values()) - self._known_groups)
        return ImportPlan(self._sheet, rows, new_groups, version, list(self._questions.values()))

    def _identify(self, number: int) -> ImportRow:
        row, found = ImportRow(number), self._sheet.rows[number]
        try:
            if problem := self._sheet.problems.get(number):
                raise ValueError(problem)
            cells.require_values(found, self._sheet.table.is_unicode)
            row.external_id = cells.read_id(found.get(Field.ID, ""))
            row.name = cells.read_name(found)
            key = folded_id = fold_id(row.external_id)
            alike = self._stored_ids.get(_without_zeros(folded_id), ())
            if same := [each for each in alike if fold_id(each) == folded_id]:
                key = row.external_id = stored_spelling(row.external_id, same)
            if (first := self._first_row.setdefault(key, number)) != number:
                raise ValueError(f"The ID {row.external_id} is also in row {first}.")
        except (ValueError, Refusal) as error:
            row.problem = str(error)
        return row

    def _fill(self, row: ImportRow, old: StoredPerson | None) -> None:
        if row.problem or row.number is None:
            return
        row.old, found = old, self._sheet.rows[row.number]
        try:
            if not old:
                self._require_no_lost_zeros(row.external_id)
            row.access = self._access(found, old.access if old else Access())
            row.card_number = self._card_number(row, found)
            consents = cells.read_flag(found.get(Field.CONSENT, ""), "Consent")
            row.gives_consent = bool(consents) and not (old and old.has_consented)
        except (ValueError, Refusal) as error:
            row.problem = str(error)
            if isinstance(error, cells.DateOrderError):
                text = "Do the dates have the day or the month first?"
                self._questions["date_order"] = Question("date_order", text)

    def _require_no_lost_zeros(self, external_id: str) -> None:
        for other in self._stored_ids.get(_without_zeros(fold_id(external_id)), ()):
            if other not in self._first_row:
                raise ValueError(
                    f"The ID {external_id} is new, but {other} is here. If they are one person, "
                    f"write {other} as text. If not, add {external_id} by hand first."
                )

    def _card_number(self, row: ImportRow, found: dict[Field, Cell]) -> str:
        if Field.CARD_NUMBER not in found:
            return row.old_card_number
        number = cells.read_card(found)
        if number and (first := self._row_of_card.setdefault(number, row.number)) != row.number:
            raise ValueError(f"The card {number} is also in row {first}.")
        return number

    def _access(self, found: dict[Field, Cell], old: Access) -> Access:
        changes: dict[str, Any] = {
            name.value: cells.read_limit(found[name], self._date_order, name == Field.VALID_UNTIL)
            for name in _LIMITS
            if name in found
        }
        # An empty cell lifts no suspension.
        if (suspended := cells.read_flag(found.get(Field.SUSPENDED, ""), "Suspended")) is not None:
            changes["is_suspended"] = suspended
        if Field.GROUPS in found:
            changes["groups"] = self._group_names(str(found[Field.GROUPS]))
        access = replace(old, **changes)
        require_ordered_limits(access.valid_from, access.valid_until)
        return access

    def _group_names(self, cell: str) -> frozenset[str]:
        is_one = fold_case_and_accents(cell) in self._group_spelling
        names = [
            cells.read_text(part, "group", max_length(Group, "name"))
            for part in ([cell] if is_one else re.split("[;,|\n]", cell))
            if part.strip().lower() not in cells.NO_VALUE
        ]
        spelling = self._group_spelling
        return frozenset(spelling.setdefault(fold_case_and_accents(name), name) for name in names)

    def _consent_version(self, rows: list[ImportRow]) -> int | None:
        """Settle whose consent is recorded, and to which text."""
        consenting = [row for row in rows if row.gives_consent]
        if not consenting:
            return None
        versions = list(ConsentText.objects.values_list("version", flat=True))
        version = self._options.consent_version
        text = "Which version of the consent text did the people in this file agree to?"
        if any(not row.old for row in consenting) and has_untraced_erasures():
            text += f" {_MAY_BE_ERASED}"
        elif version is None and len(versions) == 1:
            version = versions[0]
        if version not in (0, *versions):
            self._questions["consent_version"] = Question("consent_version", text)
        has_ended = ended_consents()
        for row in consenting:
            row.is_consent_withheld = has_ended(
                row.external_id, row.old.person if row.old else None
            )
            row.gives_consent = version != 0 and not row.is_consent_withheld
        return version

    def _leavers(self) -> Iterator[ImportRow]:
        every = (each for alike in self._stored_ids.values() for each in alike)
        for batch in batches(each for each in every if each not in self._first_row):
            stored = stored_people(batch)
            for old in (stored[each] for each in batch if each in stored):
                if not old.access.is_suspended:
                    access = replace(old.access, is_suspended=True)
                    row = ImportRow(None, old.person.external_id, old.person.name, access, old)
                    yield replace(row, card_number=row.old_card_number)
