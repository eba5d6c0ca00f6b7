"""A real site and bridge as the reader of libosdp's control panel, with a kiosk's socket."""

import json

from osdp import LEDColor
from websockets.sync.client import connect

from devicebridge import link
from devicebridge.cards import wiegand_bits
from tests.deployment.sites import new_key, serving
from tests.support.bridges import address_of
from tests.support.frames import ADA, png
from tests.support.processes import Process, eventually
from tests.support.stand_ins.controller import ADDRESS, KEY, Line, Panel, flash

PIN = "820461973"


def test_the_kiosk_and_the_door_log_give_the_controllers_answer(tmp_path):
    def standby():
        kiosk.send("{}")
        return json.loads(kiosk.recv(60))["state"]

    def enter():
        """Type the PIN while the wrist is in view. A busy machine may make a decision late."""
        state = "retry"
        while state in ("retry", "credential_first"):
            kiosk.send(f"PIN {PIN}")
            while json.loads(kiosk.recv(60))["state"] != "wrist_next":
                pass
            while (state := json.loads(kiosk.recv(60))["state"]) == "working" or "ready" in state:
                pass
        latest = api.get("door-events/").json()["results"][0]
        return state, latest["kind"], latest["is_confirmed"], latest["reason"]

    line = Line(tmp_path / "port")
    (tmp_path / "frames").mkdir()
    (tmp_path / "frames/0.png").write_bytes(png(ADA, 2))
    (tmp_path / "station.osdp-key").write_text(KEY.hex())
    (tmp_path / "wiring.toml").write_text(
        f'[osdp]\nport = "{line.port}"\naddress = {ADDRESS}\ncard_bits = 37\nfacility_code = 1200'
    )
    with serving(tmp_path, new_key(tmp_path), CARPUS_LOG_LEVEL="INFO") as api:
        group = api.post("groups/", json={"name": "Ward"}).json()["id"]
        ada = f"people/{api.enrolled('Ada', png(ADA, 0), png(ADA, 1))}/"
        api.patch(ada, json={"groups": [group], "pin": PIN})
        door = f"stations/{api.post('stations/', json={'name': 'Door'}).json()['id']}/"
        api.patch(door, json={"is_unattended": True, "allowed_groups": [group]})
        address = address_of(api)
        link.pair(address, api.post(f"{door}pair/").json()["code"]).save(tmp_path / "station.json")
        page = api.post(f"{door}kiosk/").json()["link"]
        socket = page.replace("http", "ws").replace("/kiosk/", "/ws/v1/kiosk/")
        options = ("--config", "station.json", "--camera", "folder:frames", "--verbose")
        with Process("carpus-bridge", "run", *options, folder=tmp_path) as bridge:
            eventually(lambda: "is not polling" in api.get(door).json()["controller_fault"])
            with connect(socket, origin=address, proxy=None) as kiosk:
                assert json.loads(kiosk.recv(60))["state"] == "offline"
                with Panel(line) as panel:
                    eventually(lambda: standby() == "ready_for_credential")
                    no_card = "They have no card number to send to the controller."
                    assert enter() == ("denied", "refused_entry", False, no_card)
                    api.patch(ada, json={"card_number": "500123"})
                    assert enter() == ("match", "unlock", True, "With their PIN.")
                    panel.answer = [flash(LEDColor.Red)]
                    refused = "The controller refused the card."
                    assert enter() == ("denied", "refused_entry", False, refused)
                    line.is_cut = True
                    assert enter()[:3] == ("unconfirmed", "no_answer", False)
                    assert panel.cards == [wiegand_bits("1200:500123", 37)] * 2
            assert api.post(f"{door}unlock/", json={"reason": "A visitor"}).status_code == 409
        assert PIN not in api.server.output + bridge.output
    line.unplug()
