"""What a restore repeats from the ledger."""

from webapp.audit.harmless import HARMLESS
from webapp.audit.models import Action
from webapp.backups.replay import REPEATS


def test_every_audit_action_is_either_replayed_or_declared_harmless():
    assert set(Action) - HARMLESS - REPEATS.keys() == set()
    assert HARMLESS & REPEATS.keys() == set()
