import re
import uuid

import pytest
from django.test import Client
from django.urls import URLResolver, get_resolver

from tests.support.frames import ADA, BEN, png
from webapp.accounts import services
from webapp.accounts.models import ApiKey, Staff
from webapp.matching.models import Attempt
from webapp.stations.models import Station

ADMIN, OPERATOR, AUDITOR = "admin", "operator", "auditor"
STAFF, OPERATORS, REVIEWERS = {ADMIN, OPERATOR, AUDITOR}, {ADMIN, OPERATOR}, {ADMIN, AUDITOR}
PUBLIC = {"healthz", "sign-in/", "sign-in/*/*/", "set-up/*/", "switched-off/", "kiosk/*/"}
PAGES = {
    **dict.fromkeys(["", "sign-out/", "password/", "password/set/", "people/", "people/*/"], STAFF),
    **dict.fromkeys(["log/*/*.png"], STAFF),
    **dict.fromkeys(["log/", "log/*/"], REVIEWERS),
    **dict.fromkeys(["identify/", "identify/at/*/", "log/*/outcome/", "samples/*.png"], OPERATORS),
    **dict.fromkeys(["verify/", "verify/*/", "verify/*/at/*/", "enrol/*/*/"], OPERATORS),
    **dict.fromkeys(["enrol/*/*/at/*/", "people/add/", "people/*/consent/"], OPERATORS),
    **dict.fromkeys(["staff/", "staff/*/", "api-keys/", "api-keys/*/revoke/"], frozenset([ADMIN])),
    **dict.fromkeys(["stations/", "stations/*/pair/", "stations/*/revoke/"], frozenset([ADMIN])),
    **dict.fromkeys(["stations/*/", "stations/*/banks/", "stations/*/hold/"], frozenset([ADMIN])),
    **dict.fromkeys(
        ["stations/*/kiosk/", "people/groups/", "people/*/access/"], frozenset([ADMIN])
    ),
    "people/*/erase/": {ADMIN},
    "unlock/": OPERATORS,
    "door-log/": REVIEWERS,
}
CALLS = {
    "api/schema/": {"get": STAFF},
    "api/v1/people/": {"get": STAFF, "post": OPERATORS},
    "api/v1/people/*/": {"get": STAFF, "delete": {ADMIN}},
    "api/v1/people/*/consent/": {"post": OPERATORS},
    "api/v1/people/*/enrolments/": {"post": OPERATORS},
    "api/v1/people/*/enrolments/*/": {"get": STAFF},
    "api/v1/verify/": {"post": OPERATORS},
    "api/v1/identify/": {"post": OPERATORS},
    "api/v1/attempts/": {"get": REVIEWERS},
    "api/v1/attempts/*/": {"get": STAFF},
}


def _routes(patterns, prefix=""):
    for pattern in patterns:
        route = prefix + str(pattern.pattern)
        if isinstance(pattern, URLResolver):
            yield from _routes(pattern.url_patterns, route)
        else:
            address = re.sub("<[^>]+>", str(uuid.uuid4()), re.sub("<int:[^>]+>", "999", route))
            yield re.sub("<[^>]+>", "*", route), "/" + address


@pytest.fixture
def addresses():
    return dict(_routes(get_resolver().url_patterns))


def test_this_file_knows_every_route(addresses):
    assert addresses.keys() == PUBLIC | PAGES.keys() | CALLS.keys()


def test_nobody_gets_past_the_sign_in_page(site, addresses):
    revoked = services.create_api_key(name="old", role=ADMIN)
    ApiKey.objects.all().delete()
    for client in (Client(), Client(headers={"Authorization": f"Bearer {revoked}"})):
        for route in PAGES:
            for send in (client.get, client.post):
                assert send(addresses[route])["Location"].startswith("/sign-in/"), route
        for route, methods in CALLS.items():
            for method in methods:
                assert client.generic(method, addresses[route]).status_code == 401, route
    assert Client().get("/healthz").json() == {"status": "ok"}
    assert Client().get("/log/", headers={"HX-Request": "true"})["HX-Redirect"] == "/sign-in/"


@pytest.mark.parametrize("role", sorted(STAFF))
def test_each_role_reaches_just_its_own_routes(signed_in_as, api_as, addresses, role):
    for route, roles in PAGES.items():
        status = signed_in_as(role).post(addresses[route]).status_code
        assert (status != 403) == (role in roles), route
    api = api_as(role)
    for route, methods in CALLS.items():
        for method, roles in methods.items():
            status = api.generic(method, addresses[route]).status_code
            assert (status != 403) == (role in roles), (method, route)
        assert api.put(addresses[route]).status_code == 405


def test_a_key_opens_no_page_and_a_session_no_call(api, signed_in_as):
    assert api.get("/people/").status_code == 302
    assert signed_in_as(ADMIN).get("/api/v1/people/").status_code == 401


def test_an_operator_sees_the_reference_only_after_their_own_match(api, signed_in_as):
    ada = api.enrolled("Ada", ADA)
    hit, miss = (api.verify(ada, png(wrist, 2)).json()["id"] for wrist in (ADA, BEN))
    operator, colleague, auditor = map(signed_in_as, (OPERATOR, OPERATOR, AUDITOR))
    Attempt.objects.update(actor=operator.staff.reference)
    statuses = [
        [client.get(f"/log/{attempt}/overlay.png").status_code for attempt in (hit, miss)]
        for client in (operator, colleague, auditor)
    ]
    assert statuses == [[200, 403], [404, 404], [200, 200]]
    assert operator.get(f"/log/{miss}/frame.png")["Cache-Control"] == "no-store"


def test_a_sign_in_link_works_once(site):
    link = services.sign_in_path(staff=Staff.objects.create_user("demo", role=ADMIN))
    assert [Client().get(link).status_code for _ in range(2)] == [302, 403]


def test_set_up_needs_the_link_and_an_empty_site(site):
    link = services.set_up_path()
    form = {"username": "root", "password1": "seven green doors", "password2": "seven green doors"}
    assert Client().post("/set-up/guess/", form).status_code == 403
    assert Client().post(link, form).status_code == 302
    assert Client().post(link, form | {"username": "second"}).status_code == 403
    assert list(Staff.objects.values_list("username", "role")) == [("root", ADMIN)]


def test_guessing_passwords_is_throttled(site):
    Staff.objects.create_user("guessed", password="seven green doors", role=ADMIN)
    client = Client()
    for password in [*"abcdef", "seven green doors"]:
        page = client.post("/sign-in/", {"login": "guessed", "password": password})
    assert "Too many failed login attempts" in page.text


def test_the_last_admin_stays_and_switched_off_staff_are_out(signed_in_as):
    admin, operator = signed_in_as(ADMIN), signed_in_as(OPERATOR)
    demoted = admin.post(f"/staff/{admin.staff.pk}/", {"role": OPERATOR, "is_active": "on"})
    assert "at least one active admin" in demoted.text
    admin.post(f"/staff/{operator.staff.pk}/", {"role": OPERATOR})
    assert (admin.get("/staff/").status_code, operator.get("/people/").status_code) == (200, 302)


def test_an_offline_station_says_so(signed_in_as):
    station = Station.objects.create(name="Lobby")
    assert "Lobby is offline" in signed_in_as(OPERATOR).post(f"/identify/at/{station.pk}/").text
    assert not Attempt.objects.exists()
