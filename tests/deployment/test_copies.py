"""A restored copy beside its original, and an old data folder that is put back."""

import json
import shutil

import pytest

from benchmarks.receiver import http_receiver
from tests.deployment.sites import carpus, new_key, recognised, serving
from tests.support.frames import ADA, BEN, STRANGER, png
from tests.support.processes import eventually

CLEO, DAN = 15, 40
DEFAULT_KEY = {"CARPUS_KEY_FILE": ""}


@pytest.fixture
def ntfy():
    with http_receiver() as server:
        yield server


def test_a_copy_touches_nothing_until_it_is_promoted(tmp_path, new_database, receiver, ntfy):
    real, copy, later = (
        new_database() | {"CARPUS_DATA_DIR": f"{tmp_path}/{name}"}
        for name in ("real", "copy", "later")
    )
    key = new_key(tmp_path, **real)
    with serving(tmp_path, key, **real) as api:
        ada, ben, cleo = (api.enrolled(str(w), png(w, 0)) for w in (ADA, BEN, CLEO))
        dan = api.enrolled("Dan", png(STRANGER, 0))
        api.post("webhooks/", json={"url": receiver.url})
        api.post("recipients/", json={"name": "Phone", "url": f"ntfy://{ntfy.address}/topic"})
        # An alert is still on its way when the backup is made.
        ntfy.gate.clear()
        api.post("lockdown/"), api.delete("lockdown/")
        eventually(lambda: ntfy.posts)
        carpus(tmp_path, "backup", "backup", **real)
        ntfy.gate.set()
        # The wrong wrist makes way for the right one.
        fields = {"side": "left", "replace": "true"}
        path = f"people/{dan}/enrolments/"
        assert api.post(path, data=fields, files={"images": png(DAN, 0)}).status_code == 201

    # As a rotation of the original leaves it when it is killed.
    original = json.loads((tmp_path / "key").read_text())
    next_key = tmp_path / f"{original['site']}.next-key"
    next_key.write_text(json.dumps(original | {"key": "ab" * 32}))
    files = {path: path.read_bytes() for path in tmp_path.glob(f"{original['site']}.*")}
    assert "restored copy" in carpus(tmp_path, "restore", "backup", **copy)
    carpus(tmp_path, "rotate-key", **copy)
    assert json.loads((tmp_path / "key").read_text()) == original
    assert {path: path.read_bytes() for path in files} == files
    next_key.unlink()

    with serving(tmp_path, key, **copy) as api:
        assert [recognised(api, w) for w in (ADA, STRANGER)] == [("match", ada), ("no_match", None)]
        api.delete(f"people/{ben}/")
        hall = api.post("stations/", json={"name": "Hall"}).json()["id"]
        api.post("lockdown/", json={"station": hall})
        [recipient] = api.get("recipients/").json()["results"]
        assert api.post(f"recipients/{recipient['id']}/test/").json()["code"] == "site_is_copy"
        with serving(tmp_path, key, **real) as real_api:
            real_api.delete(f"people/{cleo}/")
            told = [real_api.identify(png(BEN, 2)).json()["id"]]
            eventually(lambda: receiver.attempts() == told)
            assert real_api.get("audit/verify/").json()["problems"] == []
        # Dan's enrolment and Cleo's erasure, but not Ben's.
        assert "Replayed 2 " in carpus(tmp_path, "restore", "backup", **later)

        assert "Hall" not in str(ntfy.posts)
        ntfy.posts.clear()
        assert "Replayed 1 " in carpus(tmp_path, "promote", **copy)
        api.delete("lockdown/", params={"station": hall})
        [post] = eventually(lambda: ntfy.posts)
        assert post.json["message"].split(": ", 1)[1].endswith("lifted the lockdown of Hall.")
        assert len(post.json["message"].splitlines()) == 1
        assert api.get(f"people/{cleo}/").status_code == 404
        told.append(api.identify(png(ADA, 2)).json()["id"])
        eventually(lambda: receiver.attempts() == told)
        assert api.get("audit/verify/").json()["problems"] == []

    assert "taken this one's place" in carpus(tmp_path, "migrate", status=2, **real)
    carpus(tmp_path, "promote", **later)
    # On PostgreSQL, a process that has no data folder yet finds the restored site's key too.
    if "DATABASE_URL" in later:
        later["CARPUS_DATA_DIR"] = f"{tmp_path}/container"
    with serving(tmp_path, key, **later) as api:
        assert {person["id"] for person in api.get("people/").json()["results"]} == {ada, dan}


def test_an_old_or_missing_data_folder_is_not_taken_for_the_site(tmp_path):
    def refusal(**variables):
        return carpus(tmp_path, "serve", "--port", 0, status=2, **DEFAULT_KEY, **variables)

    site, old, key = tmp_path / "site", tmp_path / "old", new_key(tmp_path, **DEFAULT_KEY)
    with serving(tmp_path, key, **DEFAULT_KEY) as api:
        ada, ben = (api.enrolled(str(wrist), png(wrist, 0)) for wrist in (ADA, BEN))
        shutil.copytree(site, old)
        api.delete(f"people/{ben}/")
    assert "is a copy of" in refusal(CARPUS_DATA_DIR=str(old))
    shutil.rmtree(site)
    assert "is lost" in refusal()
    assert not site.exists()

    old.rename(site)
    assert "older than its ledger" in refusal()
    assert "Replayed 1 " in carpus(tmp_path, "promote", **DEFAULT_KEY)
    with serving(tmp_path, key, **DEFAULT_KEY) as api:
        assert [recognised(api, wrist) for wrist in (ADA, BEN)] == [
            ("match", ada),
            ("no_match", None),
        ]
        assert api.get("audit/verify/").json()["problems"] == []


def test_an_erasure_that_cannot_reach_the_ledger_is_refused(tmp_path, new_database):
    database = new_database()
    with serving(tmp_path, new_key(tmp_path, **database), **database) as api:
        ada = api.add("Ada")
        [ledger] = tmp_path.glob("*.ledger")
        # Each write to this device fails as on a full disk. It takes the ledger's place at once.
        (tmp_path / "kept").hardlink_to(ledger)
        (tmp_path / "full").symlink_to("/dev/full")
        (tmp_path / "full").replace(ledger)
        refused = api.delete(f"people/{ada}/")
        assert (refused.status_code, "ledger" in refused.json()["detail"]) == (503, True)
        assert api.get(f"people/{ada}/").status_code == 200
        ben = api.add("Ben")
        (tmp_path / "kept").replace(ledger)
        eventually(lambda: ben in ledger.read_text())
        assert api.delete(f"people/{ada}/").status_code == 204
        assert f'erased","person:{ada}' in ledger.read_text()
