"""Store a small site in today's formats: `python -m tests.support.store_site tests/stored/NAME`."""

import shutil
import sqlite3
import sys
import tempfile
import time
import uuid
from contextlib import closing
from pathlib import Path

from benchmarks.receiver import http_receiver
from devicebridge import link, protocol
from tests.deployment.sites import carpus, new_key, serving
from tests.support.frames import ADA, BEN, STRANGER, png
from tests.support.processes import eventually

SET_UP_SIGN_IN = """
from webapp.accounts import company, second_factor
provider = {"issuer": "https://login.example.org", "client_id": "carpus", "admin_values": "doors"}
company.set_up_provider(client_secret="not a secret", actor="the stored site", **provider)
second_factor.set_requirement(is_required=True, actor="the stored site")
"""
AWAIT_DELIVERIES = """
import time
while Recipient.untold.through.objects.exists() or Delivery.objects.filter(state="waiting"):
    time.sleep(0.1)
"""


def store_site(folder):
    key = new_key(folder)
    # A site that has been restored has another id, and a second ledger.
    carpus(folder, "backup", "first")
    shutil.rmtree(folder / "site")
    (folder / "key").unlink()
    carpus(folder, "restore", "first")
    (folder / "first").unlink()
    carpus(folder, "promote")
    carpus(folder, "shell", "-c", SET_UP_SIGN_IN)
    with http_receiver() as receiver, serving(folder, key) as api:
        api.event_hooks["response"].append(lambda answer: answer.raise_for_status())
        # Only of what no test causes, so that the stored site never sends anything.
        kinds = ["door.fire_alarm"]
        api.post(
            "recipients/",
            json={"name": "Phone", "url": f"ntfy://{receiver.address}/doors", "kinds": kinds},
        )
        api.post("webhooks/", json={"url": receiver.url, "events": kinds})
        door = add_people_and_rules(api)
        config = link.pair(str(api.base_url.join("/")), api.post(f"{door}pair/").json()["code"])
        use_the_door(config)
        eventually(lambda: len(receiver.posts) == 2)
        carpus(folder, "shell", "-c", AWAIT_DELIVERIES)
    carpus(folder, "backup", "backup")
    with closing(sqlite3.connect(folder / "site/carpus.sqlite3")) as database:
        database.execute("VACUUM")
    (folder / "probes").mkdir()
    for number, wrist in enumerate((ADA, BEN, STRANGER)):
        (folder / f"probes/{number}.png").write_bytes(png(wrist, 2))


def add_people_and_rules(api):
    nurses, porters = (
        api.post("groups/", json={"name": n}).json()["id"] for n in ("Nurses", "Porters")
    )
    ada = api.enrolled("Ada", png(ADA, 0), png(ADA, 1))
    api.patch(f"people/{ada}/", json={"groups": [nurses]})
    api.verify(ada, png(ADA, 2))
    api.patch(f"people/{api.enrolled('Ben', png(BEN, 0))}/", json={"is_suspended": True})
    card = {"card_number": "12:4711", "pin": "2580", "is_wrist_exempt": True, "groups": [porters]}
    api.patch(f"people/{api.add('Cy')}/", json=card)
    door, store = (api.post("stations/", json={"name": n}).json()["id"] for n in ("Door", "Store"))
    api.patch(
        f"stations/{door}/", json={"is_unattended": True, "allowed_groups": [nurses, porters]}
    )
    api.patch(f"stations/{door}/hours/{nurses}/", json={"hours": "Mon-Fri 8-17"})
    api.post("holidays/", json={"name": "A day off", "first_day": "2030-05-07"})
    api.post("lockdown/", json={"station": store})
    api.post("keys/", json={"name": "Desk", "role": "recogniser", "stations": [door]})
    study = api.post("lab/studies/", json={"name": "Pilot", "consent_text": "I agree."}).json()[
        "id"
    ]
    subject = api.post(f"lab/studies/{study}/subjects/", json={"consent": True}).json()["id"]
    image = {"data": {"session": 1, "side": "left"}, "files": {"image": png(STRANGER, 0)}}
    api.post(f"lab/subjects/{subject}/images/", **image)
    return f"stations/{door}/"


def use_the_door(config):
    """As a bridge, let Cy in on card and PIN, and report a forced door and a fire."""

    def receive(kind):
        while not isinstance(command := protocol.decode_command(socket.recv(60)), kind):
            pass
        return command

    with link.dial(config.server, protocol.STATION_PATH, config.credential, "") as socket:
        status = protocol.Status(leds_on=False, has_relay=True)
        for report in (status, protocol.CardRead("12:4711"), protocol.PinTyped("2580")):
            socket.send(protocol.encode(report))
        socket.send(protocol.encode(protocol.Unlocked(receive(protocol.Unlock).id)))
        for kind in ("forced", "fire"):
            event = protocol.DoorEvent(uuid.uuid4(), kind, None, time.time(), is_time_certain=True)
            socket.send(protocol.encode(event))
            receive(protocol.Recorded)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as made:
        store_site(Path(made))
        # A site writes these anew, and a location names this machine's folders.
        shutil.copytree(made, sys.argv[1], ignore=shutil.ignore_patterns("*.location", "*.lock"))
