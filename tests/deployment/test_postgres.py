"""A full disk, an old database and a change of key, each as it comes about on PostgreSQL."""

import psycopg

from tests.deployment.sites import (
    backup_at_its_prompt,
    carpus,
    new_key,
    place,
    recognised,
    serving,
)
from tests.support.frames import ADA, BEN, png
from tests.support.processes import Process, eventually

# As on a full disk, small rows still fit in their pages, and a row that needs new ones gets 53100.
FILL_THE_DISK = """
CREATE FUNCTION full_disk() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF pg_column_size(NEW) > 8192 THEN RAISE disk_full; END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER full_disk BEFORE INSERT ON matching_probe FOR EACH ROW EXECUTE FUNCTION full_disk();
CREATE TRIGGER full_disk BEFORE INSERT ON core_writecheck FOR EACH ROW EXECUTE FUNCTION full_disk();
"""


def test_a_full_disk_or_an_old_or_empty_database_lets_nobody_in(tmp_path, postgres, scaled_out):
    def refusal(variables):
        return carpus(tmp_path, "serve", "--port", 0, status=2, **variables)

    key, url = new_key(tmp_path, **scaled_out), scaled_out["DATABASE_URL"]
    with serving(tmp_path, key, **scaled_out) as api, psycopg.connect(url, autocommit=True) as sql:
        ada, ben = (api.enrolled(str(wrist), png(wrist, 0)) for wrist in (ADA, BEN))
        ready = api.base_url.join("/healthz/ready")
        eventually(lambda: api.get(ready).is_success)
        sql.execute(FILL_THE_DISK)
        answer = api.verify(ada, png(ADA, 1))
        assert (answer.status_code, answer.json()["code"]) == (503, "unavailable")
        assert [api.get(ready).status_code for _ in range(2)] == [503, 503]
        sql.execute("DROP FUNCTION full_disk CASCADE")
        eventually(lambda: api.get(ready).is_success)
        assert api.verify(ada, png(ADA, 1)).json()["decision"] == "match"

    old = scaled_out | {"DATABASE_URL": postgres.new_database(copy_of=url)}
    with serving(tmp_path, key, **scaled_out) as api:
        api.delete(f"people/{ben}/")
    assert "is lost" in refusal(scaled_out | {"DATABASE_URL": postgres.new_database()})
    assert "older than its ledger" in refusal(old)
    assert "older than its ledger" in carpus(tmp_path, "worker", status=2, **old)
    assert "Replayed 1 " in carpus(tmp_path, "promote", **old)
    with serving(tmp_path, key, **old) as api:
        assert [recognised(api, w) for w in (ADA, BEN)] == [("match", ada), ("no_match", None)]
        assert api.get("audit/verify/").json()["problems"] == []


def test_a_rotation_that_is_killed_or_meets_a_backup_loses_nothing(tmp_path, postgres, scaled_out):
    key, url = new_key(tmp_path, **scaled_out), scaled_out["DATABASE_URL"]
    with serving(tmp_path, key, **scaled_out) as api:
        ada = api.enrolled("Ada", png(ADA, 0))
        assert "Stop every" in carpus(tmp_path, "rotate-key", status=2, **scaled_out)
    with backup_at_its_prompt(tmp_path, **scaled_out):
        carpus(tmp_path, "rotate-key", **scaled_out)

    # The rotation empties this table after it has put the samples under the new key.
    with psycopg.connect(url) as sql:
        sql.execute("LOCK TABLE django_session")
        variables = place(tmp_path) | scaled_out
        with Process("carpus", "rotate-key", folder=tmp_path, **variables) as rotation:
            eventually(lambda: sql.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchone())
            rotation.popen.kill()
    assert "rotate-key` again" in carpus(tmp_path, "serve", "--port", 0, status=2, **scaled_out)
    beside = {"DATABASE_URL": postgres.new_database(), "CARPUS_DATA_DIR": f"{tmp_path}/copy"}
    carpus(tmp_path, "restore", "backup", **scaled_out | beside)
    carpus(tmp_path, "rotate-key", **scaled_out)
    for variables in (scaled_out, scaled_out | beside):
        with serving(tmp_path, key, **variables) as api:
            assert recognised(api, ADA) == ("match", ada)
            assert api.get("audit/verify/").json()["problems"] == []
