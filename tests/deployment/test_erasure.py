"""What is left of a person's hands and name once they are erased."""

from concurrent.futures import ThreadPoolExecutor

from tests.deployment.sites import new_key, serving
from tests.support.frames import ADA, BEN, STRANGER, png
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
