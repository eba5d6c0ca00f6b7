import re
import uuid
from datetime import timedelta

import pytest
import time_machine
from asgiref.sync import async_to_sync
from asgiref.testing import ApplicationCommunicator
from django.conf import settings
from django.test import Client
from django.urls import URLResolver, get_resolver
from django.utils import timezone

from tests.support.frames import ADA, BEN, png
from tests.webapp.conftest import data_folder_bytes
from webapp.accounts import services
from webapp.accounts.models import Staff
from webapp.asgi import application
from webapp.attempts.models import Attempt
from webapp.core.models import row_reference
from webapp.sockets.routing import socket_patterns
from webapp.stations import pairing
from webapp.stations.models import Station
from webapp.stations.preview_tokens import issue_token

ADMIN, OPERATOR, AUDITOR, RECOGNISER = "admin", "operator", "auditor", "recogniser"
STAFF, OPERATORS, REVIEWERS = {ADMIN, OPERATOR, AUDITOR}, {ADMIN, OPERATOR}, {ADMIN, AUDITOR}


def _each(roles, routes):
    return dict.fromkeys(routes.split(), roles)


PUBLIC = {"healthz", "healthz/ready", "sign-in/", "sign-in/*/*/", "sign-in/code/", "set-up/*/"}
PUBLIC |= {"switched-off/", "kiosk/*/", "sign-in/company/", "sign-in/company/callback/"}
PAGES = {
    "": STAFF,
    # A new operator has no door. `test_least_right.py` gives them one.
    "unlock/": {ADMIN},
    **_each({ADMIN}, "unlock/hold-open/ unlock/hold-open/*/ unlock/hold-open/*/end/"),
    "stations/*/simulate/*/": {ADMIN},
    **_each({ADMIN}, "settings/sign-in/ settings/sign-in/company/off/"),
    **_each({ADMIN}, "settings/sign-in/second-factor/off/ settings/sign-in/second-factor/on/"),
    "logs/attempts/*/delete-frame/": {ADMIN},
    **_each({ADMIN}, "lockdown/ lockdown/start/ lockdown/start/*/ lockdown/lift/*/"),
    **_each({ADMIN}, "stations/*/hours/ settings/holidays/ settings/holidays/*/remove/"),
    **_each(REVIEWERS, "stations/*/people/ logs/doors/export/ logs/days/ logs/days/export/"),
    "people/*/doors/": STAFF,
    **_each(
        STAFF,
        """sign-out/ password/ password/set/ account/ account/confirm/ account/confirm/code/
        account/second-factor/on/ account/second-factor/off/ api/docs/ people/ people/*/
        logs/attempts/*/*.jpg alerts/count/""",
    ),
    **_each(
        OPERATORS,
        """identify/ identify/try/ verify/ verify/*/ verify/*/try/ logs/attempts/*/outcome/
        enrol/*/*/ enrol/*/*/samples/ enrol/*/*/save/ samples/*.png people/enrol-folder/
        people/add/ people/*/name/ people/*/consent/ people/*/reset-tries/ lab/studies/
        lab/studies/*/ lab/studies/*/add/ lab/subjects/*/*/*/ lab/study-images/*.png""",
    ),
    **_each(
        REVIEWERS,
        """dashboard/ logs/attempts/ logs/attempts/export/ logs/attempts/*/ logs/doors/
        logs/audit/ logs/audit/verify/ alerts/""",
    ),
    **_each(
        {ADMIN},
        """people/import/ people/groups/ people/groups/*/remove/ people/*/access/ people/*/export/
        people/*/erase/ enrol/*/*/remove/ duplicates/*/dismiss/ stations/ stations/*/
        stations/*/pair/ stations/*/revoke/ stations/*/banks/ stations/*/hold/ stations/*/kiosk/
        stations/*/skin/ stations/*/skin/measure/ stations/*/skin/change/ stations/test-sheet.pdf
        settings/site/ settings/consent/ settings/staff/ settings/staff/*/ settings/staff/*/reset/
        settings/api-keys/ settings/api-keys/*/revoke/ settings/webhooks/ settings/webhooks/*/
        settings/alerts/ settings/alerts/*/ alerts/*/dismiss/
        lab/compare/ lab/compare/capture/ lab/images/ lab/images/*.png lab/trials/ lab/trials/*/
        lab/evaluations/ lab/evaluations/*/ lab/evaluations/*/report/ lab/matchers/
        people/change/ stations/*/remove/ replacements/*/dismiss/ lab/matchers/*/remove/
        lab/studies/add/ lab/studies/*/evaluate/ lab/studies/*/download/ lab/studies/*/remove/
        lab/subjects/*/withdraw/""",
    ),
}
PAGES |= _each({ADMIN}, "people/*/card/ people/*/pin/ people/*/pin/remove/")
PAGES |= _each({ADMIN}, "stations/*/factors/ stations/*/card/")
CALLS = {
    **_each({ADMIN}, "post:lockdown/ delete:lockdown/"),
    **_each({ADMIN}, "patch:stations/*/hours/*/ post:holidays/ delete:holidays/*/"),
    **_each(REVIEWERS, "get:stations/*/hours/ get:stations/*/people/"),
    **_each(REVIEWERS, "get:door-events/export/ get:daily-times/ get:daily-times/export/"),
    **_each(STAFF, "get:lockdown/ get:holidays/ get:people/*/doors/"),
    **_each({ADMIN}, "delete:attempts/*/frame/ post:stations/*/unlock/"),
    **_each({ADMIN}, "post:stations/*/hold-open/ delete:stations/*/hold-open/"),
    "post:stations/*/preview-tokens/": OPERATORS | {RECOGNISER},
    **_each(STAFF | {RECOGNISER}, "get:api/schema/ get:attempts/*/"),
    **_each(OPERATORS | {RECOGNISER}, "post:verify/ post:identify/ delete:stations/*/capture/"),
    **_each(
        STAFF,
        """get:people/ get:people/*/ get:people/*/enrolments/ get:groups/
        get:people/*/enrolments/*/ get:attempts/*/pictures/*/ get:consent-texts/
        get:stations/ get:stations/*/""",
    ),
    **_each(
        OPERATORS,
        """post:people/ patch:people/*/ post:people/*/consent/
        post:people/*/reset-tries/ post:people/*/enrolments/
        get:lab/studies/ get:lab/studies/*/ get:lab/studies/*/subjects/ get:lab/subjects/*/images/
        get:lab/studies/*/subjects/*/ post:lab/studies/*/subjects/ post:lab/subjects/*/images/
        delete:lab/subjects/*/images/*/""",
    ),
    **_each(
        REVIEWERS,
        """get:attempts/ get:attempts/export/ patch:attempts/*/ get:duplicates/ get:door-events/
        get:audit/ get:audit/verify/ get:dashboard/ get:settings/ get:settings/thresholds/
        get:metrics get:replacements/""",
    ),
    **_each(
        {ADMIN},
        """delete:people/*/ delete:people/*/consent/ get:people/*/export/ post:people/import/
        delete:people/*/enrolments/*/ delete:duplicates/*/ post:groups/ delete:groups/*/
        post:consent-texts/ post:stations/ patch:stations/*/ post:stations/*/pair/
        post:stations/*/revoke/ post:stations/*/kiosk/ get:staff/ post:staff/ patch:staff/*/
        post:staff/*/reset/ get:keys/ post:keys/ delete:keys/*/ get:webhooks/ post:webhooks/
        get:recipients/ post:recipients/ delete:recipients/*/ post:recipients/*/test/
        delete:webhooks/*/ get:webhooks/*/deliveries/ post:webhooks/*/retry/ patch:settings/
        get:lab/images/ post:lab/images/ post:lab/images/enrolled/ delete:lab/images/*/
        get:lab/matchers/ post:lab/matchers/ delete:lab/matchers/*/ post:lab/trials/
        get:lab/trials/*/ delete:lab/trials/*/ get:lab/evaluations/ post:lab/evaluations/
        get:lab/evaluations/*/ delete:lab/evaluations/*/ get:lab/evaluations/*/report/
        post:lab/studies/ delete:lab/studies/*/ get:lab/studies/*/download/
        post:lab/studies/*/evaluations/ delete:lab/studies/*/subjects/*/
        delete:replacements/*/ delete:stations/*/""",
    ),
}
SOCKETS = {
    "ws/v1/pairing/": set(),
    "ws/v1/station/": {"station"},
    "ws/v1/preview/*/": OPERATORS,
    "ws/v1/embedded-preview/*/": set(),
    "ws/v1/kiosk/*/": set(),
    "": set(),
}


def _routes(patterns, prefix="", an_id=None):
    """Each page by its route, and each API operation by its method and route."""
    for pattern in patterns:
        route = prefix + str(pattern.pattern)
        if isinstance(pattern, URLResolver):
            yield from _routes(pattern.url_patterns, route)
            continue
        filled = re.sub(
            "<[^>]+>", str(an_id or uuid.uuid4()), re.sub("<int:[^>]+>", "99999", route)
        )
        name = re.sub("<[^>]+>", "*", route).removeprefix("api/v1/")
        if hasattr(pattern.callback, "cls"):
            for method in getattr(pattern.callback, "actions", {"get"}):
                if method != "head":
                    yield f"{method}:{name}", "/" + filled
        else:
            yield name, "/" + filled


@pytest.fixture
def addresses():
    return dict(_routes(get_resolver().url_patterns))


@pytest.fixture
def outsiders(site):
    """The headers of nobody, of a revoked and an expired admin's key, a station and a preview."""
    key, revoked = services.create_api_key(name="old", role=ADMIN, actor="test")
    services.revoke_api_key(key=key, actor="test")
    key, expired = services.create_api_key(name="expired", role=ADMIN, actor="test")
    key.expires_at = timezone.now()
    key.save()
    code = pairing.issue_code(station=Station.objects.create(name="Door"), actor="test")
    key, _ = services.create_api_key(name="live", role=ADMIN, actor="test")
    tokens = {
        "preview": issue_token(station=Station.objects.get(), key=key)[0],
        "revoked": revoked,
        "expired": expired,
        "station": pairing.redeem_code(code=code).credential,
    }
    return {"nobody": {}} | {who: {"Authorization": f"Bearer {t}"} for who, t in tokens.items()}


def test_this_file_knows_every_route(addresses):
    assert addresses.keys() == PUBLIC | PAGES.keys() | CALLS.keys()
    assert dict(_routes(socket_patterns)).keys() == SOCKETS.keys()


def test_no_outsider_gets_past_the_sign_in_page(outsiders, addresses):
    for headers in outsiders.values():
        client = Client(headers=headers)
        for route in PAGES:
            for send in (client.get, client.post):
                assert send(addresses[route])["Location"].startswith("/sign-in/"), route
        for call in CALLS:
            assert client.generic(call.split(":")[0], addresses[call]).status_code == 401, call
    assert Client().get("/healthz").json() == {"status": "ok"}
    assert Client().get("/people/", headers={"HX-Request": "true"})["HX-Redirect"] == "/sign-in/"


@pytest.mark.parametrize("role", sorted(STAFF))
def test_each_role_reaches_just_its_own_pages(signed_in_as, addresses, role):
    client = signed_in_as(role)
    last = ("settings/sign-in/second-factor/on/", "sign-out/")
    for route in [*(route for route in PAGES if route not in last), *last]:
        roles = PAGES[route]
        statuses = {send(addresses[route]).status_code for send in (client.get, client.post)}
        assert (403 not in statuses) if role in roles else statuses <= {403, 405}, route
        assert statuses != {405}, route


@pytest.mark.parametrize("role", sorted(STAFF | {RECOGNISER}))
def test_each_role_reaches_just_its_own_calls(api_as, addresses, role):
    api = api_as(role)
    for call, roles in CALLS.items():
        status = api.generic(call.split(":")[0], addresses[call]).status_code
        assert (status != 403) == (role in roles), call
        assert api.put(addresses[call]).status_code == 405


@async_to_sync
async def _is_accepted(path, headers):
    lines = [(name.lower().encode(), value.encode()) for name, value in headers.items()]
    scope = {"type": "websocket", "path": path, "headers": [(b"host", b"localhost"), *lines]}
    socket = ApplicationCommunicator(application, scope)
    await socket.send_input({"type": "websocket.connect"})
    answer = await socket.receive_output(30)
    await socket.send_input({"type": "websocket.disconnect", "code": 1000})
    await socket.wait(30)
    return answer["type"] == "websocket.accept"


def test_each_socket_opens_just_for_its_own(outsiders, signed_in_as, api_as):
    callers = outsiders | {"key": {"Authorization": api_as(ADMIN).defaults["HTTP_AUTHORIZATION"]}}
    for role in STAFF:
        session = signed_in_as(role).cookies[settings.SESSION_COOKIE_NAME].value
        callers[role] = {"Cookie": f"{settings.SESSION_COOKIE_NAME}={session}"}
        assert session.encode() not in data_folder_bytes()
    for route, path in _routes(socket_patterns, an_id=Station.objects.get().pk):
        for origin, allowed in (
            ("localhost", SOCKETS[route]),
            ("evil.test", SOCKETS[route] - STAFF),
        ):
            origin = {"Origin": f"http://{origin}"}
            opened = {who for who, own in callers.items() if _is_accepted(path, own | origin)}
            assert opened == allowed, route


def test_a_preview_token_opens_one_socket_while_it_its_key_and_its_station_last(api, api_as):
    def token_of(client, station):
        return client.call("post", f"stations/{station}/preview-tokens/").json().get("token")

    def opens(token, route="embedded-preview"):
        return _is_accepted(f"/ws/v1/{route}/{token}/", {"Origin": "http://localhost:1"})

    desk, ward = (Station.objects.create(name=name).pk for name in ("Desk", "Ward"))
    now = timezone.now()
    key = api_as(RECOGNISER, station_ids=[desk])
    brief = token_of(api_as(RECOGNISER, expires_at=now + timedelta(minutes=2)), desk)
    token, other = token_of(key, desk), token_of(api, ward)
    assert (opens(token), opens(other), token_of(key, ward)) == (True, True, None)
    assert not opens(f"{other.partition(':')[0]}:{token.partition(':')[2]}")
    assert not opens(key.defaults["HTTP_AUTHORIZATION"].split()[1])
    assert not opens(token, "kiosk")
    for minutes, opened in ((4, (True, False)), (7, (False, False)), (-60, (False, False))):
        with time_machine.travel(now + timedelta(minutes=minutes)):
            assert (opens(token), opens(brief)) == opened, minutes
    api.call("delete", f"keys/{key.key.pk}/")
    assert api.call("delete", f"stations/{ward}/").status_code == 204
    assert (opens(token), opens(other)) == (False, False)


def test_limits_shut_each_call_that_names_another_station_or_person(api, api_as):
    own, other = (Station.objects.create(name=name).pk for name in ("Desk", "Pharmacy"))
    group = api.call("post", "groups/", name="Patients").json()["id"]
    key = api_as(OPERATOR, station_ids=[own], door_ids=[own], group_ids=[group])
    for call, address in _routes(get_resolver().url_patterns, an_id=api.add("Ada")):
        method, _, route = call.partition(":")
        if call in CALLS and route.startswith("people/*"):
            answer = key.generic(method, address)
            assert answer.status_code in (403, 404) or answer.json()["count"] == 0, call
    bodies = {"unlock": {"reason": "A visitor"}, "preview-tokens": {}}
    for name, body in bodies.items():
        assert key.call("post", f"stations/{other}/{name}/", **body).status_code == 403
    assert key.call("post", "identify/", station=str(other)).status_code == 403


def test_a_key_opens_no_page_and_a_session_no_call(api, signed_in_as):
    assert api.get("/people/").status_code == 302
    assert signed_in_as(ADMIN).get("/api/v1/people/").status_code == 401


def test_an_operators_key_renames_but_changes_no_access(api_as):
    operator = api_as(OPERATOR)
    path = f"people/{operator.add('Ada')}/"
    assert operator.call("patch", path, name="Ada L").json()["name"] == "Ada L"
    assert operator.call("patch", path, name="Eve", is_suspended=False).status_code == 403
    assert operator.read(path)["name"] == "Ada L"


@pytest.mark.parametrize("picture", ["overlay", "reference"])
def test_an_operator_sees_the_reference_only_after_their_own_match(api, signed_in_as, picture):
    ada = api.enrolled("Ada", ADA)
    hit, miss = (api.verify(ada, png(wrist, 2)).json()["id"] for wrist in (ADA, BEN))
    operator, colleague, auditor = map(signed_in_as, (OPERATOR, OPERATOR, AUDITOR))
    Attempt.objects.update(actor=row_reference(operator.staff))
    statuses = [
        [client.get(f"/logs/attempts/{one}/{picture}.jpg").status_code for one in (hit, miss)]
        for client in (operator, colleague, auditor)
    ]
    assert statuses == [[200, 403], [404, 404], [200, 200]]
    assert operator.get(f"/logs/attempts/{miss}/frame.jpg")["Cache-Control"] == "no-store"


def test_set_up_needs_the_link_and_an_empty_site(site):
    link = services.set_up_path()
    form = {
        "username": "root",
        "password": "seven green doors",
        "confirmation": "seven green doors",
    }
    assert Client().post("/set-up/guess/", form).status_code == 403
    assert "differ" in Client().post(link, form | {"confirmation": "another"}).text
    assert Client().post(link, form).status_code == 302
    assert Client().post(link, form | {"username": "second"}).status_code == 403
    assert list(Staff.objects.values_list("username", "role")) == [("root", ADMIN)]


def test_guessing_passwords_is_throttled_and_audited(api):
    staff = Staff.objects.create_user("guessed", password="seven green doors", role=ADMIN)
    client = Client()
    for password in [*"abcdef", "seven green doors"]:
        page = client.post("/sign-in/", {"login": "guessed", "password": password})
    assert "Too many failed login attempts" in page.text
    assert (
        api.read("audit/", action="staff.sign_in_failed", subject=row_reference(staff))["count"]
        == 5
    )


def test_the_last_admin_stays_and_switched_off_staff_are_out(signed_in_as):
    admin, operator = signed_in_as(ADMIN), signed_in_as(OPERATOR)
    demoted = admin.post(
        f"/settings/staff/{admin.staff.pk}/", {"role": OPERATOR, "is_active": "on"}
    )
    assert "at least one active admin" in demoted.text
    admin.post(f"/settings/staff/{operator.staff.pk}/", {"role": OPERATOR})
    assert (admin.get("/stations/").status_code, operator.get("/people/").status_code) == (200, 302)


def test_an_offline_station_says_so(signed_in_as):
    station = Station.objects.create(name="Lobby", credential_digest="paired")
    page = signed_in_as(OPERATOR).post("/identify/try/", {"station": station.pk})
    assert "Lobby is offline" in page.text
    assert not Attempt.objects.exists()
