"""Who gets in through a real provider, and for how long."""

import json
import re
import threading
from datetime import timedelta

import httpx
import pytest
import time_machine
from django.conf import settings
from django.test import Client
from django.utils import timezone
from werkzeug import Response
from werkzeug.serving import make_server, make_ssl_devcert

from benchmarks.services import free_port
from tests.support.provider import running_provider
from tests.webapp.conftest import data_folder_bytes, refusal
from tests.webapp.test_forms import hidden_fields
from tests.webapp.test_replay import lost_afterwards
from webapp.accounts.company import role_in
from webapp.accounts.models import SignInSettings, Staff
from webapp.accounts.openid import discover
from webapp.backups.restore import promote
from webapp.core.errors import Refusal
from webapp.core.models import SiteRecord

PAGE = "/settings/sign-in/"


@pytest.fixture(scope="module")
def provider():
    with running_provider() as provider:
        yield provider


@pytest.fixture
def form(provider):
    return provider.register("http://testserver/sign-in/company/callback/") | {
        "scopes": "profile email",
        "roles_claim": "roles",
        "admin_values": "it",
        "operator_values": "desk\r\n\r\n ward ",
        "session_hours": 2,
    }


@pytest.fixture
def admin(signed_in_as, form):
    admin = signed_in_as("admin")
    assert save(admin, form).status_code == 302
    return admin


def save(admin, form):
    return admin.post(PAGE, hidden_fields(admin.get(PAGE)) | form)


@pytest.fixture
def arrive(provider, admin):
    def sign_in(subject, *roles, client=None, **claims):
        provider.set_claims(subject, roles=roles, **claims)
        client = client or Client()
        there = client.get("/sign-in/company/?process=connect")["Location"]
        client.callback = httpx.post(there, data={"sub": subject}).headers["Location"]
        client.landing = client.get(client.callback, follow=True).text
        return client

    return sign_in


def is_in(client):
    return client.get("/people/").status_code == 200


@pytest.mark.parametrize(
    ("name", "claims", "role"),
    [
        ("roles", {"roles": ["desk", "it"]}, "admin"),
        ("roles", {"roles": "desk"}, "operator"),
        ("roles", {"roles": {"desk": {}}}, "operator"),
        ("realm_access.roles", {"realm_access": {"roles": ["it"]}}, "admin"),
        ("https://example.org/roles", {"https://example.org/roles": ["it"]}, "admin"),
        ("roles", {"roles": "visitor"}, ""),
        ("roles", {"roles": ["IT", "", None, ["it"], {"it": 1}]}, ""),
        ("roles.inner", {"roles": ["it"]}, ""),
        ("roles", {"groups": ["it"]}, ""),
    ],
)
def test_a_claim_maps_to_a_role_only_by_a_whole_value(name, claims, role):
    provider = SignInSettings(roles_claim=name, admin_values="it", operator_values="desk")
    assert role_in(claims, provider) == role


def test_the_role_follows_the_claim_and_ends_with_it(arrive, api):
    stranger = arrive("eve", "canteen")
    assert ("has no role" in stranger.landing, is_in(stranger)) == (True, False)
    assert Staff.objects.count() == 1
    first = arrive("ada", "it")
    assert first.get("/stations/").status_code == 200
    assert "too old" in Client().get(first.callback, follow=True).text
    arrive("ada", "ward")
    assert (first.get("/stations/").status_code, is_in(first)) == (403, True)
    assert (is_in(arrive("ada")), is_in(first)) == (False, False)
    assert (is_in(arrive("ada", "desk")), is_in(first)) == (True, False)
    sentences = [each["sentence"] for each in api.read("audit/")["results"]]
    assert "Carpus changed the account of ada (company). Role: from operator to none." in sentences


def test_a_session_ends_on_time_however_much_it_is_used(arrive):
    ada, start = arrive("ada", "desk"), timezone.now()
    with time_machine.travel(start + timedelta(minutes=110)):
        ada.session.save()
        assert is_in(ada)
    with time_machine.travel(start + timedelta(minutes=121)):
        assert not is_in(ada)


def test_a_matching_name_or_address_takes_over_no_account(arrive, admin):
    name, email = admin.staff.username, "root@example.org"
    Staff.objects.update(email=email)
    claims = {"preferred_username": name, "email": email, "email_verified": True}
    # The last one comes in the local admin's own browser, and asks to be connected to them.
    for subject, client in (("eve", None), (name, admin)):
        assert arrive(subject, "desk", client=client, **claims).get(PAGE).status_code == 403
    local, *company = Staff.objects.order_by("pk")
    assert (local.is_local, local.role, len(company)) == (True, "admin", 2)
    assert all(re.fullmatch(rf"{name} \(company( \w+)?\)", each.username) for each in company)


def test_company_staff_get_no_other_way_in_and_a_local_admin_remains(arrive, admin, api):
    ada = arrive("ada", "it")
    password = dict.fromkeys(["password1", "password2"], "seven green doors")
    assert ada.post("/password/set/", password).status_code == 409
    path = f"staff/{Staff.objects.latest('pk').pk}/"
    assert refusal(api.call("post", f"{path}reset/")) == (409, "company_account")
    assert refusal(api.call("patch", path, role="auditor")) == (409, "company_account")
    for change in ({"is_active": False}, {"role": "operator"}):
        assert refusal(api.call("patch", f"staff/{admin.staff.pk}/", **change))[1] == "last_admin"
    page = f"/settings/{path}"
    assert admin.post(page, hidden_fields(admin.get(page))).status_code == 302
    again = arrive("ada", "it")
    assert (is_in(ada), is_in(again), "switched off" in again.landing) == (False, False, True)


def test_the_secret_is_kept_encrypted_and_for_its_own_client(arrive, admin, form):
    ada, kept = (
        arrive("ada", "desk", email="ada@example.org", preferred_username="ada"),
        form | {"client_secret": ""},
    )
    assert form["client_secret"] not in admin.get(PAGE).text
    stored = data_folder_bytes() + settings.SITE.ledger().read_bytes()
    assert (form["client_secret"].encode() in stored, b"ada@example" in stored) == (False, False)
    assert "id_token" not in str(dict(ada.session))
    assert "Give the client secret" in save(admin, kept | {"client_id": "another"}).text
    assert (save(admin, kept).status_code, is_in(ada)) == (302, True)
    assert (save(admin, kept | {"operator_values": "ward"}).status_code, is_in(ada)) == (302, False)
    assert is_in(ada := arrive("ada", "ward"))
    save(admin, form | {"client_secret": "wrong"})
    assert "did not sign you in" in arrive("ada", "ward").landing
    admin.post(f"{PAGE}company/off/")
    assert Client().get("/sign-in/company/").status_code == 404
    assert "company account" not in Client().get("/sign-in/").text


def test_unusable_settings_are_refused_with_their_cause(signed_in_as, form):
    admin, issuer = signed_in_as("admin"), form["issuer"]
    for wrong, cause in (
        ({"issuer": issuer.replace("http:", "ftp:")}, "must start with https://"),
        ({"issuer": issuer.replace("//", "//ada:secret@")}, "hold no password"),
        ({"issuer": f"{issuer}/elsewhere"}, "No OpenID Connect provider answers"),
        ({"issuer": f"http://127.0.0.1:{free_port()}"}, "No OpenID Connect provider answers"),
        ({"admin_values": "", "operator_values": " "}, "at least one role"),
        ({"client_secret": ""}, "Give the client secret"),
    ):
        assert cause in save(admin, form | wrong).text
    assert not SignInSettings.current().issuer
    save(admin, form | {"issuer": f"{issuer}/.well-known/openid-configuration"})
    assert SignInSettings.current().issuer == issuer


def test_a_providers_certificate_and_configuration_are_checked(site, tmp_path, monkeypatch):
    def application(environ, start_response):
        return Response(json.dumps(served))(environ, start_response)

    certificate = make_ssl_devcert(tmp_path / "provider", "localhost")
    server = make_server("127.0.0.1", 0, application, ssl_context=certificate)
    threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    issuer = f"https://localhost:{server.server_port}"
    names = ["issuer", "authorization_endpoint", "token_endpoint", "userinfo_endpoint", "jwks_uri"]
    served = right = dict.fromkeys(names, issuer)
    try:
        with pytest.raises(Refusal, match="certificate is not trusted"):
            discover(issuer)
        monkeypatch.setenv("SSL_CERT_FILE", certificate[0])
        assert discover(f"{issuer}/") == right
        for wrong, cause in (
            ({"issuer": f"{issuer}/other"}, "gives its issuer as"),
            ({"token_endpoint": None}, "has no token_endpoint"),
            ({"token_endpoint": issuer.replace("https", "ftp")}, "must start with https://"),
        ):
            served = right | wrong
            with pytest.raises(Refusal, match=cause):
                discover(issuer)
    finally:
        server.shutdown()


def test_a_restore_lets_no_company_staff_back_in(arrive, admin, api, form):
    arrive("ada", "desk")
    group = api.call("post", "groups/", name="Ward").json()["id"]
    with lost_afterwards():
        for subject in ("ben", "cleo", "dan"):
            arrive(subject, "desk")
        ids = {each["username"].split()[0]: each["id"] for each in api.read("staff/")["results"]}
        for subject in ("ada", "ben"):
            api.call("patch", f"staff/{ids[subject]}/", is_active=False)
        api.call("patch", f"staff/{ids['cleo']}/", groups=[group])
    SiteRecord.objects.update(is_copy=True)
    assert "restored copy" in Client().get("/sign-in/company/", follow=True).text
    promote()
    admitted = [each for each in ("ada", "ben", "cleo", "dan") if is_in(arrive(each, "desk"))]
    assert admitted == ["dan"]

    admin.force_login(admin.staff)
    with lost_afterwards():
        save(admin, form | {"operator_values": "ward"})
        admin.post(f"{PAGE}second-factor/on/")
    assert any("set it up again" in line for line in promote())
    now = SignInSettings.current()
    assert (now.issuer, now.requires_second_factor) == ("", True)


def test_company_staff_need_no_second_factor_here(arrive, admin):
    admin.post(f"{PAGE}second-factor/on/")
    assert (is_in(admin), is_in(arrive("ada", "desk"))) == (False, True)
