from ml.images import encode_png
from tests.support.frames import png, through_dirt
from tests.webapp.conftest import outcome
from webapp import tasks
from webapp.attempts import services, windows
from webapp.core import jobs
from webapp.notifications.models import Alert
from webapp.people.models import Person
from webapp.stations.models import Station


def dirty_png(wrist, capture=0):
    return encode_png(through_dirt(wrist, capture))


def verify_at(station, person, file):
    claimed = Person.objects.get(pk=person)
    attempt = services.prepare_attempt(claimed=claimed, station=station, actor=station)
    attempt = services.submit_attempt(attempt=attempt, file=file)
    assert jobs.wait(attempt)
    return attempt.decision


def test_dirt_helps_no_verify_identify_or_duplicate_check(api, engine, dirt_blind_engine):
    first, second, faint, fainter = (api.add(name) for name in "ABCD")
    for person, wrist in ((first, 31), (second, 33)):
        bold = encode_png(through_dirt(wrist, vein_contrast=0.6))
        assert api.enrol(person, bold).status_code == 201
    alone = [engine.extract(through_dirt(wrist)) for wrist in (30, 32, 35)]
    assert all(
        dirt_blind_engine.compare(probe, alone[:1]) >= engine.threshold for probe in alone[1:]
    )
    assert api.enrol(faint, dirty_png(30)).status_code == 201
    assert api.enrol(fainter, dirty_png(32)).status_code == 201
    assert outcome(api.verify(faint, dirty_png(35)))[0] == "no_match"
    assert outcome(api.identify(dirty_png(35))) == ("no_match", None)


def test_dirt_does_not_make_a_sites_second_person_a_duplicate_of_its_first(api):
    first, second = api.add("A"), api.add("B")
    assert api.enrol(first, dirty_png(30)).status_code == 201
    assert outcome(api.verify(first, dirty_png(35)))[0] == "no_match"
    assert api.enrol(second, dirty_png(32)).status_code == 201


def test_the_admin_is_told_which_window_to_clean(api, signed_in_as):
    door, desk = (Station.objects.create(name=name) for name in ("Side door", "Desk"))
    people = {wrist: api.enrolled(str(wrist), wrist) for wrist in range(30, 36)}
    admin = signed_in_as("admin")

    def notices():
        windows.check_windows()
        return [
            line
            for line in admin.get("/dashboard/").text.splitlines()
            if "Clean the window" in line
        ]

    for wrist, person in people.items():
        dirty = encode_png(through_dirt(wrist, vein_contrast=0.4))
        assert verify_at(door, person, dirty) == verify_at(desk, person, png(wrist, 2)) == "match"
    (notice,) = notices()
    assert "Side door" in notice
    for wrist in (30, 31, 32, 33):
        assert verify_at(door, people[wrist], png(wrist, 2)) == "match"
    assert notices() == []
    tasks.send_alerts()
    assert list(
        Alert.objects.filter(station__isnull=False).values_list("kind", "station", "count")
    ) == [("station.window_dirty", door.pk, 1)]


def test_people_who_came_later_show_dirt_that_only_one_enrolment_has_seen(api):
    door, other, faint = Station.objects.create(name="Door"), api.enrolled("A", 31), api.add("B")
    assert api.enrol(faint, dirty_png(30)).status_code == 201
    assert verify_at(door, other, encode_png(through_dirt(31, vein_contrast=0.4))) == "match"
    assert verify_at(door, faint, dirty_png(35)) == "no_match"
