import json
import subprocess

import pytest
from django.conf import settings as django_settings
from django.contrib.contenttypes.management import create_contenttypes
from django.core.cache import cache
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models.signals import post_migrate
from django.test import Client

from tests.support.frames import png
from webapp.access.limits import create_limited_key
from webapp.accounts.models import Staff
from webapp.core.models import SiteRecord
from webapp.enrolments import search
from webapp.startup import create_site_record
from webapp.workers import running_workers


@pytest.fixture(scope="session")
def worker(django_db_setup, django_db_blocker):
    with django_db_blocker.unblock():
        # A real site has neither table filled, and Django would fill them again after each test.
        post_migrate.disconnect(create_contenttypes)
        post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")
        create_site_record()
        running = running_workers()
        running.__enter__()
    yield
    running.__exit__(None, None, None)


@pytest.fixture
def site(worker, transactional_db, settings):
    """An empty site with a real worker."""
    settings.TASK_WAIT_SECONDS = 20
    search.index.__init__()
    cache.clear()
    if not SiteRecord.objects.exists():
        settings.SITE.ledger().unlink(missing_ok=True)
        create_site_record()


class Api(Client):
    def __init__(self, role, **limits):
        self.key, key = create_limited_key(name=role, role=role, actor="test", **limits)
        super().__init__(headers={"Authorization": f"Bearer {key}"})

    def add(self, name, consent=True):
        body = {"external_id": f"id-{name}", "name": name, "consent": consent}
        return self.post("/api/v1/people/", body, "application/json").json()["id"]

    def call(self, method, path, /, **body):
        return self.generic(method, f"/api/v1/{path}", json.dumps(body), "application/json")

    def read(self, path, **query):
        return self.get(f"/api/v1/{path}", query).json()

    def enrol(self, person, *files, side="left", **fields):
        body = {"side": side, "images": [upload(file) for file in files], **fields}
        return self.post(f"/api/v1/people/{person}/enrolments/", body)

    def enrolled(self, name, wrist):
        person = self.add(name)
        assert self.enrol(person, png(wrist, 0), png(wrist, 1)).status_code == 201
        return person

    def verify(self, person, file):
        return self.post("/api/v1/verify/", {"person": person, "image": upload(file)})

    def identify(self, file):
        return self.post("/api/v1/identify/", {"image": upload(file)})


def upload(file, name="wrist é.PNG"):
    return SimpleUploadedFile(name, file)


def outcome(response):
    assert response.status_code == 200
    return response.json()["decision"], response.json()["person"]


def refusal(response):
    assert response.json().keys() == {"code", "detail"}
    return response.status_code, response.json()["code"]


def data_folder_bytes():
    """Read by another process: closing a file would drop this one's locks on it."""
    return subprocess.check_output(["cat", *django_settings.SITE.folder.iterdir()])


@pytest.fixture
def api_as(site):
    return Api


@pytest.fixture
def api(api_as):
    return api_as("admin")


@pytest.fixture
def signed_in_as(site):
    def sign_in(role):
        client = Client()
        client.staff = Staff.objects.create(username=f"{role}{Staff.objects.count()}", role=role)
        client.force_login(client.staff)
        return client

    return sign_in
