"""Keep a value for one signed-in browser for some minutes, encrypted.

Each is a row of its own in the sessions' table, which every server shares, retention clears and
backups leave out. The session itself would not do, since two requests at once overwrite each other.
"""

import hmac
import json
from base64 import b64decode, b64encode
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.sessions.models import Session
from django.http import HttpRequest
from django.utils import timezone

from webapp.core import vault
from webapp.core.clock import time_ahead
from webapp.core.database import write_transaction

KEPT_FOR = timedelta(minutes=15)


class Memo:
    def __init__(self, request: HttpRequest, name: str) -> None:
        owner_and_name = f"{request.session.session_key} {name}".encode()
        self.key = hmac.digest(settings.SITE.key_for("memos"), owner_and_name, "sha256").hex()[:32]

    def read(self) -> Any:
        """Return the value, or None if there is none or it has expired."""
        row = Session.objects.filter(pk=self.key, expire_date__range=time_ahead(KEPT_FOR)).first()
        return row and json.loads(vault.unseal(b64decode(row.session_data), self.key))

    @write_transaction()
    def write(self, value: object, kept_for: timedelta = KEPT_FOR) -> None:
        sealed = b64encode(vault.seal(json.dumps(value).encode(), self.key)).decode()
        Session(self.key, sealed, timezone.now() + kept_for).save()

    @write_transaction()
    def delete(self) -> None:
        Session.objects.filter(pk=self.key).delete()
