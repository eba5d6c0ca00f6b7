"""`carpus-bridge`, which also prints what its door really does, as lines of JSON."""

import json
import os
import sys
import time
from typing import Any
from uuid import UUID

from devicebridge import cli, door, protocol, rig
from devicebridge.journal import Journal
from devicebridge.relay import Relay


def _note(what: str, value: Any) -> None:
    # In one write, so that no other thread and no kill can split the line.
    os.write(1, f"{json.dumps([time.time(), what, value])}\n".encode())


class LoggedRelay(Relay):
    _noted: tuple[str, ...] = ()

    def _switch(self) -> None:
        super()._switch()
        if self.causes != self._noted:
            self._noted = self.causes
            _note("released_by", self._noted)


class LoggedJournal(Journal):
    def add(self, kind: protocol.Happening, event_id: UUID | None = None) -> None:
        if kind == "unlocked":
            _note("pulse", str(event_id))
        super().add(kind, event_id)

    def take_unsent(self) -> list[protocol.DoorEvent]:
        for event in (events := super().take_unsent()):
            _note("sent", str(event.id))
        return events


class LoggedDoor(door.Door):
    def obey(self, command: protocol.DoorCommand) -> protocol.Unlocked | None:
        if answer := super().obey(command):
            _note("hold", str(answer.id))
        return answer


if __name__ == "__main__":
    vars(door).update(Relay=LoggedRelay, Journal=LoggedJournal)
    vars(rig).update(Door=LoggedDoor)
    sys.exit(cli.main())
