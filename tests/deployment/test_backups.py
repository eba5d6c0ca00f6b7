"""Backup, restore, key rotation and the move to PostgreSQL, through the commands."""

import io
import json
import shutil
import sqlite3
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.running_site import running_site
from benchmarks.services import Redis
from tests.deployment.sites import (
    PASSPHRASE,
    backup_at_its_prompt,
    carpus,
    new_key,
    recognised,
    serving,
)
from tests.support.frames import ADA, BEN, STRANGER, png
from webapp.backups import archive
from webapp.site import SiteError

RELEASES = sorted((Path(__file__).parents[1] / "stored").glob("*/"))
OPEN_WHAT_IS_SEALED = """
from ml import Template
from ml.images import decode_image
from webapp.people import pins
assert pins.check_pin(Person.objects.get(card_number="12:4711"), pins.hash_pin("2580")) is None
assert Recipient.objects.get().unseal("url").endswith(b"/doors")
assert Webhook.objects.get().unseal("secret").startswith(b"whsec_")
sign_in = SignInSettings.current()
assert (sign_in.issuer, sign_in.requires_second_factor) == ("https://login.example.org", True)
assert sign_in.unseal("sealed_secret") == b"not a secret"
template = Sample.objects.first().unseal("template")
assert template[:4] == b"CPT\\2"
assert Template.from_bytes(template).to_frame.any()
assert decode_image(StudyImage.objects.get().unseal("image")).any()
print("Opened")
"""


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """A site that was backed up while it ran, and then had things taken away."""
    kept = tmp_path_factory.mktemp("history")
    with running_site() as site:
        api = site.api
        people = {wrist: api.enrolled(f"Name {wrist}", png(wrist, 0)) for wrist in (ADA, BEN, 15)}
        score = api.identify(png(ADA, 2)).json()["score"]
        door = api.post("keys/", json={"name": "door", "role": "operator"}).json()
        site.carpus("backup", kept / "backup", **PASSPHRASE)
        api.delete(f"people/{people[BEN]}/")
        api.patch(f"people/{people[15]}/", json={"is_suspended": True})
        api.delete(f"keys/{door['id']}/")
        site.servers[0].kill()
        shutil.copytree(site.folder / "first", kept / "machine")
    return {"folder": kept, "key": site.key, "door": door["key"], "people": people, "score": score}


@pytest.fixture
def machine(history, tmp_path):
    return shutil.copytree(history["folder"] / "machine", tmp_path / "machine")


def test_a_restore_on_an_empty_machine_decides_alike_and_names_its_date(history, tmp_path):
    backup = history["folder"] / "backup"
    assert not any(plain in backup.read_bytes() for plain in (b"Name 12", b"IHDR", b"master_key"))
    assert "has gone back to that date" in carpus(tmp_path, "restore", backup)
    with serving(tmp_path, history["key"]) as api:
        assert api.identify(png(ADA, 2)).json()["score"] == history["score"]
        assert recognised(api, BEN) == ("match", history["people"][BEN])
        assert recognised(api, STRANGER) == ("no_match", None)
        assert api.get("audit/verify/").json()["problems"] == []
        assert api.get("attempts/").json()["count"] == 4


def test_a_restore_replays_the_ledger_and_leaves_the_old_key_alone(history, machine):
    carpus(machine, "rotate-key")
    key = (machine / "key").read_text()
    shutil.rmtree(machine / "site")
    assert "carpus restore" in carpus(machine, "serve", "--port", 0, status=2)
    assert "Replayed 3 " in carpus(machine, "restore", history["folder"] / "backup")
    assert (machine / "key").read_text() == key
    assert not any(b"Name 13" in path.read_bytes() for path in (machine / "site").iterdir())
    with serving(machine, history["key"]) as api:
        assert [recognised(api, w)[0] for w in (ADA, BEN, 15)] == ["match", "no_match", "denied"]
        revoked = {"Authorization": f"Bearer {history['door']}"}
        assert api.get("people/", headers=revoked).status_code == 401
        assert api.get("audit/verify/").json()["problems"] == []


def test_trying_a_backup_out_beside_the_site_leaves_its_audit_log_whole(history, machine):
    beside = {"CARPUS_DATA_DIR": f"{machine}/drill"}
    assert "Replayed 3 " in carpus(machine, "restore", history["folder"] / "backup", **beside)
    for variables in ({}, beside):
        carpus(machine, "api-key", "create", "later", "--role", "auditor", **variables)
        assert "is whole" in carpus(machine, "audit", "verify", **variables)


def test_a_restore_that_is_refused_harms_nothing(history, machine, tmp_path):
    backup, before = history["folder"] / "backup", (machine / "site/carpus.sqlite3").read_bytes()
    assert "is not empty" in carpus(machine, "restore", backup, status=2)
    assert (machine / "site/carpus.sqlite3").read_bytes() == before
    (tmp_path / "cut").write_bytes(backup.read_bytes()[:-30])
    assert "damaged or cut off" in carpus(tmp_path, "restore", "cut", status=2)
    wrong = {"CARPUS_BACKUP_PASSPHRASE": "eight red doors"}
    assert "passphrase is wrong" in carpus(tmp_path, "restore", backup, status=2, **wrong)
    assert "no site" in carpus(tmp_path, "backup", "new", status=2)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cut", "machine"]
    assert "is no backup" in carpus(machine, "backup", "key", status=2)


@settings(max_examples=8)
@given(st.data())
def test_any_changed_byte_of_a_backup_is_noticed(tmp_path_factory, data):
    archive.write_archive(file := io.BytesIO(), "passphrase", [{"a": 1}, [b"rows"]])
    damaged, path = bytearray(file.getvalue()), tmp_path_factory.mktemp("archive") / "file"
    damaged[data.draw(st.integers(0, len(damaged) - 1))] ^= data.draw(st.integers(1, 255))
    path.write_bytes(damaged)
    with pytest.raises(SiteError):
        archive.Archive(path, "passphrase").check()


def test_a_backup_whose_last_record_overstates_its_length_is_damaged(tmp_path):
    archive.write_archive(file := io.BytesIO(), "passphrase", [{"a": 1}])
    (tmp_path / "file").write_bytes(file.getvalue()[:-17] + b"\x11" + file.getvalue()[-16:])
    with pytest.raises(SiteError, match="damaged"):
        archive.Archive(tmp_path / "file", "passphrase").check()


def test_after_a_rotation_only_the_new_key_opens_the_site(history, machine):
    old = json.loads((machine / "key").read_text())
    # As a rotation that was cut short leaves it.
    (machine / f"{old['site']}.next-key").write_text(json.dumps(old | {"key": "ab" * 32}))
    assert "rotate-key` again" in carpus(machine, "serve", "--port", 0, status=2)
    carpus(machine, "rotate-key")
    with serving(machine, history["key"]) as api:
        assert recognised(api, ADA) == ("match", history["people"][ADA])
        assert api.get("audit/verify/").json()["problems"] == []
        assert "Another server" in carpus(machine, "rotate-key", status=2)
    (machine / "key").write_text(json.dumps(old))
    assert "is not the key" in carpus(machine, "serve", "--port", 0, status=2)


def test_a_backup_left_at_its_prompt_during_a_rotation_restores(history, machine):
    with backup_at_its_prompt(machine):
        carpus(machine, "rotate-key")
    assert "is whole" in carpus(machine, "audit", "verify")
    (elsewhere := machine / "elsewhere").mkdir()
    carpus(elsewhere, "restore", machine / "backup")
    with serving(elsewhere, history["key"]) as api:
        assert recognised(api, ADA) == ("match", history["people"][ADA])


def test_audit_verify_names_a_cut_off_tail(machine):
    assert "is whole" in carpus(machine, "audit", "verify")
    with sqlite3.connect(machine / "site/carpus.sqlite3") as database:
        database.execute("DELETE FROM audit_event WHERE action = 'api_key.revoked'")
    assert "tail is cut off" in carpus(machine, "audit", "verify", status=1)


def test_a_site_moves_to_postgres_and_back_through_a_backup(history, machine, postgres, tmp_path):
    scaled = {"DATABASE_URL": postgres.new_database()}
    assert "move-to-postgres" in carpus(machine, "audit", "verify", status=2, **scaled)
    carpus(machine, "move-to-postgres", **scaled)
    assert "is lost" in carpus(machine, "serve", "--port", 0, status=2)
    with Redis(tmp_path) as redis:
        scaled["REDIS_URL"] = redis.url
        with serving(machine, history["key"], **scaled) as api:
            assert recognised(api, ADA) == ("match", history["people"][ADA])
            stranger = api.enrolled("New", png(STRANGER, 0))
            assert api.post("groups/", json={"name": "Lab"}).status_code == 201
            carpus(machine, "backup", tmp_path / "backup", **scaled)
    assert "is not empty" in carpus(tmp_path, "restore", "backup", status=2, **scaled)
    carpus(tmp_path, "restore", "backup")
    with serving(tmp_path, history["key"]) as api:
        assert recognised(api, STRANGER) == ("match", stranger)
        assert api.get("audit/verify/").json()["problems"] == []


@pytest.mark.parametrize("form", ["folder", "backup"])
@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_what_each_release_stored_opens_and_matches(release, form, tmp_path):
    if form == "backup":
        carpus(tmp_path, "restore", release / "backup")
    else:
        shutil.copytree(release, tmp_path, dirs_exist_ok=True)
    assert_opens_and_matches(release, tmp_path)


@pytest.mark.parametrize("form", ["folder", "backup"])
@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_what_each_release_stored_opens_on_postgres(release, form, postgres, tmp_path):
    scaled = {"DATABASE_URL": postgres.new_database()}
    if form == "backup":
        carpus(tmp_path, "restore", release / "backup", **scaled)
    else:
        shutil.copytree(release, tmp_path, dirs_exist_ok=True)
        carpus(tmp_path, "move-to-postgres", **scaled)
    with Redis(tmp_path) as redis:
        scaled["REDIS_URL"] = redis.url
        assert_opens_and_matches(release, tmp_path, **scaled)


def assert_opens_and_matches(release, folder, **variables):
    key, is_first = new_key(folder, **variables), release.name == "0.1.0"
    if not is_first:
        assert carpus(folder, "shell", "-c", OPEN_WHAT_IS_SEALED, **variables).endswith("Opened\n")
    with serving(folder, key, **variables) as api:
        if not is_first:
            assert_has_its_rules_and_door_log(api)
        names = {person["id"]: person["name"] for person in api.get("people/").json()["results"]}
        # An upgrade deletes nothing by itself.
        assert api.get("settings/").json()["leaver_days"] == (None if is_first else 90)
        [old] = api.get("attempts/").json()["results"]
        assert api.get(f"attempts/{old['id']}/pictures/overlay/").status_code == 200
        answers = [api.identify(p.read_bytes()).json() for p in sorted(release.glob("probes/*"))]
        assert [(a["decision"], names.get(a["person"])) for a in answers] == [
            ("match", "Ada"),
            ("denied", None),
            ("no_match", None),
        ]
        assert api.get("audit/verify/").json()["problems"] == []


def assert_has_its_rules_and_door_log(api):
    def listed(path, *fields):
        return [tuple(row[name] for name in fields) for row in api.get(path).json()["results"]]

    def why_ada_is_denied(at):
        return dict(listed(f"stations/{stations['Door']}/people/?at={at}", "name", "reason"))["Ada"]

    stations = dict(listed("stations/", "name", "id"))
    # A Monday, early and in hours, and the holiday after it.
    times = ("2030-05-06T07:00", "2030-05-06T09:00", "2030-05-07T09:00")
    assert list(map(why_ada_is_denied, times)) == ["out_of_hours", None, "out_of_hours"]
    assert listed("lockdown/", "station") == [(stations["Store"],)]
    assert ("Desk", "recogniser", [stations["Door"]]) in listed("keys/", "name", "role", "stations")
    assert listed("recipients/", "name", "kinds") == [("Phone", ["door.fire_alarm"])]
    assert listed(f"door-events/?station={stations['Door']}", "kind", "name", "is_confirmed") == [
        ("fire", None, True),
        ("forced", None, True),
        ("card_and_pin", "Cy", True),
    ]
