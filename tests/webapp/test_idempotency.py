"""Each service records its own effect, so every POST is repeated here."""

import socket
from datetime import timedelta

from django.utils import timezone

from benchmarks.receiver import http_receiver
from ml.methods import SHIPPED
from tests.support.frames import ADA, BEN, png
from tests.webapp.conftest import upload
from tests.webapp.test_access import CALLS
from webapp.accounts.models import Staff
from webapp.audit.models import Event
from webapp.core.models import IdempotencyRecord
from webapp.doors import unlocking
from webapp.lab.models import Evaluation
from webapp.stations.models import Station, StationEvent


def test_every_post_has_its_effect_once(api, settings):
    repeated = set()

    def twice(route, *ids, file=None, **body):
        path = "/api/v1/" + route.replace("*", "{}").format(*ids)

        def post():
            files = {file[0]: upload(file[1])} if file else {}
            return api.post(path, body | files, headers={"Idempotency-Key": route})

        first = post()
        repeated.add(f"post:{route}")
        assert IdempotencyRecord.objects.count() == len(repeated), (route, first.json())
        changes = Event.objects.exclude(action="image.viewed")
        before = changes.count()
        # An unlock's station confirms it late.
        for event in StationEvent.objects.all():
            unlocking.confirm(station=event.station, unlock_id=event.pk)
            before = changes.count()
        again = post()
        assert again.status_code < 300 or again.json()["code"] == "already_done", route
        assert changes.count() == before, route
        return first.json()

    ada = twice("people/", external_id="1", name="Ada")["id"]
    twice("consent-texts/", text="I agree.")
    twice("people/*/consent/", ada)
    twice("people/*/enrolments/", ada, side="left", file=("images", png(ADA, 0)))
    twice("verify/", person=ada, file=("image", png(ADA, 1)))
    twice("identify/", file=("image", png(ADA, 1)))
    twice("people/*/reset-tries/", ada)
    twice("people/import/", file=("file", b"ID,Name,Groups\n2,Ben,Ward"))
    twice("groups/", name="Lab")
    twice("keys/", name="door", role="operator")
    twice("staff/", username="cleo", password="seven green doors", role="auditor")
    twice("staff/*/reset/", Staff.objects.get().pk)
    with socket.create_server(("127.0.0.1", 0)) as receiver:
        webhook = twice("webhooks/", url=f"http://127.0.0.1:{receiver.getsockname()[1]}/")["id"]
        twice("webhooks/*/retry/", webhook)
    with http_receiver() as ntfy:
        url = f"ntfy://{ntfy.address}/topic"
        recipient = twice("recipients/", name="Phone", url=url)["id"]
        twice("recipients/*/test/", recipient)
        assert len(ntfy.posts) == 1
        api.call("delete", f"recipients/{recipient}/")
    image = twice("lab/images/", file=("image", png(ADA, 1)))["id"]
    twice("lab/images/enrolled/", external_id="1")
    twice("lab/matchers/", name="own", file=("file", (SHIPPED / "unet-cnn.tflite").read_bytes()))
    twice("lab/trials/", probe=image, reference=image, method="carpus")
    twice("lab/evaluations/", methods="carpus")
    Evaluation.objects.all().delete()
    study = twice("lab/studies/", name="Study", consent_text="I agree.", sides="left")["id"]
    subjects = [twice("lab/studies/*/subjects/", study, consent=True)["id"]]
    first = ("image", png(ADA, 0))
    twice("lab/subjects/*/images/", subjects[0], session=1, side="left", file=first)
    subjects.append(api.call("post", f"lab/studies/{study}/subjects/", consent=True).json()["id"])
    for subject, wrist in zip(subjects, (ADA, BEN), strict=True):
        later = {"session": 2, "side": "left", "image": upload(png(wrist, 1))}
        api.post(f"/api/v1/lab/subjects/{subject}/images/", later)
    twice("lab/studies/*/evaluations/", study, methods="carpus")
    Evaluation.objects.all().delete()

    door = twice("stations/", name="Door")["id"]
    twice("stations/*/preview-tokens/", door)
    twice("stations/*/pair/", door)
    twice("stations/*/kiosk/", door)
    Station.objects.update(channel="away", seen_at=timezone.now(), reported={"has_relay": True})
    settings.TASK_WAIT_SECONDS = 0
    twice("stations/*/unlock/", door, reason="A visitor")
    Station.objects.update(reported={"has_relay": True, "can_hold_open": True, "released_by": []})
    soon = (timezone.now() + timedelta(hours=1)).isoformat()
    twice("stations/*/hold-open/", door, until=soon, reason="A delivery")
    twice("stations/*/revoke/", door)
    twice("lockdown/")
    twice("holidays/", name="New Year", first_day="2030-01-01")
    assert repeated == {call for call in CALLS if call.startswith("post:")}
