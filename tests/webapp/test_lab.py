import io
from pathlib import Path
from zipfile import ZipFile

from ml.methods import SHIPPED
from tests.support.frames import ADA, BEN, png
from tests.support.processes import eventually
from tests.webapp.conftest import data_folder_bytes, outcome, refusal, upload
from webapp.attempts.models import Attempt
from webapp.lab.models import Evaluation, Matcher


def add_image(api, file):
    return api.post("/api/v1/lab/images/", {"image": upload(file)}).json()["id"]


def finished(api, path):
    return eventually(lambda: (job := api.read(path))["progress"] == "done" and job, 400)


def children():
    ids = [
        word
        for own in Path("/proc/self/task").glob("*/children")
        for word in own.read_text().split()
    ]
    return [one for one in ids if b"lab.child" in Path(f"/proc/{one}/cmdline").read_bytes()]


def test_a_matcher_is_checked_and_then_runs_like_any_method(api):
    def add(content):
        return api.post("/api/v1/lab/matchers/", {"name": "mine", "file": upload(content)})

    assert refusal(junk := add(b"junk")) == (400, "unusable_matcher")
    assert junk.json()["detail"].startswith("The file is no TFLite model, is damaged")
    assert add((SHIPPED / "unet-cnn.tflite").read_bytes()).status_code == 201
    images = {"probe": add_image(api, png(ADA, 0)), "reference": add_image(api, png(ADA, 1))}
    trial = api.call("post", "lab/trials/", method="tflite:mine", **images).json()
    result = finished(api, f"lab/trials/{trial['id']}/")["result"]
    assert 0 <= result["score"] <= 1
    assert list(result["stages"][0])[-1] == "U-Net's mask"
    assert refusal(api.call("post", "lab/trials/", method="tflite:other", **images))[0] == 400
    assert not Attempt.objects.exists()
    assert api.read("audit/", action="lab.ran")["count"] == 1
    assert not any(plain in data_folder_bytes() for plain in (b"IHDR", b"data:image"))


def test_an_archive_is_evaluated_or_its_damaged_image_named(api):
    def evaluated(last_file):
        with ZipFile(file := io.BytesIO(), "w") as archive:
            for name, content in {"a/1": png(ADA, 0), "a/2": png(ADA, 1), "b/1": last_file}.items():
                archive.writestr(f"set/{name}.png", content)
        body = {"file": upload(file.getvalue()), "methods": ["carpus", "tflite:old", "wlpp-lbpv"]}
        return finished(
            api, f"lab/evaluations/{api.post('/api/v1/lab/evaluations/', body).json()['id']}/"
        )

    Matcher.objects.create(name="old", content=b"No check would let this in today.")
    assert "set/b/1.png: The file is not an image" in evaluated(b"text")["advice"]
    evaluation = evaluated(png(BEN, 0))
    assert evaluation["advice"].startswith("tflite:old has no result. The file is no TFLite model")
    assert [row["hand"] for row in evaluation["found"]["hands"]] == ["set/a", "set/b"]
    report = api.get(f"/api/v1/lab/evaluations/{evaluation['id']}/report/")
    assert evaluation["advice"] in report.text
    assert "fitted on the enrolment images" in report.text
    assert "sandbox" in report["Content-Security-Policy"]
    assert not any(Evaluation.objects.values_list("archive", flat=True))


def test_an_evaluation_runs_at_the_lowest_priority_and_can_be_stopped(api):
    def start():
        return api.post(
            "/api/v1/lab/evaluations/", {"methods": ["carpus", "unet-cnn", "unet-siamese"]}
        )

    ada, evaluation = api.enrolled("Ada", ADA), start().json()["id"]
    [child] = eventually(children)
    eventually(lambda: Path(f"/proc/{child}/stat").read_text().split()[18] == "19")
    assert refusal(start()) == (429, "lab_busy")
    assert outcome(api.verify(ada, png(ADA, 2))) == ("match", ada)
    api.call("delete", f"lab/evaluations/{evaluation}/")
    eventually(lambda: not Path(f"/proc/{child}").exists())
