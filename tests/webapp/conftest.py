import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from tests.support.frames import png
from webapp.accounts.models import Staff
from webapp.accounts.services import create_api_key
from webapp.matching import search
from webapp.server import embedded_worker


@pytest.fixture(scope="session")
def worker(django_db_setup, django_db_blocker):
    with django_db_blocker.unblock():
        running = embedded_worker()
        running.__enter__()
    yield
    running.__exit__(None, None, None)


@pytest.fixture
def site(worker, transactional_db, settings):
    """An empty site with a real worker."""
    settings.TASK_WAIT_SECONDS = 60
    search.index.__init__()


class Api(Client):
    def __init__(self, role):
        key = create_api_key(name=role, role=role)
        super().__init__(headers={"Authorization": f"Bearer {key}"})

    def add(self, name, consent=True):
        body = {"external_id": f"id-{name}", "name": name, "consent": consent}
        return self.post("/api/v1/people/", body, "application/json").json()["id"]

    def enrol(self, person, *files, side="left"):
        body = {"side": side, "images": [_upload(file) for file in files]}
        return self.post(f"/api/v1/people/{person}/enrolments/", body)

    def enrolled(self, name, wrist):
        person = self.add(name)
        assert self.enrol(person, png(wrist, 0), png(wrist, 1)).status_code == 201
        return person

    def verify(self, person, file):
        return self.post("/api/v1/verify/", {"person": person, "image": _upload(file)})

    def identify(self, file):
        return self.post("/api/v1/identify/", {"image": _upload(file)})


def _upload(file):
    return SimpleUploadedFile("wrist é.PNG", file)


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
        client.staff = Staff.objects.create_user(f"{role}{Staff.objects.count()}", role=role)
        client.force_login(client.staff)
        return client

    return sign_in
