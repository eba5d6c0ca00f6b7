"""Take an erased person's id and name out of other people's log entries."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from django.db.models import QuerySet

from webapp.attempts.models import Attempt, Probe
from webapp.core.database import write_transaction
from webapp.people.models import fold_case_and_accents
from webapp.stations.models import StationEvent

_ERASED = "[erased]"
# A shorter word or ID is as likely to mean something else, as in "door 1".
_SHORTEST = 3
_WORD = re.compile(r"[\w\u0300-\u036f]+")
_BATCH = 200


def remove_mentions(person_id: str, external_id: str, name: str) -> None:
    _remove_from_candidates(person_id)
    redact = partial(_redact, ids=[person_id, external_id], name=name)
    _rewrite(Attempt.objects.exclude(note=""), "note", redact)
    _rewrite(StationEvent.objects.filter(kind__in=StationEvent.ORDERED_BY_HAND), "reason", redact)


def _remove_from_candidates(person_id: str) -> None:
    listed = Attempt.objects.filter(candidates__icontains=person_id).order_by()
    ids = list(listed.values_list("pk", flat=True))
    for start in range(0, len(ids), _BATCH):
        with write_transaction():
            attempts = list(listed.filter(pk__in=ids[start : start + _BATCH]).only("candidates"))
            closest = [each.pk for each in attempts if each.candidates[0]["person"] == person_id]
            Probe.objects.filter(pk__in=closest).only("pk").delete()
            for each in attempts:
                each.candidates = [one for one in each.candidates if one["person"] != person_id]
            Attempt.objects.bulk_update(attempts, ["candidates"])


def _rewrite(rows: QuerySet[Any], column: str, change: Callable[[str], str]) -> None:
    for row_id, text in list(rows.order_by().values_list("pk", column)):
        if (changed := change(text)) != text:
            with write_transaction():
                rows.filter(pk=row_id, **{column: text}).update(**{column: changed})


def _redact(text: str, ids: list[str], name: str) -> str:
    """Replace each of the IDs and each word of the name, whatever their case and accents."""
    for each in ids:
        if len(each) >= _SHORTEST:
            text = re.sub(rf"(?<!\w){re.escape(each)}(?!\w)", _ERASED, text, flags=re.IGNORECASE)
    words = _WORD.findall(fold_case_and_accents(name))
    # Short words count where the whole name is written.
    is_whole = set(words) <= set(_WORD.findall(fold_case_and_accents(text)))
    wanted = {word for word in words if is_whole or len(word) >= _SHORTEST}
    text = _WORD.sub(lambda w: _ERASED if fold_case_and_accents(w[0]) in wanted else w[0], text)
    # Some scripts put no spaces round a name.
    return text if name.isascii() else text.replace(name, _ERASED)
