"""Signing in has no dead ends."""

import re
import time

import pytest
from allauth.mfa.totp.internal.auth import TOTP, format_hotp_value, generate_totp_secret, hotp_value
from django.conf import settings
from django.test import Client

from tests.webapp.test_access import _is_accepted
from webapp.stations.models import Station

PASSWORD = dict.fromkeys(["password", "confirmation"], "seven green doors")


@pytest.fixture
def operator(signed_in_as):
    return signed_in_as("operator")


def reset(api, client):
    link = api.call("post", f"staff/{client.staff.pk}/reset/").json()["link"]
    return re.search("/sign-in/.*", link)[0]


def test_a_reset_ends_the_sessions_and_only_a_new_password_spends_its_link(api, operator):
    link, visitor = reset(api, operator), Client()
    assert operator.get("/people/").status_code == 302
    for look in (visitor.get(link), visitor.get(f"{link}?demo"), visitor.post(link)):
        assert "Choose a password" in look.text
    assert visitor.get("/people/").status_code == 302
    visitor.post(link, PASSWORD)
    assert visitor.get("/people/").status_code == 200
    assert Client().get(link).status_code == 403


def test_a_reset_forgives_the_earlier_failures(api, operator):
    def sign_in(password):
        return Client().post("/sign-in/", {"login": operator.staff.username, "password": password})

    assert "Too many failed" in [sign_in("a guess") for _ in range(6)][-1].text
    Client().post(reset(api, operator), PASSWORD)
    assert sign_in(PASSWORD["password"]).status_code == 302


def test_switching_off_and_on_revives_no_session_or_link(api, operator, signed_in_as):
    link = reset(api, colleague := signed_in_as("operator"))
    for client in (operator, colleague):
        for is_active in (False, True):
            api.call("patch", f"staff/{client.staff.pk}/", is_active=is_active)
    assert (operator.get("/people/").status_code, Client().get(link).status_code) == (302, 403)


def test_the_code_page_has_a_way_back(operator):
    operator.staff.set_password(PASSWORD["password"])
    operator.staff.save()
    TOTP.activate(operator.staff, generate_totp_secret())
    visitor, credentials = Client(), {"login": operator.staff.username, **PASSWORD}
    assert "Back to signing in" in visitor.post("/sign-in/", credentials, follow=True).text
    assert "Username" in visitor.post("/sign-out/", follow=True).text


def test_a_required_second_factor_shuts_pages_and_sockets_until_it_is_set_up(
    operator, signed_in_as
):
    def may_watch(client):
        cookie = f"{settings.SESSION_COOKIE_NAME}={client.session.session_key}"
        headers = {"Cookie": cookie, "Origin": "http://localhost"}
        return _is_accepted(f"/ws/v1/preview/{station.pk}/", headers)

    station, elsewhere = Station.objects.create(name="Desk"), Client()
    operator.staff.set_password(PASSWORD["password"])
    operator.staff.save()
    for client in (operator, elsewhere):
        client.force_login(operator.staff)
    assert may_watch(operator)
    admin = signed_in_as("admin")
    admin.staff.set_unusable_password()
    admin.staff.save()
    admin.force_login(admin.staff)
    admin.post("/settings/sign-in/second-factor/on/")
    assert not may_watch(operator)
    set_up = "/account/second-factor/on/"
    assert operator.post("/people/add/", {"name": "Ada"})["Location"] == set_up
    for page, answer in (("/people/", (200, set_up)), (set_up, (204, None))):
        poll = {"HX-Request": "true", "HX-Current-URL": f"http://testserver{page}"}
        polled = operator.get("/alerts/count/", headers=poll)
        assert (polled.status_code, polled.get("HX-Redirect")) == answer

    assert "requires a second factor" in operator.get("/people/", follow=True).text
    operator.post("/account/confirm/", PASSWORD)
    secret = re.search(r"<pre>(\w+)", operator.get(set_up).text)[1]
    polling = Client()
    polling.cookies.load({settings.SESSION_COOKIE_NAME: operator.session.session_key})
    operator.post(set_up, {"code": format_hotp_value(hotp_value(secret, int(time.time()) // 30))})
    assert (operator.get("/people/").status_code, may_watch(operator)) == (200, True)
    assert elsewhere.get("/people/")["Location"].startswith("/sign-in/")
    assert polling.get("/alerts/count/").status_code == 200
    # The admin is still signed in, and has no password to confirm the set-up with.
    assert admin.get("/people/")["Location"] == "/password/set/"
