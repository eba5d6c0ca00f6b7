"""Unlocking by hand, at a real bridge that hangs."""

import signal

from devicebridge import link
from tests.deployment.sites import new_key, serving
from tests.support.frames import ADA, png
from tests.support.processes import Process, eventually


def test_a_repeat_and_the_audit_log_claim_only_an_unlock_that_happened(tmp_path, new_database):
    def unlock(key):
        body, headers = {"reason": "A visitor", "external_id": "Ada"}, {"Idempotency-Key": key}
        return api.post(f"stations/{door}/unlock/", json=body, headers=headers).status_code

    def audited():
        return [api.get("audit/", params={"action": each}).json()["count"] for each in actions]

    actions, database = ("station.unlock_ordered", "station.unlocked"), new_database()
    (tmp_path / "frames").mkdir()
    (tmp_path / "frames/0.png").write_bytes(png(ADA, 0))
    (tmp_path / "wiring.toml").write_text("relay = 26")
    with serving(tmp_path, new_key(tmp_path, **database), **database) as api:
        ada = api.add("Ada")
        door = api.post("stations/", json={"name": "Door"}).json()["id"]
        code = api.post(f"stations/{door}/pair/").json()["code"]
        link.pair(f"http://127.0.0.1:{api.base_url.port}", code).save(tmp_path / "station.json")
        options = ("--config", "station.json", "--camera", "folder:frames")
        with Process("carpus-bridge", "run", *options, folder=tmp_path) as bridge:
            eventually(lambda: unlock("first") == 200)
            assert (unlock("first"), audited()) == (200, [1, 1])
            bridge.popen.send_signal(signal.SIGSTOP)
            try:
                assert [unlock("second"), unlock("second")] == [503, 503]
            finally:
                bridge.popen.send_signal(signal.SIGCONT)
            assert (unlock("second"), audited()) == (503, [2, 1])
            for query in (f"person={ada}&station={door}", "q=ada"):
                assert api.get(f"door-events/?kind=manual_unlock&{query}").json()["count"] == 2
                assert api.get(f"daily-times/?{query}").json()["results"][0]["passages"] == 1
            group = api.post("groups/", json={"name": "Nurses"}).json()["id"]
            api.patch(f"stations/{door}/", json={"allowed_groups": [group]})
            api.patch(f"people/{ada}/", json={"groups": [group]})
            assert api.get(f"stations/{door}/people/?may_pass=true").json()["count"] == 1
