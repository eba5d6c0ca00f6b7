"""Signing in has no dead ends."""

import re

import pytest
from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret
from django.test import Client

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
