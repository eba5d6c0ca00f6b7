"""A lockdown and hours outlive a real restore of a backup that is older than they are."""

import shutil

from tests.deployment.sites import carpus, new_key, serving


def test_a_backup_from_before_a_lockdown_comes_back_locked_down(tmp_path):
    def reasons():
        times = ("2030-05-06T07:00", "2030-05-06T09:00")
        lists = (api.get(f"stations/{door}/people/?at={at}").json()["results"] for at in times)
        return [listed[0]["reason"] for listed in lists]

    key = new_key(tmp_path)
    with serving(tmp_path, key) as api:
        group = api.post("groups/", json={"name": "Nurses"}).json()["id"]
        door = api.post("stations/", json={"name": "Door"}).json()["id"]
        api.patch(f"stations/{door}/", json={"allowed_groups": [group]})
        api.patch(f"people/{api.add('Ada')}/", json={"groups": [group]})
        carpus(tmp_path, "backup", "backup")
        api.patch(f"stations/{door}/hours/{group}/", json={"hours": "Mon-Fri 8-17"})
        api.post("lockdown/")
    shutil.rmtree(tmp_path / "site")
    carpus(tmp_path, "restore", "backup")
    with serving(tmp_path, key) as api:
        assert reasons() == ["lockdown", "lockdown"]
        api.delete("lockdown/")
        assert reasons() == ["out_of_hours", None]
