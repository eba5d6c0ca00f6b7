import csv
import json
import socket
import stat

import httpx
import numpy as np
import pytest

from benchmarks.browser import Browser
from ml.images import encode_png
from tests.support.frames import ADA, BEN, png, write_data_set
from tests.support.processes import LINK, Process, run

ADDRESS = r"http://127\.0\.0\.1:\d+"


def carpus(folder, *arguments, **variables):
    result = run("carpus", *arguments, folder=folder, **variables)
    assert "Traceback" not in result.stderr
    return result


def create_key(folder, **variables):
    return carpus(folder, "api-key", "create", "door", "--role", "admin", **variables)


@pytest.mark.parametrize(
    ("file", "status", "decision"),
    [
        (lambda: png(ADA, 1), 0, "match"),
        (lambda: png(BEN, 1), 1, "no_match"),
        (lambda: encode_png(np.zeros((200, 200), np.uint8)), 2, "retry"),
    ],
)
def test_compare_decides_and_creates_nothing(tmp_path, file, status, decision):
    (tmp_path / "a é.JPG").write_bytes(png(ADA, 0))
    (tmp_path / "b.png").write_bytes(file())
    result = carpus(tmp_path, "compare", "a é.JPG", "b.png", "--json")
    answer = json.loads(result.stdout)
    assert (result.returncode, answer["decision"]) == (status, decision)
    assert (answer["score"] is None) == (decision == "retry")
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(("name", "cause"), [("text", "not an image"), ("gone", "No such file")])
def test_compare_names_a_bad_file(tmp_path, name, cause):
    (tmp_path / "text").write_text("text")
    result = carpus(tmp_path, "compare", name, name)
    assert result.returncode == 2
    assert f"{name}: " in result.stderr
    assert cause in result.stderr


def test_evaluate_writes_scores_and_a_report(tmp_path):
    write_data_set(tmp_path / "set", (ADA, BEN), sessions=[(0, 1)])
    result = carpus(tmp_path, "evaluate", "set", "--scores", "s.csv", "--report", "r.html")
    assert result.stdout.startswith("Found 4 images of 2 hands of 2 people")
    assert "one capture session" in result.stdout
    with open(tmp_path / "s.csv") as file:
        assert [row["match"] for row in csv.DictReader(file)] == ["1", "0", "0", "1"]
    assert "Highest non-mated scores" in (tmp_path / "r.html").read_text()
    assert not (tmp_path / "data").exists()


def test_a_site_outlives_a_killed_server_and_runs_only_one(tmp_path):
    key = create_key(tmp_path).stdout.removesuffix("\n")
    api = httpx.Client(headers={"Authorization": f"Bearer {key}"}, timeout=60)
    with Process("carpus", "serve", "--port", 0, folder=tmp_path) as server:
        api.base_url = server.wait_for(ADDRESS) + "/api/v1/"
        ada = api.post("people/", json={"external_id": "1", "name": "Ada", "consent": True}).json()[
            "id"
        ]
        api.post(f"people/{ada}/enrolments/", data={"side": "left"}, files={"images": png(ADA, 0)})
        assert "Another server" in carpus(tmp_path, "serve", "--port", 0).stderr
        assert "too few" in carpus(tmp_path, "calibrate").stdout
        server.popen.kill()
    with Process("carpus", "serve", "--port", 0, folder=tmp_path) as server:
        api.base_url = server.wait_for(ADDRESS) + "/api/v1/"
        assert api.post("identify/", files={"image": png(ADA, 1)}).json()["person"] == ada


def test_the_key_is_private_outside_the_data_and_never_replaced(tmp_path):
    assert create_key(tmp_path).returncode == 0
    [key_file] = tmp_path.rglob("*.key")
    assert not key_file.is_relative_to(tmp_path / "data")
    for path in (key_file, tmp_path / "data/carpus.sqlite3"):
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
    key_file.write_text(json.dumps(json.loads(key_file.read_text()) | {"key": "00" * 32}))
    assert "is not the key" in create_key(tmp_path).stderr
    key_file.unlink()
    assert "Cannot read the site's key" in create_key(tmp_path).stderr
    assert not key_file.exists()


def test_a_key_inside_the_data_folder_is_refused(tmp_path):
    assert "must lie outside" in create_key(tmp_path, CARPUS_KEY_FILE="data/key").stderr


def test_an_unknown_time_zone_is_named(tmp_path):
    assert "CARPUS_TIME_ZONE" in create_key(tmp_path, CARPUS_TIME_ZONE="Lisbon").stderr


def test_serve_names_a_bad_certificate_and_a_busy_port(tmp_path):
    assert "Cannot use gone.pem" in carpus(tmp_path, "serve", "--certificate", "gone.pem").stderr
    with socket.create_server(("127.0.0.1", 0)) as busy:
        assert "another --port" in carpus(tmp_path, "serve", "--port", busy.getsockname()[1]).stderr


def test_extract_writes_a_string_for_a_smart_card(tmp_path):
    (tmp_path / "a.png").write_bytes(png(ADA, 0))
    carpus(tmp_path, "extract", "a.png", "card.bin", "--method", "mcmt")
    string = (tmp_path / "card.bin").read_bytes()
    assert len(string) == 4 * int.from_bytes(string[-2:]) - 2


def test_someone_who_is_locked_out_is_reset_on_the_server(tmp_path):
    with Process("carpus", "serve", "--port", 0, folder=tmp_path) as server:
        link = server.wait_for(LINK)
        with Browser(link.split("/set-up")[0]) as browser:
            browser.set_up(link)
            assert "The staff are root" in carpus(tmp_path, "reset-staff", "ada").stderr
            path = carpus(tmp_path, "reset-staff", "ROOT").stdout.split()[-1]
            assert browser.get("/people/").url.path == "/sign-in/"
            assert "Choose a password" in browser.get(path).text
