"""A real bridge whose camera replays some images."""

from contextlib import contextmanager

from devicebridge import link
from tests.support.processes import Process, eventually


def address_of(api):
    return f"http://127.0.0.1:{api.base_url.port}"


@contextmanager
def station_showing(admin, folder, *files):
    (folder / "frames").mkdir()
    for number, file in enumerate(files):
        (folder / f"frames/{number}.png").write_bytes(file)
    station = admin.post("stations/", json={"name": folder.name}).json()["id"]
    code = admin.post(f"stations/{station}/pair/").json()["code"]
    link.pair(address_of(admin), code).save(folder / "station.json")
    options = ("--config", "station.json", "--camera", "folder:frames")
    with Process("carpus-bridge", "run", *options, folder=folder):
        eventually(lambda: admin.get(f"stations/{station}/").json()["is_online"])
        yield station
