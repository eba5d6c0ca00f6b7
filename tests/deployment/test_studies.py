"""A study through backup, key rotation and restore, by the real commands."""

import shutil

import numpy as np

from ml.evaluation.datasets import read_archive
from tests.deployment.sites import carpus, new_key, serving
from tests.support.frames import ADA, BEN, frame, png


def test_a_studys_images_last_and_a_withdrawal_outlasts_a_restore(tmp_path):
    with serving(tmp_path, key := new_key(tmp_path)) as api:
        plan = {"name": "Study", "consent_text": "I agree."}
        study = f"lab/studies/{api.post('lab/studies/', json=plan).json()['id']}/"
        ada, ben = (api.post(f"{study}subjects/", json={"consent": True}).json() for _ in "ab")
        for subject, wrist in ((ada, ADA), (ben, BEN)):
            api.post(
                f"lab/subjects/{subject['id']}/images/",
                data={"session": 1, "side": "left"},
                files={"image": png(wrist, 0)},
            ).raise_for_status()
        carpus(tmp_path, "backup", "backup")
        api.delete(f"{study}subjects/{ben['id']}/").raise_for_status()
    shutil.rmtree(tmp_path / "site")
    assert "Replayed 1 " in carpus(tmp_path, "restore", "backup")
    carpus(tmp_path, "rotate-key")
    with serving(tmp_path, key) as api:
        [image] = read_archive(api.get(f"{study}download/").content).images
        assert image.person == ada["pseudonym"]
        assert np.array_equal(image.read(), frame(ADA, 0))
        assert api.get(f"{study}subjects/{ben['id']}/").json()["withdrawn_at"]
