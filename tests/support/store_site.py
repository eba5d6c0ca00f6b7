"""Add a small site, as this checkout stores it, to tests/stored/ under the name that is given."""

import shutil
import sys
import tempfile
from pathlib import Path

from tests.deployment.sites import carpus, new_key, recognised, serving
from tests.support.frames import ADA, BEN, STRANGER, png


def store_site(target):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with serving(folder, new_key(folder)) as api:
            ada, ben = (
                api.enrolled("Ada", png(ADA, 0), png(ADA, 1)),
                api.enrolled("Ben", png(BEN, 0)),
            )
            api.patch(f"people/{ada}/", json={"card_number": "4711"}).raise_for_status()
            api.patch(f"people/{ben}/", json={"is_suspended": True}).raise_for_status()
            recipient = {"name": "Phone", "url": "ntfy://127.0.0.1:9/a", "kinds": ["door.forced"]}
            api.post("recipients/", json=recipient).raise_for_status()
            assert recognised(api, ADA) == ("match", ada)
        carpus(folder, "backup", "backup")
        for part in ("site", "probes"):
            (target / part).mkdir(parents=True)
        for pattern in ("key", "*.ledger", "backup", "site/site.json", "site/carpus.sqlite3*"):
            for file in folder.glob(pattern):
                shutil.copy(file, target / file.relative_to(folder))
    for number, wrist in enumerate((ADA, BEN, STRANGER)):
        (target / f"probes/{number}.png").write_bytes(png(wrist, 3))


if __name__ == "__main__":
    store_site(Path(__file__).parents[1] / "stored" / sys.argv[1])
