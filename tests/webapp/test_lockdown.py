"""A lockdown holds through every interface, until it is lifted."""

from concurrent.futures import ThreadPoolExecutor, wait

from tests.support.frames import ADA, png
from tests.support.processes import eventually
from tests.webapp.conftest import outcome, refusal
from tests.webapp.test_doors import door, present  # noqa: F401
from tests.webapp.test_replay import lost_afterwards
from webapp.access.models import Lockdown
from webapp.attempts.models import Attempt
from webapp.audit import ledger
from webapp.backups.restore import promote
from webapp.doors import unlocking
from webapp.people.models import Person
from webapp.stations.models import Station


def locked_down(api):
    return [each["station"] for each in api.read("lockdown/")["results"]]


def test_the_sites_lockdown_denies_an_upload_until_it_is_lifted(api):
    ada = api.enrolled("Ada", ADA)
    assert [api.post("/api/v1/lockdown/").status_code for _ in range(2)] == [201, 201]
    answer = api.verify(ada, png(ADA, 2))
    assert (outcome(answer), answer.json()["reason"]) == (("denied", None), "lockdown")
    assert [api.delete("/api/v1/lockdown/").status_code for _ in range(2)] == [204, 204]
    assert outcome(api.verify(ada, png(ADA, 2))) == ("match", ada)
    events = api.read("audit/")["results"]
    assert [each["sentence"] for each in events if each["action"].startswith("lockdown")] == [
        "admin (API key) lifted the lockdown of the site.",
        "admin (API key) locked down the site.",
    ]


def test_a_doors_lockdown_keeps_it_shut_and_nothing_else(door, api):  # noqa: F811
    api.call("post", "lockdown/", station=str(door.pk))
    assert present(door, ADA) == ([], False)
    assert Attempt.objects.values_list("decision", "reason").get() == ("denied", "lockdown")
    Station.objects.update(channel="up")
    unlock = api.call("post", f"stations/{door.pk}/unlock/", reason="A visitor")
    assert refusal(unlock) == (403, "lockdown")
    assert outcome(api.identify(png(ADA, 2))) == ("match", str(Person.objects.get().pk))
    assert [each["kind"] for each in api.read("door-events/")["results"]] == ["lockdown"]


def test_a_lockdown_is_answered_only_when_no_earlier_order_can_open_a_door(api, settings):
    settings.UNLOCK_WITHIN_SECONDS = settings.TASK_WAIT_SECONDS = 60
    station = Station.objects.create(name="Door")
    order = station.events.create(kind="card_and_pin")
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(api.post, "/api/v1/lockdown/")
        eventually(Lockdown.objects.exists)
        assert not wait([answer], timeout=0.5).done
        unlocking.confirm(station=station, unlock_id=order.pk)
        assert answer.result(30).status_code == 201
    # One that is never confirmed goes stale.
    settings.UNLOCK_WITHIN_SECONDS = 0.2
    station.events.create(kind="card_and_pin")
    assert api.call("post", "lockdown/", station=str(station.pk)).status_code == 201


def test_neither_lockdown_lifts_the_other(api):
    lab = api.call("post", "stations/", name="Lab").json()["id"]
    api.call("post", "lockdown/", station=lab)
    api.call("post", "lockdown/")
    assert locked_down(api) == [None, lab]
    api.call("delete", "lockdown/", station=lab)
    assert locked_down(api) == [None]
    api.call("post", "lockdown/", station=lab)
    api.call("delete", "lockdown/")
    assert locked_down(api) == [lab]
    api.delete(f"/api/v1/lockdown/?station={lab}")
    assert locked_down(api) == []


def test_a_mistaken_call_does_not_pass_for_the_whole_site(api):
    api.call("post", "lockdown/")
    for body in ({"station": ""}, {"station": None}, {"station": "Lab"}, {"door": "Lab"}):
        assert refusal(api.call("delete", "lockdown/", **body)) == (400, "invalid")
    assert refusal(api.delete("/api/v1/lockdown/?station=")) == (400, "invalid")
    unknown = "0" * 32
    assert refusal(api.call("delete", "lockdown/", station=unknown)) == (404, "not_found")
    assert locked_down(api) == [None]


def test_a_restore_repeats_what_was_started_and_lifted_since_the_backup(api):
    lab, ward = (api.call("post", "stations/", name=name).json()["id"] for name in ("A", "B"))
    api.call("post", "lockdown/", station=ward)
    with lost_afterwards():
        api.call("post", "lockdown/")
        api.call("delete", "lockdown/")
        api.call("post", "lockdown/")
        api.call("post", "lockdown/", station=lab)
        api.call("delete", "lockdown/", station=ward)
    promote()
    assert locked_down(api) == [None, lab]


def test_a_lockdown_starts_while_the_ledger_cannot_be_written(api):
    path = ledger.own_ledger()
    aside = path.rename(path.with_suffix(".aside"))
    path.mkdir()
    try:
        assert api.call("post", "lockdown/").status_code == 201
        assert api.call("delete", "lockdown/").status_code == 503
    finally:
        path.rmdir()
        aside.rename(path)
    ledger.try_to_catch_up()
    assert ledger.last_entry(path).action == "lockdown.started"
    assert locked_down(api) == [None]


def test_an_old_page_does_not_lift_a_newer_lockdown_and_all_staff_are_told(signed_in_as):
    admin, operator = signed_in_as("admin"), signed_in_as("operator")
    admin.post("/lockdown/start/")
    old = f"/lockdown/lift/{Lockdown.objects.get().pk}/"
    assert "is lifted" in admin.post(old, follow=True).text
    assert "locked down" not in operator.get("/alerts/count/").text
    admin.post("/lockdown/start/")
    assert "already been lifted" in admin.post(old, follow=True).text
    for page in ("/people/", "/alerts/count/"):
        assert "The whole site is locked down" in operator.get(page).text


def test_a_lockdown_from_an_ended_session_is_said_not_to_have_happened(signed_in_as):
    (admin := signed_in_as("admin")).logout()
    came_from = {"Referer": "http://testserver/lockdown/"}
    answer = admin.post("/lockdown/start/", headers=came_from, follow=True)
    assert answer.redirect_chain == [("/sign-in/?next=/lockdown/", 302)]
    assert "that was not done" in answer.text
    assert not Lockdown.objects.exists()
