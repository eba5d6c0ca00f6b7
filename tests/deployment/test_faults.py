import re
import resource
import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from benchmarks.faults import Ordeal
from benchmarks.running_site import running_site
from ml.images import encode_png
from tests.deployment.sites import carpus, new_key, serving
from tests.support.frames import ADA, png
from tests.support.processes import eventually, run


@pytest.mark.parametrize("is_scaled_out", [False, True])
def test_kills_under_load_lose_and_double_nothing(request, receiver, is_scaled_out):
    url = request.getfixturevalue("postgres").new_database() if is_scaled_out else ""
    with running_site(url, workers=int(is_scaled_out)) as site:
        ordeal = Ordeal(site, receiver, seed=1)
        ordeal.run(kills=1)
        assert ordeal.faults() == []
        figures = ordeal.figures()
        assert all(figures[name] for name in ("Enrolments", "Verifies", "Lockdowns"))
        assert figures["Incidents told"] > 1


def test_a_full_disk_an_overload_and_a_lost_database_never_give_a_match(tmp_path):
    with running_site() as site:
        ada = site.api.enrolled("Ada", png(ADA, 0))
        database = site.folder / "first/site/carpus.sqlite3"

        def verify():
            answer = site.api.verify(ada, png(ADA, 1))
            return answer.status_code, answer.json().get("decision") or answer.json()["code"]

        # No file of the server's may grow, as on a full disk.
        server = site.servers[0].process.pid
        usual = resource.prlimit(server, resource.RLIMIT_FSIZE)
        resource.prlimit(server, resource.RLIMIT_FSIZE, (1, usual[1]))
        ready = f"{site.addresses[0]}/healthz/ready"
        eventually(lambda: site.api.get(ready).status_code == 503)
        assert verify() == (503, "unavailable")
        assert site.api.get(ready).status_code == 503
        resource.prlimit(server, resource.RLIMIT_FSIZE, usual)
        site.await_ready()
        assert verify() == (200, "match")

        # While nothing can be written, calls pile up. Those past the limit are answered at once.
        with ThreadPoolExecutor(50) as pool, sqlite3.connect(database) as blocker:
            blocker.execute("BEGIN IMMEDIATE")
            calls = [pool.submit(verify) for _ in range(50)]
            eventually(lambda: sum(call.done() for call in calls) == 10)
            assert {call.result() for call in calls if call.done()} == {(503, "busy")}
        blocker.close()
        assert [call.result() for call in calls].count((200, "match")) == 40

        with socket.create_connection(("127.0.0.1", site.api.base_url.port)) as unfinished:
            unfinished.sendall(b"POST /api/v1/verify/ HTTP/1.1\r\nContent-Length: 9\r\n\r\n1")
        database.unlink()
        assert verify() == (503, "unavailable")
        site.servers[0].kill()
        assert "is lost" in run("carpus", "serve", folder=tmp_path, **site.variables()).stderr
        assert not database.exists()


def test_a_replaced_or_damaged_template_is_never_a_miss(tmp_path, new_database):
    database = new_database()
    with serving(tmp_path, new_key(tmp_path, **database), **database) as api:
        ada = api.enrolled("Ada", png(ADA, 0))
        with ThreadPoolExecutor(1) as pool:
            enrolling = pool.submit(lambda: [api.enrol(ada, png(ADA, n % 2)) for n in range(6)])
            while not enrolling.done():
                assert api.verify(ada, png(ADA, 2)).json()["decision"] == "match"
        assert {answer.status_code for answer in enrolling.result()} == {201}

        carpus(
            tmp_path, "shell", "-c", "Sample.objects.update(template=b'0', image=b'0')", **database
        )
        answer = api.verify(ada, png(ADA, 2)).json()
        assert (answer["decision"], answer["reason"]) == ("retry", "fault")
        ready = api.base_url.join("/healthz/ready")
        eventually(lambda: api.get(ready).json().get("code") == "damaged")


def test_forty_small_files_that_unpack_to_48_megapixels_stay_within_memory():
    file = encode_png(np.full((6000, 8000), 40_000, np.uint16))
    with running_site() as site, ThreadPoolExecutor(40) as pool:
        # They take turns, so on a busy machine the last one waits long.
        site.api.timeout = 900
        answers = list(pool.map(site.api.identify, [file] * 40))
        status = Path(f"/proc/{site.servers[0].process.pid}/status").read_text()
    assert {answer.status_code for answer in answers} <= {200, 202}
    peak = int(re.findall(r"VmHWM:\s+(\d+)", status)[0]) * 1024
    print(f"{len(file):,} bytes each, and a peak of {peak / 1e6:.0f} MB")
    assert peak < 1.5e9
