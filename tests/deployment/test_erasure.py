"""What is left of a person's hands and name once they are erased."""

from concurrent.futures import ThreadPoolExecutor

from ml.images import encode_png
from tests.deployment.sites import carpus, new_key, serving
from tests.support.frames import ADA, BEN, STRANGER, frame, png
from tests.support.processes import eventually


def test_every_frame_that_is_recognisably_theirs_goes_with_them(tmp_path, new_database):
    def has_frame(attempt):
        return api.get(f"attempts/{attempt['id']}/pictures/frame/").status_code == 200

    database = new_database()
    with serving(tmp_path, new_key(tmp_path, **database), **database) as api:
        ben = api.enrolled("Ben", png(BEN, 0))
        before_enrolling = api.identify(png(ADA, 1)).json()
        ada = api.enrolled("Ada Zoë Erasable", png(ADA, 0))
        as_someone_else = api.verify(ben, png(ADA, 2)).json()
        hers = [before_enrolling, as_someone_else, api.identify(png(ADA, 3)).json()]
        bens, strangers = api.identify(png(BEN, 1)).json(), api.verify(ben, png(STRANGER, 0)).json()
        assert ada in str(bens["candidates"])
        api.patch(f"attempts/{bens['id']}/", json={"note": "Ben held the door for ZOE erasable."})
        assert api.enrol(ada, png(ADA, 4)).status_code == 201

        with ThreadPoolExecutor(3) as pool:
            running = [pool.submit(api.identify, png(ADA, 2)) for _ in range(3)]
            eventually(lambda: api.get("attempts/").json()["count"] == 8)
            assert api.delete(f"people/{ada}/").status_code == 204
        hers += [call.result().json() for call in running]

        assert [has_frame(each) for each in hers] == [False] * 6
        assert [has_frame(each) for each in (bens, strangers)] == [True] * 2
        assert ada not in api.get("attempts/").text
        note = api.get(f"attempts/{bens['id']}/").json()["note"]
        assert note == "Ben held the door for [erased] [erased]."


def test_near_misses_poor_frames_and_leavers_go_on_postgres(tmp_path, scaled_out):
    def frames():
        ids = [attempt["id"] for attempt in api.get("attempts/").json()["results"]]
        return {each for each in ids if api.get(f"attempts/{each}/pictures/frame/").is_success}

    with serving(tmp_path, new_key(tmp_path, **scaled_out), **scaled_out) as api:
        ada = api.enrolled("Ada", png(ADA, 0))
        assert api.identify(png(STRANGER, 0)).json()["decision"] == "no_match"
        api.enrol(ada, png(ADA, 3)).raise_for_status()
        api.delete(f"people/{ada}/")
        eventually(lambda: not frames())

        ben, cleo = api.enrolled("Ben", png(BEN, 0)), api.enrolled("Cleo", png(15, 0))
        _, kept, unwanted = (
            api.identify(file).json()["id"]
            for file in (encode_png(frame(ADA, 0) // 40), png(STRANGER, 0), png(STRANGER, 1))
        )
        api.delete(f"attempts/{unwanted}/frame/")
        api.patch(f"people/{ben}/", json={"is_suspended": True})
        api.patch(f"people/{cleo}/", json={"valid_until": "2020-01-01"})
        later = (
            "from webapp.privacy.retention import *\n"
            "Person.objects.filter(is_suspended=True).update(suspended_on='2020-01-01')\n"
            "apply_retention(timezone.now() + timedelta(hours=23, minutes=30))\n"
            "print('left', Probe.objects.get().pk, Sample.objects.count())\n"
            "apply_retention(timezone.now() + timedelta(8))"
        )
        assert f"left {kept} 2" in carpus(tmp_path, "shell", "-c", later, **scaled_out)
        for leaver in (ben, cleo):
            assert api.verify(leaver, png(BEN, 1)).json()["code"] == "not_enrolled"
