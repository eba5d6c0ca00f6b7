"""Clients that enrol and verify uploaded images."""

from benchmarks.ordeal.caller import Caller
from benchmarks.running_site import RunningSite
from ml.images import encode_png
from ml.synthetic import synthetic_frame


def png(wrist: int, capture: int) -> bytes:
    return encode_png(synthetic_frame(wrist, capture))


class Uploads:
    """Make it after the site's other people, whose enrolments it leaves out of its checks."""

    def __init__(self, site: RunningSite, caller: Caller) -> None:
        self._api, self._caller = site.api, caller
        self._person, self._probe = site.api.enrolled("Uma", png(15, 0), png(15, 1)), png(15, 2)
        self._people_before = {row["id"] for row in caller.all("people/")}
        self._audited_before = self._audited()
        self.attempts: list[str] = []
        self.enrolments: dict[str, str] = {}

    def verify(self) -> None:
        form = {"data": {"person": self._person}, "files": {"image": self._probe}}
        self.attempts.append(self._caller.post("verify/", **form)["id"])

    def enrol(self) -> None:
        wrist = 5000 + len(self.enrolments)
        images = [("images", png(wrist, capture)) for capture in (0, 1)]
        details = {"external_id": str(wrist), "name": str(wrist), "consent": True}
        person = self._caller.post("people/", json=details)["id"]
        path = f"people/{person}/enrolments/"
        self.enrolments[person] = self._caller.post(path, data={"side": "left"}, files=images)["id"]

    def checks(self) -> dict[str, bool]:
        every = self._caller.all
        sent = [row for row in every("attempts/") if not row["station"]]
        stored = {
            person: [(row["id"], row["samples"]) for row in every(f"people/{person}/enrolments/")]
            for person in {row["id"] for row in every("people/")} - self._people_before
        }
        audited = self._audited() - self._audited_before
        return {
            "attempts were lost or doubled": sorted(r["id"] for r in sent) == sorted(self.attempts),
            "an attempt went wrong": all(
                row["decision"] == "match" or row["reason"] == "lockdown" for row in sent
            ),
            "enrolments were lost, doubled or half written": stored
            == {person: [(enrolment, 2)] for person, enrolment in self.enrolments.items()},
            "enrolments and audit events differ": audited == len(self.enrolments),
        }

    def _audited(self) -> int:
        return int(self._api.get("audit/", params={"action": "enrolment.added"}).json()["count"])
